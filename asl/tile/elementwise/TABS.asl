// TABS: dst[r, c] = |src[r, c]|. A float has its sign cleared, even a NaN. The least signed integer stays as it is.
//
//     B.IOT     src, ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Execute_TABS()
begin
    ElementwiseUnary(Op_Abs, ArithmeticTypes);
end;
