// TPREFETCH: touches rows of memory on every PE, and keeps nothing. It faults where a load would.
//
//     B.IOR    [base, row stride in elements]; without it, rows of LB2 elements from address 0

func Execute_TPREFETCH()
begin
    RequireLocalOperands(Fault_TileLegality);
    RequireAttributes();
    RequireTypeIn(Block.dtype, NOT WideTypes);
    RequireNoZeroDimension();
    let shape = DefaultedShape();
    RequireAccessShape(shape);
    for pe = 0 to 3 do
        CheckRows(RowsOnPE(pe, shape.columns[63:0]), shape, Block.dtype);
    end;
end;

func CheckRows(rows: Rows, shape: Shape, dtype: DataType)
begin
    pragma loop shape.valid_rows * shape.valid_columns;
    let size = AccessSizeOf(dtype);
    for row = 0 to shape.valid_rows - 1 do
        for column = 0 to shape.valid_columns - 1 do
            let index = LowProduct(row[63:0], rows.stride) + column;
            CheckAccess(rows.base + OffsetOfElement(dtype, index), size);
        end;
    end;
end;
