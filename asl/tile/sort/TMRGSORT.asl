// TMRGSORT: merges two sorted rows of FP32 or FP16 into one. Of equal elements the left source's come first. A source
// that is not in order faults.
//
//     B.IOT     left, right, ->dst (one row each)
//     B.IOR     [descending]
//
// The destination's physical columns are the least power of two that holds both rows.

func Result_TMRGSORT(left: Tile, right: Tile) => TileResult
begin
    let shape = LeastShape(1, left.lanes + right.lanes);
    return TileResult { dtype = left.dtype, shape = shape, dimensions = Dimensions_None };
end;

func Execute_TMRGSORT()
begin
    RequireOperands();
    let descending = FlagOperand(0, "descending");
    RequireTypeIn(Block.dtype, SortTypes);
    let (left, right) = (SortedRow(0, descending), SortedRow(1, descending));
    let dst = NewResultTile(Result_TMRGSORT(left, right));
    Merge(dst, left, right, descending);
    Publish(dst, PadNull);
end;

func SortedRow(n: integer, descending: boolean) => Tile
begin
    let src = Source(n);
    RequireSource(src, Block.dtype);
    RequireValidRegion(src, 1, src.valid_columns);

    // Only a block that completes raises flags.
    let before = Flags;
    let lane = FirstOutOfOrder(src, descending);
    Flags = before;
    if lane >= 0 then
        BadTile(LaneText(src, lane) ++ " is " ++ Hex(Lane(src, lane)) ++ ", which cannot follow " ++
                Hex(Lane(src, lane - 1)) ++ (if descending then " in descending order" else " in ascending order"));
    end;
    return src;
end;

// The first lane that belongs before its left neighbour, or -1.
func FirstOutOfOrder(src: Tile, descending: boolean) => integer
begin
    pragma loop src.lanes;
    for lane = 1 to src.lanes - 1 do
        let earlier = SortKey(src.dtype, Lane(src, lane - 1), descending);
        if SortKey(src.dtype, Lane(src, lane), descending) < earlier then
            return lane;
        end;
    end;
    return -1;
end;

// A row that is used up has a key above all others.
func KeyAt(src: Tile, lane: integer, descending: boolean) => integer{0..2 ^ 33}
begin
    return if lane < src.lanes then SortKey(src.dtype, Lane(src, lane), descending) else 2 ^ 33;
end;

func Merge(dst: Tile, left: Tile, right: Tile, descending: boolean)
begin
    pragma loop 2 * dst.lanes;
    var from_left: integer = 0;
    for lane = 0 to dst.lanes - 1 do
        let left_key = KeyAt(left, from_left, descending);
        if left_key <= KeyAt(right, lane - from_left, descending) then
            Lane(dst, lane) = Lane(left, from_left);
            from_left = from_left + 1;
        else
            Lane(dst, lane) = Lane(right, lane - from_left);
        end;
    end;
end;
