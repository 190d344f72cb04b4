// The tiles and stores of a commit record in binary. They are written from, or matched against, what block_effects.asl
// has kept.
//
// A record's fields `tiles` and `stores` each give a run of entries in CommitEntries, and the field `data` of an entry
// gives a run of bytes in CommitData. commits.py gives the words of an entry as Tiles_<name> and Stores_<name>.

var CommitEntries: array [[EntriesCapacity]] of bits(64);
var EntryAt: integer{0..EntriesCapacity};

// The second half is where the matcher puts the bytes of the reference's tile.
var CommitData: array [[2 * DataCapacity]] of bits(8);
var DataAt: integer{0..2 * DataCapacity};

// A run is one word: where it starts, and how many entries or bytes it has.
pure func RunOf(start: integer, count: integer) => Word
begin
    return start[31:0] :: count[31:0];
end;

pure func RunStart(run: Word) => integer{0..2^32 - 1}
begin
    return UInt(run[63:32]);
end;

pure func RunCount(run: Word) => integer{0..2^32 - 1}
begin
    return UInt(run[31:0]);
end;

readonly func ResultsKept() => integer{0..MostBlockTiles}
begin
    return if HasRunOperation() then ResultCounts[[SlotNumber()]] else 0;
end;

func ResultKept(n: integer) => Tile
begin
    return ResultTiles[[SlotNumber() * MostBlockTiles + n]];
end;

// The bytes of a tile

// In a record, each row starts on a byte.
func RecordedRowBytes(tile: Tile) => integer{0..8 * 65535}
begin
    return (tile.valid_columns * ElementBits(tile.dtype) + 7) DIVRM 8;
end;

func RecordedBytes(tile: Tile) => integer{0..8 * 65535 * 65535}
begin
    return tile.valid_rows * RecordedRowBytes(tile);
end;

// Puts them in CommitData from `start`. An element that no PE has written is 0.
func CopyTileBytes(tile: Tile, start: integer{0..DataCapacity})
begin
    let width = ElementBits(tile.dtype);
    for row = 0 to tile.valid_rows - 1 do
        let row_start: integer = start + row * RecordedRowBytes(tile);
        for column = 0 to tile.valid_columns - 1 do
            let value = if IsDefined(tile, row, column) then Element(tile, row, column) else Zeros{64};
            let at: integer = row_start + (column * width) DIVRM 8;
            if width == 4 && column MOD 2 == 1 then
                CommitData[[at]] = value[3:0] :: CommitData[[at]][3:0];
            else
                for n = 0 to (width - 1) DIVRM 8 do
                    CommitData[[at + n]] = LSR(value, 8 * n)[7:0];
                end;
            end;
        end;
    end;
end;

// One more than the set of PEs, so that 0 stands for an entry that does not show them.
func RecordedPEs(tile: Tile) => Word
begin
    return ZeroExtend{64}(HoldersOf(tile)) + 1;
end;

// Writing

// The buffers are emptied once they are a quarter full, so that the rest has room for nearly any block.
func HasRoomForBlock() => boolean
begin
    return EntryAt < EntriesCapacity DIV 4 && DataAt < DataCapacity DIV 4;
end;

func BlockFits() => boolean
begin
    var bytes: integer = StoredBytesKept;
    for n = 0 to ResultsKept() - 1 do
        bytes = bytes + RecordedBytes(ResultKept(n));
    end;
    return bytes <= DataCapacity - DataAt;
end;

func WriteTileEntries()
begin
    SetCommitField(Field_tiles, RunOf(EntryAt, ResultsKept()));
    for n = 0 to ResultsKept() - 1 do
        let tile = ResultKept(n);
        CommitEntries[[EntryAt + Tiles_dtype]] = tile.dtype[63:0];
        CommitEntries[[EntryAt + Tiles_rows]] = tile.valid_rows[63:0];
        CommitEntries[[EntryAt + Tiles_columns]] = tile.valid_columns[63:0];
        CommitEntries[[EntryAt + Tiles_pes]] = RecordedPEs(tile);
        CommitEntries[[EntryAt + Tiles_data]] = RunOf(DataAt, RecordedBytes(tile));
        CopyTileBytes(tile, DataAt as integer{0..DataCapacity});
        EntryAt = (EntryAt + EntryWords) as integer{0..EntriesCapacity};
        DataAt = (DataAt + RecordedBytes(tile)) as integer{0..DataCapacity};
    end;
end;

