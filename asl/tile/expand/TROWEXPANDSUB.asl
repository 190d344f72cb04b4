// TROWEXPANDSUB: dst[r, c] = src[r, c] - vector[r, 0]. Integers wrap. Floats round to nearest even.
//
//     B.IOT     src, vector (one column), ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Execute_TROWEXPANDSUB()
begin
    CombineWithVector(Op_Sub, EachRow);
end;
