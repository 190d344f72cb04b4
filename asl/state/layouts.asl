// Where a layout puts an element in the hardware's storage. A program sees this only through quarters: the storage
// of a shared tile is cut in four, and PE n moves the n-th part.

pure func IsCube(layout: Layout) => boolean
begin
    return layout IN {CubeM16, CubeM32, CubeN8};
end;

pure func LayoutName(layout: Layout) => string
begin
    case layout of
        when RowMajor => return "ND";
        when ColumnMajor => return "DN";
        when FractalZN => return "ZN";
        when FractalNZ => return "NZ";
        when CubeM16 => return "M16";
        when CubeM32 => return "M32";
        when CubeN8 => return "N8";
    end;
end;

// A fractal is 16 rows of 32 bytes.
func FractalColumns(dtype: DataType) => integer
begin
    return 256 DIVRM ElementBits(dtype);
end;

// The rows and the columns of a cube cell, which has 128 bytes.
func CubeCell(layout: Layout, dtype: DataType) => (integer, integer)
begin
    let elements = 1024 DIVRM ElementBits(dtype);
    case layout of
        when CubeM16 => return (16, elements DIVRM 16);
        when CubeM32 => return (32, elements DIVRM 32);
        when CubeN8 => return (elements DIVRM 8, 8);
    end;
end;

// Not for cube layouts, which are never shared.
func StorageIndex(tile: Tile, row: integer, column: integer) => integer
begin
    if tile.layout == RowMajor then
        return row * tile.columns + column;
    elsif tile.layout == ColumnMajor then
        return column * tile.rows + row;
    end;
    let width = FractalColumns(tile.dtype);
    if tile.layout == FractalZN then
        return (row - row MOD 16) * tile.columns + column * 16 + row MOD 16;
    end;
    return (column - column MOD width) * tile.rows + row * width + column MOD width;
end;

func Quarter(tile: Tile, row: integer, column: integer) => integer
begin
    return (4 * StorageIndex(tile, row, column)) DIVRM (tile.rows * tile.columns);
end;

func IsWhollyDefined(tile: Tile) => boolean
begin
    return tile.defined == AllPEs;
end;

func IsDefined(tile: Tile, row: integer, column: integer) => boolean
begin
    return IsWhollyDefined(tile) || HasPE(tile.defined, Quarter(tile, row, column));
end;
