// Operations with a vector that has one element for each row, or for each column, of the destination.

func Expand(axis: Axis)
begin
    let shape = CheckedHeader(ArithmeticTypes);
    let vector = CheckedVector(0, axis, shape);
    let dst = NewTile(0, ResultType(), shape);
    RequireType(vector, dst.dtype);
    Spread(dst, vector, axis);
    Publish(dst, StatedPadding());
end;

func CombineWithVector(operator: Operator, axis: Axis)
begin
    let shape = CheckedHeader(ArithmeticTypes);
    let (src, vector) = (CheckedSource(0, shape), CheckedVector(1, axis, shape));
    RequireDivisors(operator, vector);

    let dst = NewTileLike(src);
    Spread(ScratchLike(dst, 0), vector, axis);
    CombineLanes(operator, dst, src, ScratchLike(dst, 0));
    Publish(dst, StatedPadding());
end;

func ExpOfDifferenceWithVector(axis: Axis)
begin
    let shape = CheckedHeader(Only(FP32) OR Only(FP16) OR Only(BF16));
    let (src, vector) = (CheckedSource(0, shape), CheckedVector(1, axis, shape));
    RequireTypeIn(ResultType(), Only(FP32) OR Only(src.dtype));

    let dst = NewTile(0, ResultType(), shape);
    RequireSameShape(dst, src);
    Spread(dst, vector, axis);
    ExpOfDifferenceLanes(dst, src, dst);
    Publish(dst, StatedPadding());
end;

func CheckedVector(n: integer, axis: Axis, shape: Shape) => Tile
begin
    RequireNoRegisters();
    return CheckedSource(n, VectorShape(axis, shape));
end;

func Spread(dst: Tile, vector: Tile, axis: Axis)
begin
    pragma loop dst.lanes;
    for row = 0 to dst.valid_rows - 1 do
        for column = 0 to dst.valid_columns - 1 do
            Element(dst, row, column) = Lane(vector, if axis == EachRow then row else column);
        end;
    end;
end;

// The elements of b have a's type.
func ExpOfDifferenceLanes(dst: Tile, a: Tile, b: Tile)
begin
    pragma loop 2 * dst.lanes;
    for lane = 0 to dst.lanes - 1 do
        Lane(dst, lane) = ExpOfDifference(a.dtype, dst.dtype, Lane(a, lane), Lane(b, lane));
    end;
end;
