// TCI: dst[0, c] = start + c, or start - c if descending. The type is an integer of 16 or 32 bits, and it wraps.
//
//     B.IOT     ->dst (one row)
//     B.IOR     [start, descending]
//     B.DIM     LB0 valid columns, LB2 physical columns (else LB0)

func Execute_TCI()
begin
    let shape = CheckedHeader(IndexPatternTypes);
    let descending = FlagOperand(1, "descending");
    if shape.valid_rows != 1 then
        BadTile("it makes one row, but LB1 is " ++ shape.valid_rows);
    end;
    let dst = NewPatternTile(shape, IndexPatternTypes);
    CountLanes(dst, ScalarOperand(dst.dtype), descending);
    Publish(dst, PadNull);
end;

func CountLanes(dst: Tile, start: bits(64), descending: boolean)
begin
    pragma loop dst.lanes;
    for lane = 0 to dst.lanes - 1 do
        Lane(dst, lane) = Wrap(dst.dtype, if descending then start - lane else start + lane);
    end;
end;
