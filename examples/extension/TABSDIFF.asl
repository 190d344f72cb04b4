// TABSDIFF: dst[r, c] = |a[r, c] - b[r, c]|. Floats round to nearest even.

func Execute_TABSDIFF()
begin
    let shape = CheckedHeader(ArithmeticFloats);
    let (a, b) = (CheckedSource(0, shape), CheckedSource(1, shape));
    let dst = NewTileLike(a);
    AbsoluteDifferences(dst, a, b);
    Publish(dst, StatedPadding());
end;

func AbsoluteDifferences(dst: Tile, a: Tile, b: Tile)
begin
    pragma loop dst.lanes;
    for lane = 0 to dst.lanes - 1 do
        Lane(dst, lane) = WithoutSign(dst.dtype, Sub(dst.dtype, Lane(a, lane), Lane(b, lane)));
    end;
end;
