// TCOLEXPAND: dst[r, c] = vector[0, c].
//
//     B.IOT     vector (one row), ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Execute_TCOLEXPAND()
begin
    Expand(EachColumn);
end;
