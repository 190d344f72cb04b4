// TNOT: dst[r, c] = NOT src[r, c], bit by bit. Integers only.
//
//     B.IOT     src, ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Execute_TNOT()
begin
    ElementwiseUnary(Op_Not, WholeByteIntegers);
end;
