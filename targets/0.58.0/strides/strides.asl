// The stride of TLOAD and TSTORE counts elements. So a row of 4-bit elements may start in the middle of a byte.

func DenseStride(columns: Extent, dtype: DataType) => Word
begin
    return columns[63:0];
end;

pure func ElementIndex(rows: Rows, row: integer, column: integer) => Word
begin
    return LowProduct(row[63:0], rows.stride) + column;
end;

func ElementAddress(rows: Rows, dtype: DataType, row: integer, column: integer) => Word
begin
    return rows.base + OffsetOfElement(dtype, ElementIndex(rows, row, column));
end;

pure func NibbleOf(rows: Rows, row: integer, column: integer) => integer{0..1}
begin
    return UInt(ElementIndex(rows, row, column)[0]);
end;
