// How compiled code runs four streams: it follows schedule.asl, and switches from one PE to another by itself.
// contexts.py fills the table of spans.

constant MostContextSpans = 4096;

// Each span is a run of bytes that a PE has to itself. Its three words are its address, its length, and the address
// of four saved copies of it.
var ContextSpans: array [[3 * MostContextSpans]] of bits(64);
var ContextSpanCount: integer{0..MostContextSpans};

// The PEs whose saved copies this code has written since the host last looked.
var SavedPEs: PESet;

// The host replaces this.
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
    SavedPEs[leaving] = '1';
    for span = 0 to ContextSpanCount - 1 do
        let (address, bytes) = (ContextSpans[[3 * span]], ContextSpans[[3 * span + 1]]);
        let copies = ContextSpans[[3 * span + 2]];
        MoveHostMemory(copies + LowProduct(bytes, leaving[63:0]), address, bytes);
        MoveHostMemory(address, copies + LowProduct(bytes, pe[63:0]), bytes);
    end;
end;

// Runs one slice, or as much of it as the PE can before it must wait. Says whether the host need not be asked.
func RunSlice(step_limit: integer) => boolean
begin
    StepLimit = Min(step_limit, PESchedule.slice_end);
    try
        RunCompiled();
    catch
        when MustWait =>
            Cycle = Cycle - 1;
            return TRUE;
    end;
    return Cycle >= StepLimit && !Interrupted;
end;

func RunTurns()
begin
    let step_limit = StepLimit;
    var goes_on = TRUE;
    while goes_on && Cycle < step_limit do
        if IsZero(RunnablePEs()) then
            Declined = TRUE;
            return;
        end;
        SwitchToPE(PESchedule.pe);
        AdvancePESchedule();
        SwitchToPE(PESchedule.pe);
        goes_on = RunSlice(step_limit);
    end;
end;
