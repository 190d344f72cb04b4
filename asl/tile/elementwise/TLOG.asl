// TLOG: dst[r, c] = the natural logarithm of src[r, c], rounded once, to nearest even. Floats only. Zero gives -Inf
// with DZ, and a negative number NaN with NV.
//
//     B.IOT     src, ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows, LB2 physical columns; each as the first source's if absent
//     B.DATR    pad

func Execute_TLOG()
begin
    ElementwiseFunction(Op_Log);
end;
