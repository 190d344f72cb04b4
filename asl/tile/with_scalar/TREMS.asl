// TREMS: dst[r, c] = src[r, c] modulo scalar. The remainder has the sign of the divisor. An integer divisor of zero
// faults.
//
//     B.IOT     src, ->dst
//     B.IOR     [scalar], in the low bits of a register
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Execute_TREMS()
begin
    CombineWithScalar(Op_Remainder, ArithmeticTypes);
end;
