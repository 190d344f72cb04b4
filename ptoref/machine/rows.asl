// Twins that are written in ASL. If one gives FALSE, the body that it stands for does the whole job again.
//
// Where all of a row's accesses would pass their checks and the TLB has the bytes, they are moved as a run.

func RowBytes(tile: Tile) => integer{0..8 * 65535}
begin
    return UInt(DenseStride(tile.valid_columns, tile.dtype)[18:0]) as integer{0..8 * 65535};
end;

func IsPlainRow(tile: Tile, rows: Rows, row: integer{0..65535}) => boolean
begin
    let first = ElementAddress(rows, tile.dtype, row, 0);
    let last = first + (RowBytes(tile) - 1);
    return IsZero(first AND (AccessSizeOf(tile.dtype) - 1)[63:0]) && UInt(first) <= UInt(last) &&
           UInt(last) <= UInt(LastMapped);
end;

// The host's address of a byte, and how many of the next `most` whole accesses lie there too.
func RunAt(entry: integer{0..TlbEntryWords * 131071}, address: Word, size: AccessSize, most: Extent) => (Word, Extent)
begin
    let (offset, bytes) = (address - TlbWords[[entry]], TlbWords[[entry + 2]]);
    let room = if UInt(offset) < UInt(bytes) then UInt(bytes - offset) else 0;
    return (TlbWords[[entry + 1]] + offset, Min(room DIVRM size, most) as Extent);
end;

// Access n of a run.
func PeekAccess(place: Word, n: Extent, size: AccessSize) => bits(64)
begin
    pragma inline;
    return if size == 4 then PeekHostMemory(place + 4 * n, 4) else if size == 2 then PeekHostMemory(place + 2 * n, 2)
           else if size == 1 then PeekHostMemory(place + n, 1) else PeekHostMemory(place + 8 * n, 8);
end;

func PokeAccess(place: Word, n: Extent, size: AccessSize, value: bits(64))
begin
    pragma inline;
    case size of
        when 4 => PokeHostMemory(place + 4 * n, 4, value);
        when 2 => PokeHostMemory(place + 2 * n, 2, value);
        when 1 => PokeHostMemory(place + n, 1, value);
        otherwise => PokeHostMemory(place + 8 * n, 8, value);
    end;
end;

// Rows lie far apart, so each would miss the host's cache. A load therefore prefetches the row that is this far ahead.
constant RowsAhead = 12;

func PrefetchHostMemory(address: Word)
begin
    pragma twin;
end;

func LoadRowAsRuns(dst: Tile, rows: Rows, row: integer{0..65535}) => boolean
begin
    let (size, is_packed) = (AccessSizeOf(dst.dtype), ElementBits(dst.dtype) == 4);
    if !IsPlainRow(dst, rows, row) || (is_packed && dst.valid_columns MOD 2 != 0) then
        return FALSE;
    end;
    let (first, accesses) = (row * dst.valid_columns, (RowBytes(dst) DIVRM size) as Extent);
    let row_address = ElementAddress(rows, dst.dtype, row, 0);
    let (row_place, in_first_run) = RunAt(TlbEntryOf(row_address), row_address, size, accesses);
    for line = 0 to 2 do
        PrefetchHostMemory(row_place + LowProduct(rows.stride, RowsAhead[63:0]) + Min(64 * line, RowBytes(dst)));
    end;

    // Nearly every row is one run. This loop is then as long for each, so it is set up only once for the tile.
    if in_first_run == accesses && !is_packed then
        for n = 0 to accesses - 1 do
            Lane(dst, first + n) = PeekAccess(row_place, n as Extent, size);
        end;
        return TRUE;
    end;

    var done: Extent = 0;
    while done < accesses looplimit 65535 do
        let start = done;
        let address = row_address + start * size;
        let (place, count) = RunAt(TlbEntryOf(address), address, size, (accesses - start) as Extent);
        if count == 0 then
            return FALSE;
        elsif is_packed then
            for n = 0 to count - 1 do
                let byte = PeekHostMemory(place + n, 1);
                Lane(dst, first + 2 * (start + n)) = ZeroExtend{64}(byte[3:0]);
                Lane(dst, first + 2 * (start + n) + 1) = ZeroExtend{64}(byte[7:4]);
            end;
        else
            for n = 0 to count - 1 do
                Lane(dst, first + start + n) = PeekAccess(place, n as Extent, size);
            end;
        end;
        done = (start + count) as Extent;
    end;
    return TRUE;
end;

func StoreRowAsRuns(src: Tile, rows: Rows, row: integer{0..65535}) => boolean
begin
    if AnyReservation() || ElementBits(src.dtype) == 4 then
        return FALSE;
    end;
    let (first, size) = (row * src.valid_columns, AccessSizeOf(src.dtype));
    var done: Extent = 0;
    while done < src.valid_columns looplimit 65535 do
        let start = done;
        let address = ElementAddress(rows, src.dtype, row, start);
        let entry = TlbEntryOf(address) + TlbEntryWords;
        let (place, count) = RunAt(entry, address, size, (src.valid_columns - start) as Extent);
        if count == 0 then
            return FALSE;
        end;
        for n = 0 to count - 1 do
            PokeAccess(place, n as Extent, size, Lane(src, first + start + n));
        end;
        done = (start + count) as Extent;
    end;
    return TRUE;
end;

// Once NX is set, a finite sum raises no new flag. The loop discards the flags, so compiled code never works them out.
func CombineFiniteSums(operator: Operator, dst: Tile, a: Tile, b: Tile) => boolean
begin
    let before = Flags;
    if !(operator IN {Op_Add, Op_Sub} && dst.dtype IN {FP32, FP16, BF16}) || IsZero(before AND NX) ||
       dst.base == a.base || dst.base == b.base then
        return FALSE;
    end;
    let infinity = Formats[[dst.dtype]].infinity;
    var are_finite = TRUE;
    for lane = 0 to dst.lanes - 1 do
        Lane(dst, lane) = ApplyOperator(operator, dst.dtype, Lane(a, lane), Lane(b, lane));
        Flags = before;
    end;
    for lane = 0 to dst.lanes - 1 do
        if (Lane(dst, lane) AND infinity) == infinity then
            are_finite = FALSE;
        end;
    end;
    return are_finite;
end;
