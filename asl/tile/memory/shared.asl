// What the TLSU operations on shared tiles have in common. Each PE moves its own quarter, with its own registers.

// Checks a header with one B.IOS, and gives the tile that it names.
func SharedOperand(is_destination: boolean, local_sources: integer, local_destinations: integer) => SharedName
begin
    if Header.shared != 1 then
        BadTile("it takes 1 shared tile, but the header names " ++ Header.shared);
    end;
    RequireRegisters(Operation.registers, Fault_BundleControl);
    RequireAttributes();
    RequireNoPadding();
    if (Operands.shared_capacities[[0]] != 0) != is_destination then
        BadTile("B.IOS must name a " ++ (if is_destination then "destination" else "source"));
    end;
    RequireLocalTiles(local_sources, local_destinations, Fault_TileLegality);
    RequireSameMask(Header.shared_mask, Header.mask);
    return Operands.shared[[0]];
end;

// A tile in scratch cells, as the PEs of the block's B.IOS see it.
func SharedView(dtype: DataType, shape: Shape, capacity: integer{0..262144}) => Tile
begin
    return ShapedTile(dtype, shape, capacity, Header.shared_mask, ScratchBase, Fault_TileLegality);
end;

type RowsOnEachPE of array [[4]] of Rows;

func SharedRows(view: Tile) => RowsOnEachPE
begin
    var rows: RowsOnEachPE;
    for pe = 0 to 3 do
        rows[[pe]] = RowsOnPE(pe, DenseStride(view.columns, view.dtype));
    end;
    return rows;
end;

// A tile that was never written is taken to be the smallest that holds the shape.
func CapacityToRead(tile: Tile, shape: Shape) => integer{0..262144}
begin
    if tile.allocated then
        return tile.capacity;
    end;
    for size_code = 1 to 11 do
        if Fits(shape, CapacityOfCode(size_code), Block.dtype) then
            return CapacityOfCode(size_code);
        end;
    end;
    return CapacityOfCode(12);
end;

func StoreShared(name: SharedName)
begin
    RequireNoZeroDimension();
    let tile = SharedTiles[[name]];
    let shape = InheritedShape(tile);
    let view = SharedView(Block.dtype, shape, CapacityToRead(tile, shape));
    RequireSharedRead(name, view);
    ReadShared(view, name, tile);
    StoreQuarters(view, SharedRows(view));
    NoteQuarters(view, SharedRows(view), TRUE);
end;

// The first phase checks every access, so that a fault leaves nothing stored.
func StoreQuarters(src: Tile, rows: RowsOnEachPE)
begin
    pragma loop 2 * src.lanes;
    for phase = Checking to Storing do
        for row = 0 to src.valid_rows - 1 do
            for column = 0 to src.valid_columns - 1 do
                let pe = Quarter(src, row, column);
                if HasPE(ActingPEs(src.owners), pe) && phase == Checking then
                    CheckAccess(ElementAddress(rows[[pe]], src.dtype, row, column), AccessSizeOf(src.dtype));
                elsif HasPE(ActingPEs(src.owners), pe) then
                    StoreElement(rows[[pe]], src.dtype, row, column, Element(src, row, column));
                end;
            end;
        end;
    end;
end;

constant Checking = 0;
constant Storing = 1;

func MoveToShared(publish: boolean)
begin
    let name = SharedOperand(TRUE, 1, 0);
    var src = SourceBytes(0);
    if src.capacity != Operands.shared_capacities[[0]] then
        BadTile(NameOf(src) ++ " has " ++ src.capacity ++ " bytes, but B.IOS says " ++ Operands.shared_capacities[[0]]);
    elsif src.rows != RowsThatFit(src.capacity, src.columns, src.dtype) then
        BadTile(NameOf(src) ++ " is a predicate that does not fill its capacity");
    end;
    src.owners = Header.shared_mask;
    RequireSharedWrite(name, src, BlockFootprint());
    WriteShared(name, src, publish);
end;

// The quarters outside the mask stay undefined.
func MoveFromShared(name: SharedName)
begin
    let tile = SharedTiles[[name]];
    let dtype = if Block.dtype == DTYPE_NONE then InheritedType(tile) else Block.dtype;
    let view = SharedView(dtype, InheritedShape(tile), Operands.capacities[[0]]);
    RequireSharedRead(name, view);

    var dst = NewTile(0, MovedType(tile), ShapeOf(view));
    RequireType(dst, dtype);
    dst.defined = Header.mask;
    ReadShared(dst, name, tile);
    Publish(dst, PadNull);
end;
