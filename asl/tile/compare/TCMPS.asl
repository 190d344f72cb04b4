// TCMPS: dst[r, c] is whether src[r, c] compares with a scalar as cmode says. The destination is a predicate.
//
//     B.IOR     [scalar], in the low bits of a register
//     B.DATR    cmode, pad

func Execute_TCMPS()
begin
    RequireOperands();
    RequirePackedBindings();
    let src = Source(0);
    RequireTypeIn(Block.dtype, ArithmeticTypes);
    RequireSource(src, Block.dtype);
    RequireShape(src, StatedShape());
    RequireValidEncodings(src);
    let scalar = Wrap(src.dtype, RegisterOperand(0, Zeros{64}));
    RequireValidScalar(src.dtype, scalar);

    let dst = NewPredicate(src);
    CompareWithScalar(dst, src, scalar, StatedComparison());
    Publish(dst, StatedPadding());
end;

func CompareWithScalar(dst: Tile, src: Tile, scalar: bits(64), comparison: Comparison)
begin
    pragma kernel dst.lanes;
    for lane = 0 to dst.lanes - 1 do
        Lane(dst, lane) = if Compare(src.dtype, comparison, Lane(src, lane), scalar) then Zeros{64} + 1 else Zeros{64};
    end;
end;
