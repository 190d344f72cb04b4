// TMAXS: dst[r, c] = the greater of src[r, c] and scalar. A NaN loses to a number, and -0 ranks below +0.
//
//     B.IOT     src, ->dst
//     B.IOR     [scalar], in the low bits of a register
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Execute_TMAXS()
begin
    CombineWithScalar(Op_Max, ArithmeticTypes);
end;
