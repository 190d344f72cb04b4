// How compiled code runs four streams: it follows schedule.asl, and switches from one PE to another by itself.
// compiled_contexts.py fills the tables.

constant MostContextSpans = 4096;

// Each span is a run of bytes that a PE has to itself. Its three words are its address, its length, and the address
// of four saved copies of it.
var ContextSpans: array [[3 * MostContextSpans]] of bits(64);
var ContextSpanCount: integer{0..MostContextSpans};

// The large arrays of a PE are not copied. Compiled code finds them through this address, of which each PE has one.
var RelocatedFrame: Word;
var RelocatedFrames: array [[4]] of Word;

// The PEs whose saved copies this code has written since the host last looked.
var SavedPEs: PESet;

// The host replaces these two.
func CommitsBlockAt(pc: Word) => boolean
begin
    return FALSE;
end;

func MoveHostMemory(target: Word, source: Word, bytes: Word)
begin
    pass;
end;

func SwitchToPE(pe: PENumber)
begin
    let leaving = OwnPE;
    if pe == leaving then
        return;
    end;
    SetReservationAside();
    SavedPEs[leaving] = '1';
    RelocatedFrame = RelocatedFrames[[pe]];
    for span = 0 to ContextSpanCount - 1 do
        let (address, bytes) = (ContextSpans[[3 * span]], ContextSpans[[3 * span + 1]]);
        let copies = ContextSpans[[3 * span + 2]];
        MoveHostMemory(copies + LowProduct(bytes, leaving[63:0]), address, bytes);
        MoveHostMemory(address, copies + LowProduct(bytes, pe[63:0]), bytes);
    end;
end;

// Does the host's task on the PE that is in place. Says whether it has stopped because that PE must wait.
func RunUntilWait() => boolean
begin
    try
        RunCompiled();
    catch
        when MustWait =>
            Cycle = Cycle - 1;
            return TRUE;
    end;
    return FALSE;
end;

func RunInTurns()
begin
    let step_limit = StepLimit;
    var goes_on = TRUE;
    while goes_on && Cycle < step_limit do
        if IsZero(RunnablePEs()) || Cycle >= PESchedule.next_watch then
            Declined = TRUE;
            return;
        end;
        SwitchToPE(PESchedule.pe);
        AdvancePESchedule();
        SwitchToPE(PESchedule.pe);
        StepLimit = Min(step_limit, Min(PESchedule.slice_end, PESchedule.next_watch));
        goes_on = RunUntilWait() || (Cycle >= StepLimit && !Interrupted && !(Task == 1 && Unusual));
    end;
end;

// A fault goes to the host, which finds OnlyArriving set.
func TryToArrive()
begin
    OnlyArriving = TRUE;
    try
        let has_stepped = StepAndKeepEffects();
        assert !has_stepped;
    catch
        when MustWait => Cycle = Cycle - 1;
    end;
    OnlyArriving = FALSE;
end;

// Arriving at a meeting is no step, so a trace does not show it. FourStreams does the same in Python.
func LetOthersArrive()
begin
    let (waiting, awaited) = (OwnPE, AwaitedPEs() AND PESchedule.live);
    for pe = 0 to 3 do
        if awaited[pe] == '1' then
            SwitchToPE(pe);
            if BlockIsMeeting() && CommitsBlockAt(PC) then
                TryToArrive();
            end;
        end;
    end;
    SwitchToPE(waiting);
end;

// Each record says which PE runs next.
func MatchInOrderOfRecords()
begin
    while MayStep() && !Unusual && CommitAt < CommitsEnd && Shows(Field_pe) && UInt(CommitField(Field_pe)) <= 3 do
        let (pe, before) = (UInt(CommitField(Field_pe)[1:0]), Cycle);
        if PESchedule.live[pe] == '0' then
            return;
        end;
        SwitchToPE(pe);
        if RunUntilWait() then
            LetOthersArrive();
            if RunUntilWait() then
                return;
            end;
        end;
        if Cycle == before then
            return;
        end;
    end;
end;

func RunFourStreams()
begin
    Declined = FALSE;
    case Task of
        when 0, 1 => RunInTurns();
        when 2 => MatchInOrderOfRecords();
        otherwise => RunCompiled();
    end;
end;
