// Filling and copying parts of tiles.

func FillLanes(dst: Tile, value: bits(64))
begin
    pragma loop dst.lanes;
    for lane = 0 to dst.lanes - 1 do
        Lane(dst, lane) = value;
    end;
end;

// A scratch tile like this one, with `value` in every element.
func Splat(like: Tile, value: bits(64)) => Tile
begin
    let tile = InScratch(like, 0);
    FillLanes(tile, value);
    return tile;
end;

// Copies all of src into dst, with its first element at [top, left].
func Paste(dst: Tile, src: Tile, top: Extent, left: Extent)
begin
    pragma loop src.lanes;
    for row = 0 to src.valid_rows - 1 do
        for column = 0 to src.valid_columns - 1 do
            Element(dst, top + row, left + column) = Element(src, row, column);
        end;
    end;
end;

// Fills dst with the part of src that starts at [top, left].
func Crop(dst: Tile, src: Tile, top: Extent, left: Extent)
begin
    pragma loop dst.lanes;
    for row = 0 to dst.valid_rows - 1 do
        for column = 0 to dst.valid_columns - 1 do
            Element(dst, row, column) = Element(src, top + row, left + column);
        end;
    end;
end;

// The valid region of `inner`, put at [top, left], must lie within that of `outer`.
func RequireWithin(inner: Tile, outer: Tile, top: Extent, left: Extent)
begin
    if top + inner.valid_rows > outer.valid_rows || left + inner.valid_columns > outer.valid_columns then
        BadTile("the " ++ inner.valid_rows ++ "x" ++ inner.valid_columns ++ " valid elements of " ++ NameOf(inner) ++
                ", put at [" ++ top ++ ", " ++ left ++ "], do not fit in the " ++ outer.valid_rows ++ "x" ++
                outer.valid_columns ++ " of " ++ NameOf(outer));
    end;
end;

// This runs before an extension's operation, so that an element which it does not write is zero. The type is not
// yet known, so the cells of every width are cleared.
func ClearDestinations()
begin
    let count = if BlockFootprint() <= CoreCapacity then Min(Header.destinations, 3) else 0;
    for n = 0 to count - 1 do
        var cells = NoTile;
        cells.base = Allocate(n);
        for rank = 0 to 3 do
            cells.cell_bits = (8 << rank) as CellBits;
            let bits_each = if rank == 0 then 4 else cells.cell_bits;
            cells.lanes = Min((8 * Operands.capacities[[n]]) DIVRM bits_each, MaxLocalLanes) as integer{0..MaxLanes};
            FillLanes(cells, Zeros{64});
        end;
    end;
end;
