// TCOLEXPANDMIN: dst[r, c] = the lesser of src[r, c] and vector[0, c]. A NaN loses to a number, and -0 ranks below
// +0.
//
//     B.IOT     src, vector (one row), ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Execute_TCOLEXPANDMIN()
begin
    CombineWithVector(Op_Min, EachColumn);
end;
