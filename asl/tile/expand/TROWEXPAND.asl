// TROWEXPAND: dst[r, c] = vector[r, 0].
//
//     B.IOT     vector (one column), ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Execute_TROWEXPAND()
begin
    Expand(EachRow);
end;
