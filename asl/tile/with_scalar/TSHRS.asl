// TSHRS: dst[r, c] = src[r, c] >> scalar. Integers only; the signed ones shift in their sign. The count is taken
// modulo the width of an element.
//
//     B.IOT     src, ->dst
//     B.IOR     [scalar], in the low bits of a register
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Execute_TSHRS()
begin
    CombineWithScalar(Op_ShiftRight, WholeByteIntegers);
end;
