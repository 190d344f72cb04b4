// Rows of elements in memory. Each row starts on a byte, and in a byte of 4-bit elements the even one is low.

// The bytes that one element's access touches.
func AccessSizeOf(dtype: DataType) => AccessSize
begin
    return Groups(ElementBits(dtype), 8) as AccessSize;
end;

// The byte in which element `index` of an array starts.
func OffsetOfElement(dtype: DataType, index: Word) => Word
begin
    return if ElementBits(dtype) == 4 then LSR(index, 1) else LowProduct(index, AccessSizeOf(dtype)[63:0]);
end;

// The stride of rows that follow one another with no gap.
func DenseStride(columns: Extent, dtype: DataType) => Word
begin
    return Groups(columns * ElementBits(dtype), 8)[63:0];
end;

// Where a PE finds its rows: B.IOR [base, stride in bytes].
type Rows of record { base: Word, stride: Word };

func RowsOnPE(pe: integer, default_stride: Word) => Rows
begin
    return Rows { base = RegisterOperandOnPE(pe, 0, Zeros{64}), stride = RegisterOperandOnPE(pe, 1, default_stride) };
end;

func ElementAddress(rows: Rows, dtype: DataType, row: integer, column: integer) => Word
begin
    return rows.base + LowProduct(row[63:0], rows.stride) + (column * ElementBits(dtype)) DIVRM 8;
end;

// Which half of its byte a 4-bit element is in.
pure func NibbleOf(rows: Rows, row: integer, column: integer) => integer{0..1}
begin
    return UInt(column[0]);
end;

func LoadElement(rows: Rows, dtype: DataType, row: integer, column: integer) => bits(64)
begin
    let address = ElementAddress(rows, dtype, row, column);
    CheckAccess(address, AccessSizeOf(dtype));
    let value = ReadMemory(address, AccessSizeOf(dtype));
    return if ElementBits(dtype) == 4 then ZeroExtend{64}(value[4 * NibbleOf(rows, row, column) +: 4]) else value;
end;

// The caller has checked the access.
func StoreElement(rows: Rows, dtype: DataType, row: integer, column: integer, element: bits(64))
begin
    let address = ElementAddress(rows, dtype, row, column);
    var value = element;
    if ElementBits(dtype) == 4 then
        value = ReadMemory(address, 1);
        value[4 * NibbleOf(rows, row, column) +: 4] = element[3:0];
    end;
    CommitStore(address, AccessSizeOf(dtype), value);
end;

// TLOAD and TSTORE have padding only in the cube layouts.
func RequireNoPadding()
begin
    if Header.data.pad != 0 then
        UnusedField("pad", Header.data.pad);
    end;
end;

// What TLOAD to a cube layout and TSTORE from one both need. LB0 and LB1 are the valid columns and rows.
func CubeTransferShape(layout: Layout) => Shape
begin
    if !IsCube(layout) then
        BadTile("the layout of B.DATR converts in the other direction");
    elsif Header.lb1 == Absent || Header.lb2 != Absent then
        BadTile("a cube layout needs LB0 and LB1, and no LB2");
    end;
    let data = Header.data;
    if data.dtype != DTYPE_NONE || data.comparison != 0 || data.rounding != 0 || data.saturate || data.canonicalize then
        BadTile("with a cube layout, B.DATR must say DTYPE_NONE, and nothing more but a pad value");
    end;
    RequireLocalOperands(Fault_TileLegality);
    RequireTypeIn(Block.dtype, CubeTypes);
    return StatedShape();
end;

constant CubeTypes: TypeSet = NOT (WideTypes OR Only(HiF4X2));
