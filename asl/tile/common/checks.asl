// Rules that many operations share. Each failure is a TileLegality fault that names the tile and the values.

// What the program calls a tile.
func NameOf(tile: Tile) => string
begin
    for n = 0 to Header.sources - 1 do
        let source = Source(n);
        let is_packed_copy = source.is_predicate && tile.base == ScratchBase + n * MaxLanes;
        if source.allocated == tile.allocated && (source.base == tile.base || is_packed_copy) then
            return Spelling(Operands.sources[[n]]);
        end;
    end;
    return "the destination";
end;

func Description(tile: Tile) => string
begin
    let kind = if tile.is_predicate then "predicate" else TypeName(tile.dtype);
    return kind ++ " " ++ tile.rows ++ "x" ++ tile.columns ++ " " ++ LayoutName(tile.layout) ++ " with " ++
           tile.valid_rows ++ "x" ++ tile.valid_columns ++ " valid";
end;

func RequireWritten(tile: Tile)
begin
    if !tile.allocated then
        BadTile(NameOf(tile) ++ " names no tile: too few have been written to that hand");
    end;
end;

// A tile with rows and columns to index. Only matrix operations and TSTORE read the cube layouts.
func RequireIndexable(tile: Tile)
begin
    RequireWritten(tile);
    if IsCube(tile.layout) then
        BadTile(NameOf(tile) ++ " is in the cube layout " ++ LayoutName(tile.layout));
    end;
end;

func RequireDefined(tile: Tile)
begin
    RequireIndexable(tile);
    if !IsWhollyDefined(tile) then
        BadTile(NameOf(tile) ++ " is not wholly defined: only the quarters " ++ MaskText(tile.defined) ++
                " were written");
    end;
end;

func RequireNumbers(tile: Tile)
begin
    if tile.is_predicate then
        BadTile(NameOf(tile) ++ " is a predicate; it must hold numbers");
    end;
end;

func RequireType(tile: Tile, dtype: DataType)
begin
    RequireNumbers(tile);
    if tile.dtype != dtype then
        BadTile(NameOf(tile) ++ " is " ++ TypeName(tile.dtype) ++ "; it must be " ++ TypeName(dtype));
    end;
end;

func RequireLayout(tile: Tile, layout: Layout)
begin
    if tile.layout != layout then
        BadTile(NameOf(tile) ++ " has layout " ++ LayoutName(tile.layout) ++ "; it must have " ++ LayoutName(layout));
    end;
end;

// The usual source of arithmetic: defined, row-major and of this type.
func RequireSource(tile: Tile, dtype: DataType)
begin
    RequireDefined(tile);
    RequireType(tile, dtype);
    RequireLayout(tile, RowMajor);
end;

func RequireValidRegion(tile: Tile, rows: integer, columns: integer)
begin
    if tile.valid_rows != rows || tile.valid_columns != columns then
        BadTile(NameOf(tile) ++ " has " ++ tile.valid_rows ++ "x" ++ tile.valid_columns ++
                " valid elements; it must have " ++ rows ++ "x" ++ columns);
    end;
end;

func RequireShape(tile: Tile, shape: Shape)
begin
    if tile.valid_rows != shape.valid_rows || tile.valid_columns != shape.valid_columns ||
       tile.columns != shape.columns then
        BadTile(NameOf(tile) ++ " has " ++ ShapeText(ShapeOf(tile)) ++ "; the dimensions say " ++ ShapeText(shape));
    end;
end;

// The physical rows count too, so tiles of one type match only if their capacities do.
func SameShape(a: Tile, b: Tile) => boolean
begin
    return a.rows == b.rows && a.columns == b.columns && a.valid_rows == b.valid_rows &&
           a.valid_columns == b.valid_columns && a.layout == b.layout;
end;

func RequireSameShape(a: Tile, b: Tile)
begin
    if !SameShape(a, b) then
        BadTile(NameOf(a) ++ " is " ++ Description(a) ++ ", but " ++ NameOf(b) ++ " is " ++ Description(b));
    end;
end;

// The first lane with a one in a must-be-zero bit, or -1.
func FirstInvalidLane(tile: Tile) => integer
begin
    pragma loop tile.lanes;
    for lane = 0 to tile.lanes - 1 do
        if !IsValidEncoding(tile.dtype, Lane(tile, lane)) then
            return lane;
        end;
    end;
    return -1;
end;

func LaneText(tile: Tile, lane: integer) => string
begin
    return NameOf(tile) ++ "[" ++ (lane DIVRM tile.valid_columns) ++ ", " ++ (lane MOD tile.valid_columns) ++ "]";
end;

func RequireValidScalar(dtype: DataType, value: bits(64))
begin
    if !IsValidEncoding(dtype, value) then
        BadTile("the scalar is " ++ Hex(value) ++ ", which is no " ++ TypeName(dtype) ++ " encoding");
    end;
end;

func RequireValidEncodings(tile: Tile)
begin
    if !IsValidEncoding(tile.dtype, Wrap(tile.dtype, Ones{64})) then
        let lane = FirstInvalidLane(tile);
        if lane >= 0 then
            BadTile(LaneText(tile, lane) ++ " is " ++ Hex(Lane(tile, lane)) ++ ", which is no " ++
                    TypeName(tile.dtype) ++ " encoding");
        end;
    end;
end;
