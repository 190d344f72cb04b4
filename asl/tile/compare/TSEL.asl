// TSEL: dst[r, c] = a[r, c] where the predicate holds, else b[r, c]. The bits are copied as they are.
//
//     B.IOT     predicate, a
//     B.IOT     b, ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Execute_TSEL()
begin
    let shape = CheckedHeader(ArithmeticTypes);
    RequireNoRegisters();
    let (a, b) = (Source(1), Source(2));
    RequireSource(a, Block.dtype);
    RequireShape(a, shape);
    RequireSourceLike(b, a);
    Select(a, b);
end;
