// The shape that the dimensions give: LB0 is the valid columns, LB1 the valid rows and LB2 the physical columns.
// The physical rows are however many fill the tile's capacity.

type Shape of record { valid_rows: Extent, valid_columns: Extent, columns: Extent };

func ShapeOf(tile: Tile) => Shape
begin
    return Shape { valid_rows = tile.valid_rows, valid_columns = tile.valid_columns, columns = tile.columns };
end;

pure func ShapeText(shape: Shape) => string
begin
    return shape.valid_rows ++ "x" ++ shape.valid_columns ++ " valid in rows of " ++ shape.columns;
end;

// A dimension, or `default` where it is zero or absent.
pure func OrElse(dimension: Dimension, default: Extent) => Extent
begin
    return if dimension > 0 then dimension as Extent else default;
end;

func RequireNoZeroDimension()
begin
    if Header.lb0 == 0 || Header.lb1 == 0 || Header.lb2 == 0 then
        let index = if Header.lb0 == 0 then 0 else if Header.lb1 == 0 then 1 else 2;
        BadTile("LB" ++ index ++ " is 0; it must be 1 to 65535");
    end;
end;

func RequireNoDimensions()
begin
    if Header.lb0 != Absent || Header.lb1 != Absent || Header.lb2 != Absent then
        BadTile("it takes its shape from its source, so the header must have no B.DIM");
    end;
end;

// One row of one element, with no padding columns, unless the dimensions say otherwise.
func DefaultedShape() => Shape
begin
    let valid_columns = OrElse(Header.lb0, 1);
    return Shape {
        valid_rows = OrElse(Header.lb1, 1), valid_columns = valid_columns, columns = OrElse(Header.lb2, valid_columns)
    };
end;

// For operations that insist on LB0.
func StatedShape() => Shape
begin
    if Header.lb0 == Absent then
        BadTile("LB0, the number of valid columns, is not set");
    end;
    RequireNoZeroDimension();
    return DefaultedShape();
end;

// What the dimensions leave out comes from `like`, if that is a tile.
func InheritedShape(like: Tile) => Shape
begin
    let is_part_full = IsCube(like.layout) && like.rows != RowsThatFit(like.capacity, like.columns, like.dtype);
    if !like.allocated || is_part_full then
        return DefaultedShape();
    end;
    return Shape {
        valid_rows = OrElse(Header.lb1, like.valid_rows),
        valid_columns = OrElse(Header.lb0, like.valid_columns),
        columns = OrElse(Header.lb2, like.columns)
    };
end;

// 0 where no whole, legal number of rows fills the capacity.
func RowsThatFit(capacity: integer, columns: Extent, dtype: DataType) => Extent
begin
    if !IsPowerOfTwo(columns) then
        return 0;
    end;
    let rows: integer = (8 * capacity) DIVRM (columns * ElementBits(dtype));
    return if rows <= 65535 then rows as Extent else 0;
end;

func Fits(shape: Shape, capacity: integer, dtype: DataType) => boolean
begin
    return shape.valid_columns <= shape.columns && shape.valid_rows <= RowsThatFit(capacity, shape.columns, dtype);
end;

// The message for a shape that does not fit.
func Misfit(shape: Shape, capacity: integer, dtype: DataType) => string
begin
    if !IsPowerOfTwo(shape.columns) then
        return "a row has " ++ shape.columns ++ " columns; that must be a power of two (set LB2)";
    elsif shape.valid_columns > shape.columns then
        return shape.valid_columns ++ " valid columns do not fit in rows of " ++ shape.columns;
    end;
    let rows: integer = (8 * capacity) DIVRM (shape.columns * ElementBits(dtype));
    return capacity ++ " bytes hold " ++ Counted(rows, "row") ++ " of " ++ shape.columns ++ " " ++ TypeName(dtype) ++
           "; that must be " ++ shape.valid_rows ++ " to 65535";
end;
