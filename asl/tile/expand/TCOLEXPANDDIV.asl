// TCOLEXPANDDIV: dst[r, c] = src[r, c] / vector[0, c]. Integers round toward zero, and an integer divisor of zero
// faults. Floats round to nearest even.
//
//     B.IOT     src, vector (one row), ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Execute_TCOLEXPANDDIV()
begin
    CombineWithVector(Op_Divide, EachColumn);
end;
