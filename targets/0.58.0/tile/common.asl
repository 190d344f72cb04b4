// Every operation of 0.58.0 starts alike: it counts its operands, makes its destination, and only then looks at its
// sources. The destination has the type of BSTART and the shape of the dimensions; what those leave out comes from the
// first source. Any operation takes any type.

func RequireOperands()
begin
    if Header.shared > 0 then
        if Block.kind == MatrixBlock || (Block.kind == MemoryBlock && Header.shared == 1) then
            RequireRegisters(Operation.registers, Fault_BundleControl);
        end;
        BadTile("it takes no shared tile, but B.IOS names S" ++ Operands.shared[[0]]);
    end;
    RequireLocalOperands(Fault_BundleControl);
    RequireAttributes();
    if MoreHeader.masks_differ then
        BadTile("only some of its B.IOT commands have the mask 0000");
    end;
end;

func Destination(n: integer, dtype: DataType) => Tile
begin
    return NewTile(n, dtype, InheritedShape(Source(0)));
end;

func NewResult() => Tile
begin
    RequireOperands();
    return Destination(0, Block.dtype);
end;

func RequireWritten(tile: Tile)
begin
    if !tile.allocated then
        BadTile(NameOf(tile) ++ " names no tile: none was written there, or an earlier block has consumed it");
    end;
end;

func RequireDefined(tile: Tile)
begin
    RequireWritten(tile);
    if !IsWhollyDefined(tile) then
        BadTile(NameOf(tile) ++ " has valid elements that were never written");
    end;
end;

func DefinedSource(n: integer) => Tile
begin
    RequireDefined(Source(n));
    return Source(n);
end;

func SourceOfType(n: integer, dtype: DataType) => Tile
begin
    RequireType(DefinedSource(n), dtype);
    return Source(n);
end;

// The source may have any type, but must have the same shape, physical rows included.
func SourceShapedLike(n: integer, other: Tile) => Tile
begin
    RequireSameShape(DefinedSource(n), other);
    return Source(n);
end;

func SourceLike(n: integer, other: Tile) => Tile
begin
    RequireType(SourceShapedLike(n, other), other.dtype);
    return Source(n);
end;

func RequireAtLeast(tile: Tile, rows: integer, columns: integer)
begin
    if tile.valid_rows < rows || tile.valid_columns < columns then
        BadTile(NameOf(tile) ++ " has " ++ tile.valid_rows ++ "x" ++ tile.valid_columns ++
                " valid elements; it needs at least " ++ rows ++ "x" ++ columns);
    end;
end;

// A reduction or a histogram may write only the top left corner of its destination. No operation can read such a tile.
// It has no quarter defined, and the size of its corner is kept here.
var Corners: array [[4 * SlotsPerHand]] of Shape;

func PublishCorner(tile: Tile, rows: Extent, columns: Extent)
begin
    var result = tile;
    if rows < tile.valid_rows || columns < tile.valid_columns then
        result.defined = '0000';
        Corners[[SlotOfTile(tile)]] = Shape { valid_rows = rows, valid_columns = columns, columns = 0 };
    end;
    Publish(result, PadNull);
end;

func IsDefined(tile: Tile, row: integer, column: integer) => boolean
begin
    if !IsZero(tile.defined) then
        return HasPE(tile.defined, Quarter(tile, row, column));
    end;
    let corner = Corners[[SlotOfTile(tile)]];
    return row < corner.valid_rows && column < corner.valid_columns;
end;
