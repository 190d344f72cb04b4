// TCOLEXPANDMUL: dst[r, c] = src[r, c] * vector[0, c]. Integers wrap. Floats round to nearest even.
//
//     B.IOT     src, vector (one row), ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Execute_TCOLEXPANDMUL()
begin
    CombineWithVector(Op_Mul, EachColumn);
end;
