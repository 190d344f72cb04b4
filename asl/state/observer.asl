// What a trace needs to know. While Observed is set, the ASL calls these functions, which the host replaces. Those
// whose names start with Note change no state.

var Observed: boolean;

func NoteRegisterRead(selector: integer, value: Word)
begin
    pass;
end;

func NoteRegisterWrite(selector: integer, value: Word)
begin
    pass;
end;

// Accesses by scalar instructions and commands. Tile operations report tiles instead.
func NoteAccess(address: Word, size: AccessSize, value: Word, is_store: boolean)
begin
    pass;
end;

// A tile operation is about to run, on the local sources that follow.
func NoteOperation(name: string)
begin
    pass;
end;

func NoteSource(tile: Tile)
begin
    pass;
end;

// The operation has written this tile.
func NoteTile(tile: Tile)
begin
    pass;
end;

// The operation has written these bytes of memory.
func NoteTileStore(address: Word, bytes: integer)
begin
    pass;
end;

// These two report lanes that may race for an address. A scatter reports its lanes when it is done, and MGATHER_CAS
// before it starts.
func NoteScatteredLane(lane: integer, address: Word, size: AccessSize, value: Word)
begin
    pass;
end;

func NoteSwapLane(lane: integer, address: Word, size: AccessSize, value: Word, expected: Word)
begin
    pass;
end;

// With four streams: this PE has run a fence, or is leaving a meeting.
func NoteFence()
begin
    pass;
end;

func NoteMeeting(members: PESet)
begin
    pass;
end;

// Where the ISA leaves the outcome open, the host may answer as the RTL under test did.

func LaneInTurn(turn: integer) => integer
begin
    return turn;
end;

func SampleTimer(value: Word) => Word
begin
    return value;
end;

// `others` has the pending interrupts, apart from the timer's. The host cannot read those while compiled code runs.
func SampleDeadline(deadline: Word, has_passed: boolean, timer: integer, others: Word) => boolean
begin
    return has_passed;
end;

// Set while some memory is a device's, or holds the outcome of a race that the RTL has yet to show.
var Sampling: boolean;

func SampleLoad(address: Word, size: AccessSize, value: Word) => Word
begin
    return value;
end;

// A tile operation is about to read these bytes. They will be at `offset` in the destination's valid region, if that
// is taken as dense rows.
func BeforeTileRead(address: Word, bytes: integer, offset: integer)
begin
    pass;
end;

// Reports a scalar load, and gives what it read.
func ObservedLoad(address: Word, size: AccessSize, in_memory: Word) => Word
begin
    let value = if Sampling then SampleLoad(address, size, in_memory) else in_memory;
    NoteAccess(address, size, value, FALSE);
    return value;
end;
