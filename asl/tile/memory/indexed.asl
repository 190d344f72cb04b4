// What gathers and scatters share. Lane n is at base + indices[n], in bytes; an index has any integer type.
// Lanes go row by row, and the first that faults is reported (erratum E10).

func RequireAccessShape(shape: Shape)
begin
    if !IsPowerOfTwo(shape.columns) || shape.valid_columns > shape.columns then
        BadTile(Misfit(shape, 0, Block.dtype));
    elsif shape.valid_rows * shape.valid_columns > 32768 then
        BadTile("it moves at most 32768 elements, not " ++ shape.valid_rows ++ "x" ++ shape.valid_columns);
    end;
end;

// Checks the header, and gives the shape of the lanes.
func IndexedShape() => Shape
begin
    RequireLocalOperands(Fault_TileLegality);
    RequireAttributes();
    RequirePackedBindings();
    if !Header.has_registers then
        BadTile("it needs a B.IOR that gives the base address");
    end;
    RequireTypeIn(Block.dtype, NOT NibbleTypes);
    let shape = StatedShape();
    RequireAccessShape(shape);
    return shape;
end;

func IndexSource(n: integer{0..2}, shape: Shape) => Tile
begin
    let indices = SourceBytes(n);
    if !IsInteger(indices.dtype) then
        BadTile(NameOf(indices) ++ " is " ++ TypeName(indices.dtype) ++ "; indices must be integers");
    end;
    RequireValidRegion(indices, shape.valid_rows, shape.valid_columns);
    return indices;
end;

func DataSource(n: integer{0..2}, shape: Shape) => Tile
begin
    let data = SourceBytes(n);
    RequireType(data, Block.dtype);
    RequireValidRegion(data, shape.valid_rows, shape.valid_columns);
    return data;
end;

func MaskSource(n: integer{0..2}, shape: Shape) => Tile
begin
    let mask = Source(n);
    RequirePredicate(mask);
    RequireLayout(mask, ResultLayout());
    RequireValidRegion(mask, shape.valid_rows, shape.valid_columns);
    return mask;
end;

// NoTile, as a mask, lets every lane through.
func IsActive(mask: Tile, lane: integer) => boolean
begin
    return !mask.allocated || Lane(mask, lane)[0] == '1';
end;

func LaneAddress(base: Word, indices: Tile, lane: integer) => Word
begin
    return base + Extend(indices.dtype, Lane(indices, lane));
end;

func CheckLanes(base: Word, indices: Tile, mask: Tile, size: AccessSize)
begin
    pragma loop indices.lanes;
    for lane = 0 to indices.lanes - 1 do
        if IsActive(mask, lane) then
            CheckAccess(LaneAddress(base, indices, lane), size);
        end;
    end;
end;

// A gather defines its whole destination, so for it Null is Zero.
func GatherPadding() => Padding
begin
    return if StatedPadding() == PadNull then PadZero else StatedPadding();
end;

func Gather(shape: Shape, indices: Tile, mask: Tile)
begin
    let dst = NewTile(0, Block.dtype, shape);
    let base = RegisterOperand(0, Zeros{64});
    NoteGather(base, indices, mask, AccessSizeOf(dst.dtype));
    GatherLanes(dst, base, indices, mask, PadValue(GatherPadding(), dst.dtype));
    Publish(dst, GatherPadding());
end;

func GatherLanes(dst: Tile, base: Word, indices: Tile, mask: Tile, inactive: bits(64))
begin
    pragma loop dst.lanes;
    let size = AccessSizeOf(dst.dtype);
    for lane = 0 to dst.lanes - 1 do
        if IsActive(mask, lane) then
            let address = LaneAddress(base, indices, lane);
            CheckAccess(address, size);
            Lane(dst, lane) = ReadMemory(address, size);
        else
            Lane(dst, lane) = inactive;
        end;
    end;
end;

// The values are source 0 and the indices source 1.
func Scatter(shape: Shape, mask: Tile)
begin
    let (src, indices) = (DataSource(0, shape), IndexSource(1, shape));
    RequireShape(src, shape);
    RequireLayout(src, ResultLayout());
    RequireLayout(indices, ResultLayout());
    let base = RegisterOperand(0, Zeros{64});
    CheckLanes(base, indices, mask, AccessSizeOf(src.dtype));
    ScatterLanes(src, base, indices, mask);
    NoteScatter(src, base, indices, mask);
end;

func ScatterLanes(src: Tile, base: Word, indices: Tile, mask: Tile)
begin
    pragma loop src.lanes;
    let size = AccessSizeOf(src.dtype);
    for lane = 0 to src.lanes - 1 do
        if IsActive(mask, lane) then
            CommitStore(LaneAddress(base, indices, lane), size, Lane(src, lane));
        end;
    end;
end;
