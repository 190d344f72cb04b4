// What the operations that only move elements share. They allocate before they check, and their sources may have any
// layout but the cube ones.

constant MovableTypes: TypeSet = NOT Only(HiF4X2);

// Elements of one, two or four bytes.
constant NarrowByteTypes: TypeSet = NOT (NibbleTypes OR WideTypes);

func NewMovedTile(types: TypeSet) => Tile
begin
    RequireOperands();
    let dst = NewInheritingTile();
    RequireTypeIn(dst.dtype, types);
    return dst;
end;

func MovedSource(n: integer, dst: Tile) => Tile
begin
    let src = Source(n);
    RequireDefined(src);
    RequireType(src, dst.dtype);
    return src;
end;

// An offset is the low 16 bits of a register, like a dimension; zero without a B.IOR (erratum E5).
func OffsetOperand(n: integer) => Extent
begin
    return UInt(RegisterOperand(n, Zeros{64})[15:0]);
end;

// Source 1 of TGATHER and TSCATTER, with an index for each element of `like`.
func RowIndices(like: Tile) => Tile
begin
    let indices = Source(1);
    RequireDefined(indices);
    RequireNumbers(indices);
    if !IsInteger(indices.dtype) || ElementBits(indices.dtype) < 16 then
        BadTile(NameOf(indices) ++ " is " ++ TypeName(indices.dtype) ++ "; indices are integers of 16 to 64 bits");
    end;
    RequireValidRegion(indices, like.valid_rows, like.valid_columns);
    return indices;
end;

func IsRowOf(tile: Tile, dtype: DataType, index: bits(64)) => boolean
begin
    return !HasSignBit(dtype, index) && UInt(index) < tile.valid_rows;
end;

// `otherwise_wrong` says what is amiss if the index is in range.
noreturn func BadRowIndex(indices: Tile, lane: integer, tile: Tile, otherwise_wrong: string)
begin
    let index = Lane(indices, lane);
    let fact = LaneText(indices, lane) ++ " is " ++ IntegerValue(indices.dtype, index) ++ ", but ";
    if IsRowOf(tile, indices.dtype, index) then
        BadTile(fact ++ otherwise_wrong);
    end;
    BadTile(fact ++ NameOf(tile) ++ " has " ++ Counted(tile.valid_rows, "valid row"));
end;
