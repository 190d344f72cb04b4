// New tiles. A destination gets cells that no name reaches, and joins its hand only when it is published.

// The bytes that the tiles of one block may take, summed over the PEs (erratum E4).
constant CoreCapacity = 262144;

func Footprint(tile: Tile) => integer
begin
    return BitCount(tile.owners) * tile.capacity;
end;

pure func OverCapacity(bytes: integer) => string
begin
    return "its tiles take " ++ bytes ++ " bytes over all PEs; the core has " ++ CoreCapacity;
end;

// A tile that is named twice counts once.
func BlockFootprint() => integer
begin
    var bytes: integer = 0;
    var counted = Zeros{64};
    for n = 0 to Header.sources - 1 do
        let name = Operands.sources[[n]];
        if counted[name] == '0' then
            counted[name] = '1';
            bytes = bytes + Footprint(NamedTile(name));
        end;
    end;
    for n = 0 to Header.destinations - 1 do
        bytes = bytes + BitCount(Header.mask) * Operands.capacities[[n]];
    end;
    for n = 0 to Header.shared - 1 do
        bytes = bytes + Footprint(SharedTiles[[Operands.shared[[n]]]]);
    end;
    return bytes;
end;

// The cells of destination n.
func Allocate(n: integer) => CellAddress
begin
    if n == 0 && BlockFootprint() > CoreCapacity then
        BadAllocation(OverCapacity(BlockFootprint()));
    end;
    let hand = Operands.hands[[n]];
    var position = Written[[hand]] + 1;
    for earlier = 0 to n - 1 do
        if Operands.hands[[earlier]] == hand then
            position = position + 1;
        end;
    end;
    let base = (RunningPE() MOD StreamsWithRoom) * LanesPerPE + SlotOf(hand, position) * MaxLocalLanes;
    if StreamCount == 4 then
        PreserveOffer(base);
    end;
    return base;
end;

func Descriptor(dtype: DataType, layout: Layout, capacity: integer{0..262144}, rows: Extent, shape: Shape,
                owners: PEMask, base: CellAddress) => Tile
begin
    return Tile {
        allocated = TRUE, is_predicate = FALSE, dtype = dtype, layout = layout, capacity = capacity, rows = rows,
        columns = shape.columns, valid_rows = shape.valid_rows, valid_columns = shape.valid_columns,
        lanes = (shape.valid_rows * shape.valid_columns) as integer{0..MaxLanes}, owners = owners, defined = AllPEs,
        padding = PadNull, base = base, cell_bits = CellBitsOf(dtype)
    };
end;

// A tile in the layout that B.DATR asks for. `misfit` is the fault if the shape does not fit the capacity.
func ShapedTile(dtype: DataType, shape: Shape, capacity: integer{0..262144}, owners: PEMask, base: CellAddress,
                misfit: FaultKind) => Tile
begin
    let rows = RowsThatFit(capacity, shape.columns, dtype);
    if shape.valid_rows > rows || shape.valid_columns > shape.columns then
        FaultAt(misfit, PC, Misfit(shape, capacity, dtype));
    end;
    let layout = ResultLayout();
    if layout IN {FractalZN, FractalNZ} && (rows MOD 16 != 0 || shape.columns MOD FractalColumns(dtype) != 0) then
        BadTile("layout " ++ LayoutName(layout) ++ " needs whole fractals of 16x" ++ FractalColumns(dtype) ++
                ", but the tile is " ++ rows ++ "x" ++ shape.columns);
    end;
    return Descriptor(dtype, layout, capacity, rows, shape, owners, base);
end;

// Destination n of the block.
func NewTile(n: integer, dtype: DataType, shape: Shape) => Tile
begin
    return ShapedTile(dtype, shape, Operands.capacities[[n]], Header.mask, Allocate(n), Fault_TileAllocation);
end;

// A cube tile is as many whole cube cells as its valid region needs, and need not fill its capacity.
func NewCubeTile(n: integer, dtype: DataType, layout: Layout, valid_rows: Extent, valid_columns: Extent) => Tile
begin
    let base = Allocate(n);
    let capacity = Operands.capacities[[n]];
    let (cell_rows, cell_columns) = CubeCell(layout, dtype);
    if layout != CubeN8 && valid_rows > cell_rows then
        BadAllocation("layout " ++ LayoutName(layout) ++ " has " ++ cell_rows ++ " rows, not " ++ valid_rows);
    end;
    let rows = Groups(valid_rows, cell_rows) * cell_rows;
    let columns = Groups(valid_columns, cell_columns) * cell_columns;
    let bytes: integer = (rows * columns * ElementBits(dtype)) DIVRM 8;
    if bytes > capacity then
        BadAllocation(rows ++ "x" ++ columns ++ " " ++ TypeName(dtype) ++ " takes " ++ bytes ++
                      " bytes; the destination has " ++ capacity);
    elsif rows * columns > 32768 then
        BadAllocation("a cube tile has at most 32768 elements, not " ++ rows ++ "x" ++ columns);
    end;
    let shape = Shape { valid_rows = valid_rows, valid_columns = valid_columns, columns = columns as Extent };
    return Descriptor(dtype, layout, capacity, rows as Extent, shape, Header.mask, base);
end;
