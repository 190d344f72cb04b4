// THISTOGRAM: one pass of a radix select. For each row of U16 or U32 values, dst[row, b] counts those whose chosen
// byte is at most b, among the values whose higher bytes match the filter.
//
//     B.IOT     source, filter (U8), ->destination (U32, 256 columns)
//     B.DATR    type U32; the pad field chooses the byte, 0 being the lowest
//
// For U16, filter[row, 0] is that row's high byte. For U32, filter[0, 0], [1, 0] and [2, 0] are bytes 3, 2 and 1 for
// all rows. The highest byte reads no filter.

func Result_THISTOGRAM(src: Tile) => TileResult
begin
    return TileResult { dtype = U32, shape = LeastShape(src.valid_rows, 256), dimensions = Dimensions_None };
end;

func Execute_THISTOGRAM()
begin
    RequireOperands();
    RequirePackedBindings();
    if !Header.data.present || Header.data.dtype != U32 then
        BadTile("it needs a B.DATR that gives the type of the counts, U32");
    end;
    let (src, filter, byte) = (Source(0), Source(1), Header.data.pad);
    RequireTypeIn(Block.dtype, Only(U16) OR Only(U32));
    RequireSource(src, src.dtype);
    RequireTypeIn(src.dtype, Only(U16) OR Only(U32));
    RequireIndexable(filter);
    RequireType(filter, U8);
    let higher_bytes = FilteredBytes(src, filter, byte);

    let dst = NewResultTile(Result_THISTOGRAM(src));
    CountBytes(dst, src, filter, byte, higher_bytes);
    Publish(dst, PadNull);
end;

// How many bytes above the chosen one must match the filter.
func FilteredBytes(src: Tile, filter: Tile, byte: integer{0..3}) => integer{0..3}
begin
    let higher_bytes = (if src.dtype == U16 then 1 else 3) - byte;
    if higher_bytes < 0 then
        BadTile("the byte is " ++ byte ++ "; a U16 has only 0 and 1");
    end;
    RequireFilterRows(filter, if src.dtype == U16 then higher_bytes * src.valid_rows else higher_bytes);
    return higher_bytes as integer{0..3};
end;

func RequireFilterRows(filter: Tile, rows: integer)
begin
    if filter.valid_rows < rows then
        BadTile("the filter has " ++ Counted(filter.valid_rows, "valid row") ++ "; it needs " ++ rows);
    end;
    if !IsWhollyDefined(filter) then
        for row = 0 to rows - 1 do
            if !IsDefined(filter, row, 0) then
                BadTile("row " ++ row ++ " of the filter is not defined");
            end;
        end;
    end;
end;

func CountBytes(dst: Tile, src: Tile, filter: Tile, byte: integer{0..3}, higher_bytes: integer{0..3})
begin
    pragma loop src.lanes + dst.lanes;
    for row = 0 to src.valid_rows - 1 do
        // The filter gives the higher bytes that a value must have.
        var prefix = Zeros{64};
        for n = 0 to higher_bytes - 1 do
            prefix = prefix[55:0] :: Element(filter, if src.dtype == U16 then row else n, 0)[7:0];
        end;

        // Count the values that have them, by their chosen byte.
        var counts: array [[256]] of bits(64);
        for column = 0 to src.valid_columns - 1 do
            let from_byte = LSR(Element(src, row, column), 8 * byte);
            if LSR(from_byte, 8) == prefix then
                counts[[UInt(from_byte[7:0])]] = counts[[UInt(from_byte[7:0])]] + 1;
            end;
        end;

        // Each bin takes in those below it.
        var total = Zeros{64};
        for bin = 0 to 255 do
            total = total + counts[[bin]];
            Element(dst, row, bin) = Wrap(dst.dtype, total);
        end;
    end;
end;
