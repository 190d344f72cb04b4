// TSHL: dst[r, c] = a[r, c] << b[r, c]. Integers only. The count is taken modulo the width of an element.
//
//     B.IOT     a, b, ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows, LB2 physical columns; each as the first source's if absent
//     B.DATR    pad

func Execute_TSHL()
begin
    ElementwiseLogic(Op_ShiftLeft);
end;
