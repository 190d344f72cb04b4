// TLOAD: reads the valid region of a tile from rows in memory.
//
//     B.IOR     [base, row stride in bytes]; without it, dense rows from address 0
//     B.DATR    the layout of the tile
//
// The destination is a local tile, or a shared one that each PE of the mask fills a quarter of.

func Execute_TLOAD()
begin
    if ConvertsCube() then
        LoadCube();
    elsif Header.shared > 0 then
        LoadShared();
    else
        RequireOperands();
        RequireNoPadding();
        let dst = NewTile(0, ResultType(), DefaultedShape());
        let rows = RowsOnPE(0, DenseStride(dst.columns, Block.dtype));
        NoteRows(dst, rows, FALSE);
        LoadRows(dst, rows);
        Publish(dst, PadNull);
    end;
end;

func LoadCube()
begin
    let shape = CubeTransferShape(ResultLayout());
    let dst = NewCubeTile(0, Block.dtype, ResultLayout(), shape.valid_rows, shape.valid_columns);
    let rows = RowsOnPE(0, DenseStride(shape.valid_columns, dst.dtype));
    NoteRows(dst, rows, FALSE);
    LoadRows(dst, rows);
    Publish(dst, StatedPadding());
end;

func LoadShared()
begin
    let name = SharedOperand(TRUE, 0, 0);
    if Header.lb1 == Absent || Header.lb2 == Absent then
        BadTile("a shared destination needs all of LB0, LB1 and LB2");
    end;
    let view = SharedView(Block.dtype, StatedShape(), Operands.shared_capacities[[0]]);
    RequireSharedWrite(name, view, 0);
    NoteQuarters(view, SharedRows(view), FALSE);
    LoadQuarters(view, SharedRows(view));
    WriteShared(name, view, TRUE);
end;

func LoadRows(dst: Tile, rows: Rows)
begin
    pragma loop dst.lanes;
    for row = 0 to dst.valid_rows - 1 do
        LoadRow(dst, rows, row);
    end;
end;

func LoadRow(dst: Tile, rows: Rows, row: integer{0..65535})
begin
    pragma twin;
    for column = 0 to dst.valid_columns - 1 do
        Element(dst, row, column) = LoadElement(rows, dst.dtype, row, column);
    end;
end;

func LoadQuarters(dst: Tile, rows: RowsOnEachPE)
begin
    pragma loop dst.lanes;
    for row = 0 to dst.valid_rows - 1 do
        for column = 0 to dst.valid_columns - 1 do
            let pe = Quarter(dst, row, column);
            if HasPE(ActingPEs(dst.owners), pe) then
                Element(dst, row, column) = LoadElement(rows[[pe]], dst.dtype, row, column);
            end;
        end;
    end;
end;
