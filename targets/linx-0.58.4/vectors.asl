// A tile with one element for each row may have columns of padding. The compiler makes each row 32 bytes.

// A reduction's result has as many columns as its size leaves for each row.
func VectorShape(axis: Axis, shape: Shape) => Shape
begin
    if axis == EachColumn then
        return Shape { valid_rows = 1, valid_columns = shape.valid_columns, columns = shape.columns };
    end;
    // A tool that asks for a result's shape has no open block, and so no rows. It is told one column.
    let columns: integer = (8 * Operands.capacities[[0]]) DIVRM Max(Source(0).rows * ElementBits(Block.dtype), 1);
    return Shape { valid_rows = shape.valid_rows, valid_columns = 1, columns = Max(1, Min(columns, 32768)) as Extent };
end;

func CheckedVector(n: integer, axis: Axis, shape: Shape) => Tile
begin
    RequireNoRegisters();
    var wanted = VectorShape(axis, shape);
    wanted.columns = Source(n).columns;
    return CheckedSource(n, wanted);
end;
