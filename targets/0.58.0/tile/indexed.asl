// Gathers and scatters. An index, of any type, counts elements, and those may have 4 bits. All the tiles of a block
// have one physical shape. The base is 0 without a B.IOR.

// A mask is any tile.
func IsActive(mask: Tile, lane: integer) => boolean
begin
    return !mask.allocated || !IsZero(Lane(mask, lane));
end;

// A scratch tile of the byte at which each lane starts.
func ByteOffsets(indices: Tile, dtype: DataType) => Tile
begin
    let offsets = RecastTo(U64, indices, 0);
    ScaleIndices(offsets, dtype);
    return offsets;
end;

func ScaleIndices(offsets: Tile, dtype: DataType)
begin
    pragma loop offsets.lanes;
    for lane = 0 to offsets.lanes - 1 do
        Lane(offsets, lane) = OffsetOfElement(dtype, Lane(offsets, lane));
    end;
end;

// Max and Min are true limits only for integers of whole bytes. Otherwise Max is all ones, and Min is bit 63 alone.
func InactiveValue(dtype: DataType) => bits(64)
begin
    let padding = if Header.data.present then StatedPadding() else PadZero;
    if WholeByteIntegers[dtype] == '1' || padding IN {PadZero, PadNull} then
        return PadValue(padding, dtype);
    end;
    return Wrap(dtype, if padding == PadMax then Ones{64} else '1' :: Zeros{63});
end;

func GatherElements(dst: Tile, mask: Tile)
begin
    let (base, indices) = (RegisterOperand(0, Zeros{64}), SourceShapedLike(0, dst));
    let offsets = ByteOffsets(indices, dst.dtype);
    NoteGather(base, offsets, mask, AccessSizeOf(dst.dtype));
    GatherLanes(dst, base, offsets, mask, InactiveValue(dst.dtype));
    if ElementBits(dst.dtype) == 4 then
        KeepNibbles(dst, indices, mask);
    end;
    Publish(dst, PadNull);
end;

func KeepNibbles(bytes: Tile, indices: Tile, mask: Tile)
begin
    pragma loop bytes.lanes;
    for lane = 0 to bytes.lanes - 1 do
        if IsActive(mask, lane) then
            Lane(bytes, lane) = ZeroExtend{64}(Lane(bytes, lane)[4 * UInt(Lane(indices, lane)[0]) +: 4]);
        end;
    end;
end;

func Execute_MGATHER()
begin
    GatherElements(NewResult(), NoTile);
end;

func Execute_MGATHER_MASK()
begin
    let dst = NewResult();
    GatherElements(dst, SourceShapedLike(1, dst));
end;

// The values keep their own type.
func ScatterElements(src: Tile, mask: Tile)
begin
    let (base, indices) = (RegisterOperand(0, Zeros{64}), SourceShapedLike(1, src));
    let offsets = ByteOffsets(indices, src.dtype);
    CheckLanes(base, offsets, mask, AccessSizeOf(src.dtype));
    if ElementBits(src.dtype) == 4 then
        UpdateNibbles(InScratch(src, 1), base, indices, mask, NoTile, src);
    else
        ScatterLanes(src, base, offsets, mask);
        NoteScatter(src, base, offsets, mask);
    end;
end;

func Execute_MSCATTER()
begin
    RequireOperands();
    ScatterElements(DefinedSource(0), NoTile);
end;

func Execute_MSCATTER_MASK()
begin
    RequireOperands();
    ScatterElements(DefinedSource(0), SourceShapedLike(2, Source(0)));
end;

func Execute_MGATHER_CAS()
begin
    let dst = NewResult();
    let (indices, expected, replacement) = (SourceShapedLike(0, dst), SourceLike(1, dst), SourceLike(2, dst));
    let (base, offsets) = (RegisterOperand(0, Zeros{64}), ByteOffsets(indices, dst.dtype));
    CheckLanes(base, offsets, NoTile, AccessSizeOf(dst.dtype));
    if ElementBits(dst.dtype) == 4 then
        UpdateNibbles(dst, base, indices, NoTile, expected, replacement);
    else
        SwapLanes(dst, base, offsets, expected, replacement);
    end;
    Publish(dst, PadNull);
end;

// Each active lane reads its nibble into `old`, and replaces it if it is as expected. NoTile expects anything.
func UpdateNibbles(old: Tile, base: Word, indices: Tile, mask: Tile, expected: Tile, replacement: Tile)
begin
    for lane = 0 to old.lanes - 1 do
        if IsActive(mask, lane) then
            let index = Carrier(indices.dtype, Lane(indices, lane));
            let (address, low_bit) = (base + OffsetOfElement(old.dtype, index), 4 * UInt(index[0]));
            var byte = ReadMemory(address, 1);
            Lane(old, lane) = ZeroExtend{64}(byte[low_bit +: 4]);
            if !expected.allocated || Lane(old, lane) == Lane(expected, lane) then
                byte[low_bit +: 4] = Lane(replacement, lane)[3:0];
                CommitStore(address, 1, byte);
                if Observed then
                    NoteTileStore(address, 1);
                end;
            end;
        end;
    end;
end;
