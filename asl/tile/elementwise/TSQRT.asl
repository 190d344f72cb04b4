// TSQRT: dst[r, c] = the square root of src[r, c], rounded once, to nearest even. Floats only. -0 gives -0, and a
// negative number NaN with NV.
//
//     B.IOT     src, ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows, LB2 physical columns; each as the first source's if absent
//     B.DATR    pad

func Execute_TSQRT()
begin
    ElementwiseFunction(Op_Sqrt);
end;
