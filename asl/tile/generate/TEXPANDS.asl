// TEXPANDS: dst[r, c] = a scalar.
//
//     B.IOT     ->dst
//     B.IOR     [scalar], in the low bits of a register
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Execute_TEXPANDS()
begin
    let shape = CheckedHeader(ArithmeticTypes);
    let dst = NewTile(0, ResultType(), shape);
    FillLanes(dst, ScalarOperand(dst.dtype));
    Publish(dst, StatedPadding());
end;
