// TSELS: dst[r, c] = src[r, c] where the predicate holds, else a scalar. The bits are copied as they are.
//
//     B.IOT     predicate, src, ->dst
//     B.IOR     [scalar], in the low bits of a register
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Execute_TSELS()
begin
    let src = CheckedSource(1, CheckedHeader(ArithmeticTypes));
    Select(src, Splat(src, ScalarOperand(src.dtype)));
end;