// A store that continues the one before it shares that one's entry.
func WriteStoreEntries()
begin
    for n = 0 to StoredBytesKept - 1 do
        CommitData[[DataAt + n]] = TileStoreData[[n]];
    end;
    let first_entry = EntryAt;
    var next_address = Zeros{64};
    for n = 0 to TileStoresKept - 1 do
        let (address, bytes) = (TileStores[[2 * n]], TileStores[[2 * n + 1]]);
        if address != next_address || IsZero(address) then
            CommitEntries[[EntryAt + Stores_addr]] = address;
            CommitEntries[[EntryAt + Stores_data]] = RunOf(DataAt, 0);
            EntryAt = (EntryAt + EntryWords) as integer{0..EntriesCapacity};
        end;
        let data: integer = (EntryAt - EntryWords) + Stores_data;
        CommitEntries[[data]] = CommitEntries[[data]] + bytes;
        DataAt = (DataAt + RunCount(bytes)) as integer{0..DataCapacity};
        next_address = address + bytes;
    end;
    SetCommitField(Field_stores, RunOf(first_entry, (EntryAt - first_entry) DIVRM EntryWords));
end;

// Says whether the block had room. The field `shown` tells which of the two lists the record has.
func WriteBlock() => boolean
begin
    var shown = Zeros{64};
    if HasRunOperation() then
        if !BlockFits() then
            return FALSE;
        end;
        WriteTileEntries();
        WriteStoreEntries();
        shown[Field_tiles] = '1';
        shown[Field_stores] = AsWord(TileStoresKept > 0)[0];
    end;
    SetCommitField(Field_shown, shown);
    return TRUE;
end;

// Matching. As in commits.asl, it can only agree.

func TileEntryMatches(entry: integer, tile: Tile) => boolean
begin
    let (pes, data) = (CommitEntries[[entry + Tiles_pes]], CommitEntries[[entry + Tiles_data]]);
    if UInt(CommitEntries[[entry + Tiles_dtype]]) != tile.dtype ||
       UInt(CommitEntries[[entry + Tiles_rows]]) != tile.valid_rows ||
       UInt(CommitEntries[[entry + Tiles_columns]]) != tile.valid_columns ||
       !(IsZero(pes) || pes == RecordedPEs(tile)) || RunCount(data) != RecordedBytes(tile) then
        return FALSE;
    end;
    CopyTileBytes(tile, DataCapacity);
    for n = 0 to RunCount(data) - 1 do
        if CommitData[[RunStart(data) + n]] != CommitData[[DataCapacity + n]] then
            return FALSE;
        end;
    end;
    return TRUE;
end;

func TileEntriesMatch() => boolean
begin
    let entries = CommitField(Field_tiles);
    if RunCount(entries) != ResultsKept() then
        return FALSE;
    end;
    for n = 0 to ResultsKept() - 1 do
        if !TileEntryMatches(RunStart(entries) + n * EntryWords, ResultKept(n)) then
            return FALSE;
        end;
    end;
    return TRUE;
end;

// The record must give the same bytes at the same addresses in the same order, but may cut them into runs as it likes.
func StoreEntriesMatch() => boolean
begin
    let entries = CommitField(Field_stores);
    var (next_store, next_byte): (integer, integer) = (0, 0);
    var (address, bytes_left) = (Zeros{64}, Zeros{64});  // of the kept store that is being matched
    for n = 0 to RunCount(entries) - 1 do
        let entry: integer = RunStart(entries) + n * EntryWords;
        let (seen_address, data) = (CommitEntries[[entry + Stores_addr]], CommitEntries[[entry + Stores_data]]);
        if RunCount(data) > StoredBytesKept - next_byte then
            return FALSE;
        end;
        for offset = 0 to RunCount(data) - 1 do
            if IsZero(bytes_left) then
                (address, bytes_left) = (TileStores[[2 * next_store]], TileStores[[2 * next_store + 1]]);
                next_store = next_store + 1;
            end;
            let seen_byte = CommitData[[RunStart(data) + offset]];
            if seen_address + offset != address || seen_byte != TileStoreData[[next_byte]] then
                return FALSE;
            end;
            (address, bytes_left, next_byte) = (address + 1, bytes_left - 1, next_byte + 1);
        end;
    end;
    return next_byte == StoredBytesKept;
end;

// This is the last test of a record, so it also counts the tiles and the stores of one that passes.
func MatchAndCountBlock() => boolean
begin
    if !HasRunOperation() then
        return !ShowsBlock();
    end;
    let (has_tiles, has_stores) = (RunCount(CommitField(Field_tiles)) > 0, RunCount(CommitField(Field_stores)) > 0);
    let tiles_pass = if has_tiles then TileEntriesMatch() else ResultsKept() == 0 || AllowedGaps[Gap_tiles] == '1';
    let stores_pass = if has_stores then StoreEntriesMatch() else TileStoresKept == 0 || AllowedGaps[Gap_stores] == '1';
    if !tiles_pass || !stores_pass then
        return FALSE;
    end;
    AddToCount(if has_tiles then Counter_tiles else Gap_tiles, ResultsKept());
    if has_stores then
        AddToCount(Counter_stored_bytes, StoredBytesKept);
    elsif TileStoresKept > 0 then
        AddToCount(Gap_stores, 1);
    end;
    return TRUE;
end;
