// TREM: dst[r, c] = a[r, c] modulo b[r, c]. The remainder has the sign of the divisor. An integer divisor of zero
// faults.
//
//     B.IOT     a, b, ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Execute_TREM()
begin
    ElementwiseArithmetic(Op_Remainder);
end;
