// TADD: dst[r, c] = a[r, c] + b[r, c]. Integers wrap. Floats round to nearest even.
//
//     B.IOT     a, b, ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Execute_TADD()
begin
    ElementwiseArithmetic(Op_Add);
end;
