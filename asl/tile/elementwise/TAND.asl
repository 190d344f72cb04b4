// TAND: dst[r, c] = a[r, c] AND b[r, c], bit by bit. Integers only.
//
//     B.IOT     a, b, ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows, LB2 physical columns; each as the first source's if absent
//     B.DATR    pad

func Execute_TAND()
begin
    ElementwiseLogic(Op_And);
end;
