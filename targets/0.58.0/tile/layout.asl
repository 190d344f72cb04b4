// Operations that only move elements.

// The second source goes below the first.
func Result_TCONCAT(upper: Tile, lower: Tile) => TileResult
begin
    let shape = LeastShape(upper.valid_rows + lower.valid_rows, upper.valid_columns);
    return TileResult { dtype = upper.dtype, shape = shape, dimensions = Dimensions_OfResult };
end;

func Execute_TCONCAT()
begin
    let dst = NewResult();
    let (upper, lower) = (SourceOfType(0, dst.dtype), SourceOfType(1, dst.dtype));
    RequireValidRegion(lower, lower.valid_rows, upper.valid_columns);
    RequireResultRegion(dst, Result_TCONCAT(upper, lower));
    Paste(dst, upper, 0, 0);
    Paste(dst, lower, upper.valid_rows, 0);
    Publish(dst, PadNull);
end;

// Beside giving the window's shape, LB0 is its first row and LB1 its first column. No register takes part.
func Execute_TEXTRACT()
begin
    let dst = NewResultWithoutRegisters();
    let src = SourceOfType(0, dst.dtype);
    let (top, left) = (OrElse(Header.lb0, 0), OrElse(Header.lb1, 0));
    RequireWithin(dst, src, top, left);
    Crop(dst, src, top, left);
    Publish(dst, PadNull);
end;

func NewResultWithoutRegisters() => Tile
begin
    Operation.registers = 0;
    return NewResult();
end;

// These two change a destination that already holds values, and a block's destination is always new.
func RefuseOperation()
begin
    - = NewResultWithoutRegisters();
    BadTile("in 0.58.0 it needs a destination that has been written, which no block can name");
end;

func Execute_TINSERT()
begin
    RefuseOperation();
end;

func Execute_TSCATTER()
begin
    RefuseOperation();
end;

func Execute_TTRANS()
begin
    let dst = NewResult();
    let src = SourceOfType(0, dst.dtype);
    RequireValidRegion(dst, src.valid_columns, src.valid_rows);
    TransposeLanes(dst, src);
    Publish(dst, PadNull);
end;

// The source, of any type, must fit in the destination's storage. It may overhang the valid region.
func Execute_TFILLPAD()
begin
    let dst = NewResult();
    let src = DefinedSource(0);
    if dst.rows < src.valid_rows || dst.columns < src.valid_columns then
        BadTile("the destination is " ++ Description(dst) ++ ", too small for " ++ NameOf(src) ++ ", " ++
                Description(src));
    end;
    var overlap = InScratch(dst, 0);
    overlap.valid_rows = Min(src.valid_rows, dst.valid_rows) as Extent;
    overlap.valid_columns = Min(src.valid_columns, dst.valid_columns) as Extent;
    Crop(overlap, RecastTo(dst.dtype, src, 1), 0, 0);
    FillLanes(dst, ScalarOperand(dst.dtype));
    Paste(dst, overlap, 0, 0);
    Publish(dst, PadNull);
end;

// An index, of any type, numbers the source's valid elements row by row (erratum T1).
func Execute_TGATHER()
begin
    let dst = NewResult();
    let (src, indices) = (SourceOfType(0, dst.dtype), SourceShapedLike(1, dst));
    let lane = PickLanes(dst, src, indices);
    if lane >= 0 then
        BadTile(LaneText(indices, lane) ++ " is " ++ Hex(Lane(indices, lane)) ++ ", but " ++ NameOf(src) ++ " has " ++
                Counted(src.lanes, "valid element"));
    end;
    Publish(dst, PadNull);
end;

// Gives the first lane whose index is too large, or -1.
func PickLanes(dst: Tile, src: Tile, indices: Tile) => integer
begin
    pragma loop dst.lanes;
    for lane = 0 to dst.lanes - 1 do
        let index = Carrier(indices.dtype, Lane(indices, lane));
        if UInt(index) >= src.lanes then
            return lane;
        end;
        Lane(dst, lane) = Lane(src, UInt(index[15:0]));
    end;
    return -1;
end;

// LB0 and LB1 are the filter's size and the padding, as well as the destination's shape. The only header that agrees
// with itself has neither, and copies one column.
func Execute_TIMG2COL()
begin
    Operation.registers = 1;
    let dst = NewResult();
    let src = DefinedSource(0);
    if Header.lb0 != Absent || Header.lb1 != Absent || src.valid_columns != 1 then
        BadTile("in 0.58.0 it needs a source of one column, and no LB0 or LB1");
    end;
    Recast(dst, src);
    Publish(dst, PadNull);
end;
