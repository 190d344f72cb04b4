// TMIN: dst[r, c] = the lesser of a[r, c] and b[r, c]. A NaN loses to a number, and -0 ranks below +0.
//
//     B.IOT     a, b, ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Execute_TMIN()
begin
    ElementwiseArithmetic(Op_Min);
end;
