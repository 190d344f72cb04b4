// TOR: dst[r, c] = a[r, c] OR b[r, c], bit by bit. Integers only.
//
//     B.IOT     a, b, ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows, LB2 physical columns; each as the first source's if absent
//     B.DATR    pad

func Execute_TOR()
begin
    ElementwiseLogic(Op_Or);
end;
