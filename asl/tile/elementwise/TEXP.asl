// TEXP: dst[r, c] = e to the power src[r, c], rounded once, to nearest even. Floats only.
//
//     B.IOT     src, ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows, LB2 physical columns; each as the first source's if absent
//     B.DATR    pad

func Execute_TEXP()
begin
    ElementwiseFunction(Op_Exp);
end;
