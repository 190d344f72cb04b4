// TCMPS: dst[r, c] is whether src[r, c] compares with a scalar as cmode says. The destination is a predicate.
//
//     B.IOT     src, ->dst
//     B.IOR     [scalar], in the low bits of a register
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    cmode, pad

func Execute_TCMPS()
begin
    let src = CheckedSource(0, CheckedHeader(ArithmeticTypes));
    let scalar = ScalarOperand(src.dtype);
    RequireValidScalar(src.dtype, scalar);
    let dst = NewPredicate(src);
    CompareLanes(dst, src, Splat(src, scalar), StatedComparison());
    Publish(dst, StatedPadding());
end;
