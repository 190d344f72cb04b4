// What compiled code keeps of a tile operation: its name, its tiles, its stores and its lanes.
// As in effects.asl, each function Keep<X> is called in place of a note of observer.asl.

// Each of the latest steps has its operation and the descriptors of its results here, under the number of its slot.
var HasOperation: array [[EffectSlots]] of bits(64);
var OperationNames: array [[EffectSlots]] of string;
var ResultCounts: array [[EffectSlots]] of integer{0..MostBlockTiles};
var ResultTiles: array [[EffectSlots * MostBlockTiles]] of Tile;

// The rest is kept for the running step alone.
var SourceTiles: array [[MostBlockTiles]] of Tile;
var SourcesKept: integer{0..MostBlockTiles};

// Each store has an address and a length here. Their bytes follow one another in TileStoreData.
var TileStores: array [[2 * MostTileStores]] of bits(64);
var TileStoresKept: integer{0..MostTileStores};
var TileStoreData: array [[MostStoredBytes]] of bits(8);
var StoredBytesKept: integer{0..MostStoredBytes};

// Each lane has its number, address, size and value, whether it swaps, and the value that a swap expects.
var RacingLanes: array [[RacingLaneWords * MostTileStores]] of bits(64);
var RacingLanesKept: integer{0..MostTileStores};

// For each element of memory, the number of the last operation that had a lane there. Far elements may share an entry.
var LaneMarks: array [[1 << 16]] of bits(64);
var OperationsKept: Word;

readonly func SlotNumber() => integer{0..EffectSlots - 1}
begin
    return EffectSlot DIVRM EffectSlotWords;
end;

readonly func HasRunOperation() => boolean
begin
    return !IsZero(HasOperation[[SlotNumber()]]);
end;

func KeepOperation(name: string)
begin
    if GoesToHost(HasRunOperation()) then
        NoteOperation(name);
        return;
    end;
    HasOperation[[SlotNumber()]] = AsWord(TRUE);
    OperationNames[[SlotNumber()]] = name;
    ResultCounts[[SlotNumber()]] = 0;
    (SourcesKept, TileStoresKept, StoredBytesKept, RacingLanesKept) = (0, 0, 0, 0);
    OperationsKept = OperationsKept + 1;
end;

func KeepSource(tile: Tile)
begin
    if GoesToHost(!HasRunOperation() || SourcesKept == MostBlockTiles) then
        NoteSource(tile);
        return;
    end;
    SourceTiles[[SourcesKept]] = tile;
    SourcesKept = (SourcesKept + 1) as integer{0..MostBlockTiles};
end;

// The descriptor is enough, because the cells of a published tile do not change before the step ends.
func KeepTile(tile: Tile)
begin
    let count = ResultCounts[[SlotNumber()]];
    if GoesToHost(!HasRunOperation() || count == MostBlockTiles) then
        NoteTile(tile);
        return;
    end;
    ResultTiles[[SlotNumber() * MostBlockTiles + count]] = tile;
    ResultCounts[[SlotNumber()]] = (count + 1) as integer{0..MostBlockTiles};
end;

// The bytes are copied now, because the instruction that commits the block may go on to store over them.
func KeepTileStore(address: Word, bytes: integer)
begin
    let fits = TileStoresKept < MostTileStores && bytes > 0 && bytes <= MostStoredBytes - StoredBytesKept;
    if GoesToHost(!HasRunOperation() || !fits) then
        NoteTileStore(address, bytes);
        return;
    end;
    TileStores[[2 * TileStoresKept]] = address;
    TileStores[[2 * TileStoresKept + 1]] = bytes[63:0];
    for n = 0 to bytes - 1 do
        TileStoreData[[StoredBytesKept + n]] = ReadMemory(address + n, 1)[7:0];
    end;
    TileStoresKept = (TileStoresKept + 1) as integer{0..MostTileStores};
    StoredBytesKept = (StoredBytesKept + bytes) as integer{0..MostStoredBytes};
end;

// Says whether it kept the lane. Lanes that may share an address go to the host, which follows the RTL's order.
func TryKeepLane(lane: integer, address: Word, size: AccessSize, value: Word, is_swap: boolean, expected: Word)
    => boolean
begin
    let mark: integer = (UInt(address) DIVRM size) MOD (1 << 16);
    if GoesToHost(!HasRunOperation() || RacingLanesKept == MostTileStores || LaneMarks[[mark]] == OperationsKept) then
        return FALSE;
    end;
    LaneMarks[[mark]] = OperationsKept;
    let at: integer = RacingLaneWords * RacingLanesKept;
    RacingLanes[[at]] = lane[63:0];
    RacingLanes[[at + 1]] = address;
    RacingLanes[[at + 2]] = size[63:0];
    RacingLanes[[at + 3]] = value;
    RacingLanes[[at + 4]] = AsWord(is_swap);
    RacingLanes[[at + 5]] = expected;
    RacingLanesKept = (RacingLanesKept + 1) as integer{0..MostTileStores};
    return TRUE;
end;

func KeepScatteredLane(lane: integer, address: Word, size: AccessSize, value: Word)
begin
    if !TryKeepLane(lane, address, size, value, FALSE, Zeros{64}) then
        NoteScatteredLane(lane, address, size, value);
    end;
end;

func KeepSwapLane(lane: integer, address: Word, size: AccessSize, value: Word, expected: Word)
begin
    if !TryKeepLane(lane, address, size, value, TRUE, expected) then
        NoteSwapLane(lane, address, size, value, expected);
    end;
end;

// The order matters only if two lanes share an address, and then the host has taken over before the first turn.
var HostOrdersLanes: boolean;

func LaneInTurnIfRacing(turn: integer) => integer
begin
    if turn == 0 then
        HostOrdersLanes = Spilt;
    end;
    return if HostOrdersLanes then LaneInTurn(turn) else turn;
end;

// The host needs more than this count only while the outcome of a race is open, and then it runs no compiled code.
var TileBytesRead: Word;

func CountTileRead(address: Word, bytes: integer, offset: integer)
begin
    TileBytesRead = TileBytesRead + bytes;
end;

// Passes the operation and the tiles of the slot EffectSlot to the host's observer, for a Step that it is making.
func ReportBlock()
begin
    Spilt = TRUE;
    NoteOperation(OperationNames[[SlotNumber()]]);
    for n = 0 to SourcesKept - 1 do
        NoteSource(SourceTiles[[n]]);
    end;
    for n = 0 to ResultCounts[[SlotNumber()]] - 1 do
        NoteTile(ResultTiles[[SlotNumber() * MostBlockTiles + n]]);
    end;
end;
