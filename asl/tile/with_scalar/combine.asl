// A tile and a scalar in, a tile of the same type and shape out.

func CombineWithScalar(operator: Operator, types: TypeSet)
begin
    let src = CheckedSource(0, CheckedHeader(types));
    let scalar = ScalarOperand(src.dtype);
    RequireValidScalar(src.dtype, scalar);
    if IsZero(scalar) && DividesIntegers(operator, src.dtype) then
        BadTile("the scalar is 0; an integer divisor must not be");
    end;

    let dst = NewTileLike(src);
    FillLanes(ScratchLike(src, 0), scalar);
    CombineLanes(operator, dst, src, ScratchLike(src, 0));
    Publish(dst, StatedPadding());
end;
