// How compiled code hears of an instruction's effects: it calls these in place of the notes of observer.asl.
// recorder.py makes a Step of what they have kept, and starts the two loops at the end.

// Loads within these bytes may be a device's.
var FirstSampled, SampledBytes: Word;

// The host replaces this.
func Spill()
begin
    pass;
end;

func IsForHost(kept: EffectCount) => boolean
begin
    if kept == MostEffects && !Spilt then
        Spill();
    end;
    return Spilt;
end;

func KeepRegisterRead(selector: integer, value: Word)
begin
    if IsForHost(ReadsKept) then
        NoteRegisterRead(selector, value);
        return;
    end;
    let at = EffectSlot + FirstRead + 2 * ReadsKept;
    Effects[[at]] = selector[63:0];
    Effects[[at + 1]] = value;
    ReadsKept = (ReadsKept + 1) as EffectCount;
end;

func KeepRegisterWrite(selector: integer, value: Word)
begin
    if IsForHost(WritesKept) then
        NoteRegisterWrite(selector, value);
        return;
    end;
    let at = EffectSlot + FirstWrite + 2 * WritesKept;
    Effects[[at]] = selector[63:0];
    Effects[[at + 1]] = value;
    WritesKept = (WritesKept + 1) as EffectCount;
end;

func KeepAccess(address: Word, size: AccessSize, value: Word, is_store: boolean)
begin
    if IsForHost(AccessesKept) then
        NoteAccess(address, size, value, is_store);
        return;
    end;
    let at = EffectSlot + FirstAccess + 4 * AccessesKept;
    Effects[[at]] = AsWord(is_store);
    Effects[[at + 1]] = address;
    Effects[[at + 2]] = size[63:0];
    Effects[[at + 3]] = value;
    AccessesKept = (AccessesKept + 1) as EffectCount;
end;

func SampleIfVolatile(address: Word, size: AccessSize, value: Word) => Word
begin
    let overlaps = UInt((address + (size - 1)) - FirstSampled) < UInt(SampledBytes) + (size - 1);
    return if overlaps then SampleLoad(address, size, value) else value;
end;

// Says whether it took a step. Tiles are the host's to report, so it leaves it their blocks.
func StepAndKeepEffects() => boolean
begin
    if IsTileBlock() then
        Declined = TRUE;
        return FALSE;
    end;
    EffectSlot = EffectSlotWords * (((Cycle + 1) MOD EffectSlots) as integer{0..EffectSlots - 1});
    (ReadsKept, WritesKept, AccessesKept, IsHeader, IsFrame) = (0, 0, 0, FALSE, FALSE);
    let flags_before = Flags;
    - = StepOnce();
    if Declined then
        return FALSE;
    end;
    Effects[[EffectSlot]] = InstructionAddress;
    Effects[[EffectSlot + 1]] = InstructionWord;
    Effects[[EffectSlot + 2]] = PC;
    Effects[[EffectSlot + 3]] = ZeroExtend{64}(Flags);
    Effects[[EffectSlot + 4]] = ReadsKept[63:0];
    Effects[[EffectSlot + 5]] = WritesKept[63:0];
    Effects[[EffectSlot + 6]] = AccessesKept[63:0];
    Effects[[EffectSlot + 7]] = Traits(flags_before);
    return TRUE;
end;

// Set when the last step has no record here, or does not plainly match it. The host decides.
var Unusual: boolean;

// Whether WriteCommits gives each step's slot, without its empty parts, in place of its record.
var WritesSlots: boolean;

func AppendWords(first: integer{0, FirstRead, FirstWrite, FirstAccess}, words: integer{0..4 * MostEffects})
begin
    for n = 0 to words - 1 do
        Commits[[CommitAt + n]] = Effects[[EffectSlot + first + n]];
    end;
    CommitAt = (CommitAt + words) as integer{0..CommitsCapacity};
end;

func WriteCommits()
begin
    while MayStep() && CommitAt + EffectSlotWords <= CommitsEnd && StepAndKeepEffects() do
        if Spilt then
            Unusual = TRUE;
            return;
        elsif WritesSlots then
            AppendWords(0, FirstRead);
            AppendWords(FirstRead, 2 * ReadsKept);
            AppendWords(FirstWrite, 2 * WritesKept);
            AppendWords(FirstAccess, 4 * AccessesKept);
        else
            WriteCommit();
            PassCommit();
        end;
    end;
end;

// Whether the last step that matched had a second record.
var HasRepeated: boolean;

func MatchCommits()
begin
    while MayStep() && CommitAt < CommitsEnd && IsOfNextStep() do
        let flags_before = Flags;
        if !StepAndKeepEffects() then
            return;
        elsif !CommitMatches(flags_before) then
            Unusual = TRUE;
            return;
        end;
        CountMatch();
        PassCommit();
        HasRepeated = CommitAt < CommitsEnd && IsRepeat();
        if HasRepeated then
            Counts[[GapKinds + 3]] = Counts[[GapKinds + 3]] + 1;
            PassCommit();
        end;
    end;
end;
