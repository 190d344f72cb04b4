// Predicate tiles: one bit for each element of the tile that was compared, packed from bit 0 of byte 0.

func NewPredicate(like: Tile) => Tile
begin
    let base = Allocate(0);
    let capacity = Operands.capacities[[0]];
    let elements: integer = like.rows * like.columns;
    // Its bits must fit for it to be allocated at all, and its descriptor, which is a U8 tile's, must fit too.
    if elements > capacity then
        FaultAt(if elements > 8 * capacity then Fault_TileAllocation else Fault_TileLegality, PC,
                "a predicate of " ++ like.rows ++ "x" ++ like.columns ++ " needs a destination of " ++ elements ++
                " bytes, not " ++ capacity);
    end;
    var tile = Descriptor(U8, RowMajor, capacity, like.rows, ShapeOf(like), Header.mask, base);
    tile.is_predicate = TRUE;
    return tile;
end;

func RequirePredicate(tile: Tile)
begin
    RequireDefined(tile);
    if !tile.is_predicate then
        BadTile(NameOf(tile) ++ " holds numbers; it must be a predicate, as TCMP and TCMPS make");
    end;
end;

func PackPredicate(bytes: Tile, predicate: Tile)
begin
    pragma loop 8 * bytes.lanes;
    let pad = if predicate.padding == PadMax then '1' else '0';
    for row = 0 to bytes.valid_rows - 1 do
        for column = 0 to bytes.valid_columns - 1 do
            var byte = Zeros{64};
            for n = 0 to 7 do
                let place: integer = 8 * (row * bytes.columns + column) + n;
                let (r, c) = (place DIVRM predicate.columns, place MOD predicate.columns);
                if r < predicate.valid_rows && c < predicate.valid_columns then
                    byte[n] = Element(predicate, r, c)[0];
                elsif r < predicate.rows then
                    byte[n] = pad;
                end;
            end;
            Element(bytes, row, column) = byte;
        end;
    end;
end;

// Source n, which must be defined, for an operation that only moves bytes. Such an operation sees a predicate as a U8
// tile of its packed bits.
func SourceBytes(n: integer{0..2}) => Tile
begin
    let tile = Source(n);
    RequireDefined(tile);
    if !tile.is_predicate then
        return tile;
    end;
    var bytes = ScratchLike(tile, n);
    bytes.is_predicate = FALSE;
    PackPredicate(bytes, tile);
    return bytes;
end;
