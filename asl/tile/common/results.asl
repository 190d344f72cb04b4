// Result rules. Most operations give a tile like their first source, or of the shape that B.DIM states. Any other
// declares `func Result_NAME(...) => TileResult`, which takes its source tiles in order and reads nothing else.
// The operation follows that rule, and the tools that write blocks (`ptoref gen` and kernels) call it too.

// Which tile the B.DIM commands of the block describe.
type DimensionUse of enumeration { Dimensions_OfResult, Dimensions_OfSource, Dimensions_None };

type TileResult of record { dtype: DataType, shape: Shape, dimensions: DimensionUse };

// The shape with this valid region and the fewest physical columns.
func LeastShape(rows: integer, columns: integer) => Shape
begin
    if rows < 1 || rows > 65535 || columns < 1 || columns > 32768 then
        BadTile("its result would have " ++ Counted(rows, "row") ++ " of " ++ Counted(columns, "element") ++
                "; a tile has 1 to 65535 rows of 1 to 32768");
    end;
    return Shape {
        valid_rows = rows as Extent, valid_columns = columns as Extent, columns = (1 << CeilLog2(columns)) as Extent
    };
end;

func RequireResultRegion(dst: Tile, rule: TileResult)
begin
    RequireValidRegion(dst, rule.shape.valid_rows, rule.shape.valid_columns);
end;

// The first destination, as the rule says. The dimensions of the block must agree with the rule.
func NewResultTile(rule: TileResult) => Tile
begin
    case rule.dimensions of
        when Dimensions_OfResult =>
            let dst = NewTile(0, rule.dtype, StatedShape());
            RequireResultRegion(dst, rule);
            return dst;
        when Dimensions_OfSource => RequireShape(Source(0), StatedShape());
        when Dimensions_None => RequireNoDimensions();
    end;
    return NewTile(0, rule.dtype, rule.shape);
end;
