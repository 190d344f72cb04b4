// A tile is a descriptor and a run of cells.
//
// The cells hold only the valid region, row by row, one zero-extended element in each, whatever the tile's layout.
// All of its padding has one value, so the descriptor holds that. There is a bank of cells for each width, and an
// address means the same tile in all of them.

type Extent of integer{0..65535};

// Bit 3 is PE 0, as the assembler writes it: mask=1000.
type PEMask of bits(4);

constant AllPEs: PEMask = '1111';

type Layout of enumeration { RowMajor, ColumnMajor, FractalZN, FractalNZ, CubeM16, CubeM32, CubeN8 };

type Padding of enumeration { PadZero, PadMax, PadMin, PadNull };

// The largest local tile is 64 KB and the largest shared one 256 KB, with two elements to a byte.
constant MaxLocalLanes = 131072;
constant MaxLanes = 524288;

// Beside the 16 tiles that have names, a hand has room for the 3 that one block can write.
constant SlotsPerHand = 19;

// How many streams have cells. A host that runs four replaces this. It cannot be a config, since types depend on it.
constant StreamsWithRoom = 1;

// The local tiles of each stream come first, and then room for the tile that each has last offered to a GMOV.
constant LanesPerPE = 4 * SlotsPerHand * MaxLocalLanes;
constant OfferBase = StreamsWithRoom * LanesPerPE;
constant ScratchBase = OfferBase + 4 * MaxLocalLanes;
constant ScratchTiles = 4;
constant SharedBase = ScratchBase + ScratchTiles * MaxLanes;
constant SharedLanes = 16 * MaxLanes;

type CellAddress of integer{0..SharedBase + SharedLanes};

type CellBits of integer{8, 16, 32, 64};

constant BankCells = SharedBase + SharedLanes + MaxLanes;

var Cells8: array [[BankCells]] of bits(8);
var Cells16: array [[BankCells]] of bits(16);
var Cells32: array [[BankCells]] of bits(32);
var Cells64: array [[BankCells]] of bits(64);

type Tile of record {
    allocated: boolean,
    is_predicate: boolean,  // its elements are 0 or 1, and its type is U8
    dtype: DataType,
    layout: Layout,
    capacity: integer{0..262144},  // bytes on each PE
    rows: Extent,
    columns: Extent,
    valid_rows: Extent,
    valid_columns: Extent,
    lanes: integer{0..MaxLanes},  // valid_rows * valid_columns
    owners: PEMask,               // the PEs that gave it storage
    defined: PEMask,              // the quarters whose elements have been written
    padding: Padding,
    base: CellAddress,
    cell_bits: CellBits
};

// A 4-bit element has a byte to itself.
readonly func CellBitsOf(dtype: DataType) => CellBits
begin
    return Max(ElementBits(dtype), 8) as CellBits;
end;

func MakeNoTile() => Tile
begin
    var tile: Tile;
    return tile;
end;

// Stands for an operand that a block does not have. It is not allocated.
let NoTile = MakeNoTile();

pure func CellOf(tile: Tile, lane: integer) => integer{0..BankCells - 1}
begin
    assert 0 <= lane && lane < tile.lanes;
    return tile.base + (lane as integer{0..MaxLanes - 1});
end;

// Element `lane` of the valid region, counted row by row.
accessor Lane(tile: Tile, lane: integer) <=> value: bits(64)
begin
    readonly getter
        pragma inline;
        let at = CellOf(tile, lane);
        return if tile.cell_bits == 32 then ZeroExtend{64}(Cells32[[at]])
               else if tile.cell_bits == 16 then ZeroExtend{64}(Cells16[[at]])
               else if tile.cell_bits == 8 then ZeroExtend{64}(Cells8[[at]])
               else Cells64[[at]];
    end;

    setter
        pragma inline;
        let at = CellOf(tile, lane);
        case tile.cell_bits of
            when 32 => Cells32[[at]] = value[31:0];
            when 16 => Cells16[[at]] = value[15:0];
            when 8 => Cells8[[at]] = value[7:0];
            otherwise => Cells64[[at]] = value;
        end;
    end;
end;

accessor Element(tile: Tile, row: integer, column: integer) <=> value: bits(64)
begin
    readonly getter
        assert 0 <= column && column < tile.valid_columns;
        return Lane(tile, row * tile.valid_columns + column);
    end;

    setter
        assert 0 <= column && column < tile.valid_columns;
        Lane(tile, row * tile.valid_columns + column) = value;
    end;
end;

// A scratch tile has the same descriptor as `tile`, and cells of its own that last only until the block ends.
func ScratchLike(tile: Tile, n: integer{0..ScratchTiles - 1}) => Tile
begin
    var result = tile;
    result.base = ScratchBase + n * MaxLanes;
    return result;
end;

// A scratch tile with room in each cell for a value of any type.
func InScratch(tile: Tile, n: integer{0..ScratchTiles - 1}) => Tile
begin
    var result = ScratchLike(tile, n);
    result.cell_bits = 64;
    return result;
end;

func CopyLanes(dst: Tile, src: Tile)
begin
    pragma loop dst.lanes;
    for lane = 0 to dst.lanes - 1 do
        Lane(dst, lane) = Lane(src, lane);
    end;
end;

pure func HasPE(mask: PEMask, pe: integer) => boolean
begin
    return mask[3 - pe] == '1';
end;

// Max and Min are the finite ends of the common types, and of added ones. The others pad with all ones, and with zero.
func PadValue(padding: Padding, dtype: DataType) => bits(64)
begin
    let has_ends = dtype IN {FP64, FP32, TF32, HF32, FP16, BF16, E4M3, E5M2, S64, S32, S16, S8, U64, U32, U16, U8} ||
                   AddedTypes(Use_Any)[dtype] == '1';
    case padding of
        when PadMax => return if has_ends then LargestFinite(dtype) else Wrap(dtype, Ones{64});
        when PadMin => return if has_ends then LowestFinite(dtype) else Zeros{64};
        otherwise => return Zeros{64};
    end;
end;
