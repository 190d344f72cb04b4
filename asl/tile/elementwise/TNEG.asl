// TNEG: dst[r, c] = -src[r, c]. A float has its sign flipped, even a NaN. Integers wrap.
//
//     B.IOT     src, ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Execute_TNEG()
begin
    ElementwiseUnary(Op_Negate, ArithmeticTypes);
end;
