// Two tiles, of which one may be valid only in a top left corner of the other.

func IsFirstWhole(a: Tile, b: Tile) => boolean
begin
    return a.lanes >= b.lanes;
end;

func LikeLargerSource(a: Tile, b: Tile) => TileResult
begin
    let shape = ShapeOf(if IsFirstWhole(a, b) then a else b);
    return TileResult { dtype = a.dtype, shape = shape, dimensions = Dimensions_OfResult };
end;

func CombineWhereBothValid(operator: Operator)
begin
    RequireOperands();
    RequireNoRegisters();
    if Header.data.present then
        BadTile("it has no attributes, so the header must have no B.DATR");
    end;
    let shape = StatedShape();
    RequireColumnsFit(shape);
    RequireTypeIn(Block.dtype, BasicTypes);
    let (a, b) = (Source(0), Source(1));
    RequireSource(a, Block.dtype);
    RequireSource(b, Block.dtype);
    let a_is_whole = IsFirstWhole(a, b);
    let (whole, part) = if a_is_whole then (a, b) else (b, a);
    RequireValidRegion(whole, shape.valid_rows, shape.valid_columns);
    RequireWithin(part, whole, 0, 0);

    let dst = NewInheritingTile();
    let corner = ScratchLike(part, 0);
    Crop(corner, whole, 0, 0);
    CombineLanes(operator, corner, if a_is_whole then corner else a, if a_is_whole then b else corner);
    CopyLanes(dst, whole);
    Paste(dst, corner, 0, 0);
    Publish(dst, PadNull);
end;
