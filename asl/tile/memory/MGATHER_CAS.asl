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
    CheckLanes(base, indices, NoMask, AccessSizeOf(dst.dtype));
    SwapLanes(dst, base, indices, expected, replacement);
    Publish(dst, GatherPadding());
end;

func SwapLanes(dst: Tile, base: Word, indices: Tile, expected: Tile, replacement: Tile)
begin
    pragma kernel dst.lanes;
    let size = AccessSizeOf(dst.dtype);
    for lane = 0 to dst.lanes - 1 do
        let address = LaneAddress(base, indices, lane);
        Lane(dst, lane) = ReadMemory(address, size);
        if Lane(dst, lane) == Lane(expected, lane) then
            CommitStore(address, size, Lane(replacement, lane));
        end;
    end;
end;
