// TSTORE: writes the valid region of a tile to rows in memory. If any access would fault, it writes nothing.
//
//     B.IOR    [base, row stride in bytes]; without it, dense rows from address 0
//
// The source is a local tile, which keeps its own type and shape, or the whole of a shared one.

func Execute_TSTORE()
begin
    if ConvertsCube() then
        StoreCube();
    elsif Header.shared > 0 then
        let name = SharedOperand(FALSE, 0, 0);
        if Header.shared_mask != AllPEs then
            BadTile("the mask is " ++ MaskText(Header.shared_mask) ++ "; it must be 1111, or else use TSTORE.SPART");
        end;
        StoreShared(name);
    else
        RequireOperands();
        RequireNoPadding();
        let src = SourceBytes(0);
        let rows = RowsOnPE(0, DenseStride(OrElse(Header.lb2, src.columns), Block.dtype));
        StoreRows(src, rows);
        NoteRows(src, rows, TRUE);
    end;
end;

func StoreCube()
begin
    let shape = CubeTransferShape(SourceLayout());
    let src = Source(0);
    RequireWritten(src);
    RequireType(src, Block.dtype);
    RequireLayout(src, SourceLayout());
    RequireValidRegion(src, shape.valid_rows, shape.valid_columns);
    if !IsZero(Header.mask AND NOT src.owners) then
        BadTile(NameOf(src) ++ " is on the PEs " ++ MaskText(src.owners) ++ ", not all of " ++ MaskText(Header.mask));
    end;
    let rows = RowsOnPE(0, DenseStride(shape.valid_columns, src.dtype));
    StoreRows(src, rows);
    NoteRows(src, rows, TRUE);
end;

func StoreRows(src: Tile, rows: Rows)
begin
    pragma loop 2 * src.lanes;
    for row = 0 to src.valid_rows - 1 do
        CheckRow(src, rows, row);
    end;
    for row = 0 to src.valid_rows - 1 do
        StoreRow(src, rows, row);
    end;
end;

func CheckRow(src: Tile, rows: Rows, row: integer{0..65535})
begin
    pragma twin;
    for column = 0 to src.valid_columns - 1 do
        CheckAccess(ElementAddress(rows, src.dtype, row, column), AccessSizeOf(src.dtype));
    end;
end;

func StoreRow(src: Tile, rows: Rows, row: integer{0..65535})
begin
    pragma twin;
    for column = 0 to src.valid_columns - 1 do
        StoreElement(rows, src.dtype, row, column, Element(src, row, column));
    end;
end;
