// TRELU: dst[r, c] = src[r, c] if that is positive, else +0. A NaN gives the canonical NaN.
//
//     B.IOT     src, ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Execute_TRELU()
begin
    ElementwiseUnary(Op_Relu, ArithmeticTypes);
end;
