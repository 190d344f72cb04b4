// TXORS: dst[r, c] = src[r, c] XOR scalar, bit by bit. Integers only.
//
//     B.IOT     src, ->dst
//     B.IOR     [scalar], in the low bits of a register
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Execute_TXORS()
begin
    CombineWithScalar(Op_Xor, WholeByteIntegers);
end;
