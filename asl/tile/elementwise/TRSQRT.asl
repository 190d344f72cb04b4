// TRSQRT: dst[r, c] = 1 / sqrt(src[r, c]), rounded once, to nearest even. Floats only. Zero gives the infinity of its
// sign with DZ, and a negative number NaN with NV.
//
//     B.IOT     src, ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows, LB2 physical columns; each as the first source's if absent
//     B.DATR    pad

func Execute_TRSQRT()
begin
    ElementwiseFunction(Op_Rsqrt);
end;
