// MGATHER_CAS: an atomic compare-and-swap in each lane. dst[r, c] gets what memory held at base + indices[r, c], and
// memory gets replacement[r, c] if that had the bits of expected[r, c]. If any access would fault, it writes nothing.
//
//     B.IOR    [base]
//     B.IOT    indices, expected
//     B.IOT    replacement, ->destination

func Execute_MGATHER_CAS()
begin
    let shape = IndexedShape();
    let (indices, expected, replacement) = (IndexSource(0, shape), DataSource(1, shape), DataSource(2, shape));
    let dst = NewTile(0, Block.dtype, shape);
    let base = RegisterOperand(0, Zeros{64});
    CheckLanes(base, indices, NoTile, AccessSizeOf(dst.dtype));
    SwapLanes(dst, base, indices, expected, replacement);
    Publish(dst, GatherPadding());
end;

// The lanes go in ascending order, unless a host that observes them chooses another (erratum E10).
func SwapLanes(dst: Tile, base: Word, indices: Tile, expected: Tile, replacement: Tile)
begin
    pragma loop dst.lanes;
    let size = AccessSizeOf(dst.dtype);
    if Observed then
        NoteSwaps(base, indices, expected, replacement, size);
    end;
    for turn = 0 to dst.lanes - 1 do
        let lane = if Observed then LaneInTurn(turn) else turn;
        let address = LaneAddress(base, indices, lane);
        if SwapLane(dst, lane, address, size, expected, replacement) && Observed then
            NoteTileStore(address, size);
        end;
    end;
end;

// The bits are compared, so the two zeros differ, and a NaN can match.
pure func SwapMatches(held: Word, expected: Word) => boolean
begin
    return held == expected;
end;

// Says whether it stored.
func SwapLane(dst: Tile, lane: integer, address: Word, size: AccessSize, expected: Tile, replacement: Tile) => boolean
begin
    Lane(dst, lane) = ReadMemory(address, size);
    let matches = SwapMatches(Lane(dst, lane), Lane(expected, lane));
    if matches then
        CommitStore(address, size, Lane(replacement, lane));
    end;
    return matches;
end;
