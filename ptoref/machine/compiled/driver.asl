// The run loop of compiled code. It runs ordinary instructions and enters regions, and leaves all else to driver.py.
// decoding.py writes StepWord, which runs the instruction at the start of a word and gives its length. StepWord gives 0
// for an instruction that Python must run.

var StepLimit: integer;       // the value of Cycle at which to stop
var StepsToNextLook: integer; // the single steps that remain before the host looks for a region to compile
var Interrupted: boolean;     // the host sets it when code has changed, or the program has ended
var Declined: boolean;        // Python must run the next instruction

// The instruction that is running, or ran last. The word also holds the bytes that follow a short instruction.
var InstructionAddress: Word;
var InstructionWord: Word;
var InstructionLength: integer{0..8};
var IsCommand: boolean;

// While this is set, a read of memory is the fetch of an instruction, and not a load by the program.
var IsFetching: boolean;

// What the host wants: 0 for a plain run, 1 to write commit records, 2 to match them, and 3 to hear of a block.
var Task: integer{0..3};

// An instruction that lies wholly within this window may run without asking the host whether the program has ended.
var WindowStart: Word;
var WindowBytes: Word;

// How often each address has been stepped. Addresses may share an entry.
var Visits: array [[1 << 18]] of bits(32);

// The jumps that were taken: the source, the target, and how often. A later jump may replace an entry.
var Jumps: array [[4 << 14]] of bits(64);

// Each pair of words is a guest address, and the machine code of the region that can be entered there.
var RegionEntries: array [[2 << 16]] of bits(64);

// The host replaces these two.
func FindWindow(pc: Word) => (Word, Word)
begin
    return (pc, Zeros{64});
end;

func RunRegion(code: Word)
begin
    pass;
end;

func NoteJump()
begin
    let mixed = LowProduct(InstructionAddress XOR LSL(PC, 20), 0x9E3779B97F4A7C15[63:0]);
    let entry: integer = 4 * UInt(mixed[63:50]);
    if Jumps[[entry]] != InstructionAddress || Jumps[[entry + 1]] != PC then
        Jumps[[entry]] = InstructionAddress;
        Jumps[[entry + 1]] = PC;
        Jumps[[entry + 2]] = Zeros{64};
    end;
    Jumps[[entry + 2]] = Jumps[[entry + 2]] + 1;
end;

// Says whether a region took any step.
func TryRegion() => boolean
begin
    let entry: integer = 2 * UInt(PC[16:1]);
    if RegionEntries[[entry]] != PC || IsZero(RegionEntries[[entry + 1]]) then
        return FALSE;
    end;
    let before = Cycle;
    RunRegion(RegionEntries[[entry + 1]]);
    return Cycle != before;
end;

// The word is put together from two aligned reads, because an aligned read never crosses a page.
func FetchWord() => Word
begin
    let (aligned, shift) = (PC[63:3] :: '000', 8 * UInt(PC[2:0]));
    return LSR(ReadMemory(aligned, 8), shift) OR LSL(ReadMemory(aligned + 8, 8), 64 - shift);
end;

// Runs one instruction, unless it sets Declined. Says whether that instruction jumped.
func StepOnce() => boolean
begin
    if UInt(PC - WindowStart) >= UInt(WindowBytes) then
        (WindowStart, WindowBytes) = FindWindow(PC);
    end;
    let room = WindowBytes - (PC - WindowStart);
    InstructionAddress = PC;
    IsFetching = TRUE;
    InstructionWord = FetchWord();
    IsFetching = FALSE;
    IsCommand = FALSE;
    let length = if PC[0] == '1' then 0 else StepWord(InstructionWord, UInt(room));
    InstructionLength = length;
    Declined = length == 0;
    if Declined then
        return FALSE;
    end;
    Visits[[UInt(InstructionAddress[18:1])]] = Visits[[UInt(InstructionAddress[18:1])]] + 1;
    StepsToNextLook = StepsToNextLook - 1;
    return PC != InstructionAddress + length;
end;

func MayStep() => boolean
begin
    return Cycle < StepLimit && !Interrupted && !Declined;
end;

func RunPlainly()
begin
    var has_jumped = TRUE;
    while MayStep() do
        if has_jumped && TryRegion() then
            NoteJump();
        elsif has_jumped && StepsToNextLook <= 0 then
            return;
        else
            has_jumped = StepOnce();
            if has_jumped then
                NoteJump();
            end;
        end;
    end;
end;

func RunCompiled()
begin
    Declined = FALSE;
    case Task of
        when 0 => RunPlainly();
        when 1 => WriteCommits();
        when 2 => MatchCommits();
        when 3 => ReportBlock();
    end;
end;
