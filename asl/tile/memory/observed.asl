// These tell a trace which memory the TLSU operations touch. They make no access, and are no part of the meaning.
//
// They run apart from the accesses for two reasons. Where stores overlap, a trace shows what memory holds once all are
// done. And the checker must settle any race on the bytes of a load before the first of them is read.

// Reports the columns `first` to `last` of one row.
func NoteStretch(tile: Tile, rows: Rows, row: integer, first: integer, last: integer, is_store: boolean)
begin
    let address = ElementAddress(rows, tile.dtype, row, first);
    let bytes = UInt((ElementAddress(rows, tile.dtype, row, last) - address)[31:0]) + AccessSizeOf(tile.dtype);
    if is_store then
        NoteTileStore(address, bytes);
    else
        let row_bytes = Groups(tile.valid_columns * ElementBits(tile.dtype), 8);
        BeforeTileRead(address, bytes, row * row_bytes + (first * ElementBits(tile.dtype)) DIVRM 8);
    end;
end;

// An operation calls this after it stores, or before it loads.
func NoteRows(tile: Tile, rows: Rows, is_store: boolean)
begin
    if Observed && (is_store || Sampling) then
        for row = 0 to tile.valid_rows - 1 do
            NoteStretch(tile, rows, row, 0, tile.valid_columns - 1, is_store);
        end;
    end;
end;

// Likewise for a shared tile, in which a row may belong to several PEs.
func NoteQuarters(tile: Tile, rows: RowsOnEachPE, is_store: boolean)
begin
    if Observed && (is_store || Sampling) then
        for row = 0 to tile.valid_rows - 1 do
            var first: integer = 0;
            for column = 0 to tile.valid_columns - 1 do
                let pe = Quarter(tile, row, column);
                if column == tile.valid_columns - 1 || Quarter(tile, row, column + 1) != pe then
                    if HasPE(ActingPEs(tile.owners), pe) then
                        NoteStretch(tile, rows[[pe]], row, first, column, is_store);
                    end;
                    first = column + 1;
                end;
            end;
        end;
    end;
end;

func NoteGather(base: Word, indices: Tile, mask: Tile, size: AccessSize)
begin
    if Observed && Sampling then
        for lane = 0 to indices.lanes - 1 do
            if IsActive(mask, lane) then
                BeforeTileRead(LaneAddress(base, indices, lane), size, lane * size);
            end;
        end;
    end;
end;

func NoteScatter(src: Tile, base: Word, indices: Tile, mask: Tile)
begin
    if Observed then
        let size = AccessSizeOf(src.dtype);
        for lane = 0 to src.lanes - 1 do
            if IsActive(mask, lane) then
                NoteScatteredLane(lane, LaneAddress(base, indices, lane), size, Lane(src, lane));
                NoteTileStore(LaneAddress(base, indices, lane), size);
            end;
        end;
    end;
end;

func NoteSwaps(base: Word, indices: Tile, expected: Tile, replacement: Tile, size: AccessSize)
begin
    for lane = 0 to indices.lanes - 1 do
        NoteSwapLane(lane, LaneAddress(base, indices, lane), size, Lane(replacement, lane), Lane(expected, lane));
    end;
end;
