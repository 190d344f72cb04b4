// TKRON: the Kronecker product of a column and a matrix. B.DIM describes the result.

func Result_TKRON(column: Tile, matrix: Tile) => TileResult
begin
    if column.valid_columns != 1 then
        BadTile("its first source must be one column");
    end;
    let shape = LeastShape(column.valid_rows * matrix.valid_rows, matrix.valid_columns);
    return TileResult { dtype = column.dtype, shape = shape, dimensions = Dimensions_OfResult };
end;

func Execute_TKRON()
begin
    RequireOperands();
    RequireTypeIn(Block.dtype, BasicTypes);
    let (a, b) = (Source(0), Source(1));
    RequireSource(a, Block.dtype);
    RequireSource(b, Block.dtype);
    let dst = NewResultTile(Result_TKRON(a, b));
    for lane = 0 to dst.lanes - 1 do
        Lane(dst, lane) = Mul(dst.dtype, Lane(a, lane DIVRM b.lanes), Lane(b, lane MOD b.lanes));
    end;
    Publish(dst, StatedPadding());
end;

// TPAIRSUM: the sum, in U32, of each two neighbouring bytes of a row. B.DIM describes the source, whose physical
// columns the result keeps.

func Result_TPAIRSUM(src: Tile) => TileResult
begin
    var shape = ShapeOf(src);
    shape.valid_columns = Groups(src.valid_columns, 2) as Extent;
    return TileResult { dtype = U32, shape = shape, dimensions = Dimensions_OfSource };
end;

func Execute_TPAIRSUM()
begin
    let src = CheckedSource(0, CheckedHeader(Only(U8)));
    let dst = NewResultTile(Result_TPAIRSUM(src));
    for row = 0 to src.valid_rows - 1 do
        for column = 0 to src.valid_columns - 1 do
            let earlier = if column MOD 2 == 0 then Zeros{64} else Element(dst, row, column DIVRM 2);
            Element(dst, row, column DIVRM 2) = earlier + Element(src, row, column);
        end;
    end;
    Publish(dst, StatedPadding());
end;
