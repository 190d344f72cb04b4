// TSHLS: dst[r, c] = src[r, c] << scalar. Integers only. The count is taken modulo the width of an element.
//
//     B.IOT     src, ->dst
//     B.IOR     [scalar], in the low bits of a register
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Execute_TSHLS()
begin
    CombineWithScalar(Op_ShiftLeft, WholeByteIntegers);
end;
