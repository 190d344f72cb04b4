// How compiled code keeps the effects of an instruction. Each function Keep<X> is called in place of a note of
// observer.asl. recorder.py starts the two loops at the end of this file, and makes a Step of what has been kept.

// Loads within these bytes may be a device's.
var FirstSampled, SampledBytes: Word;

// The host replaces this. It makes a Step of the effects that have been kept, and sets Spilt.
func Spill()
begin
    pass;
end;

// Once one effect of an instruction cannot be kept, that effect and all later ones go to the host.
func GoesToHost(cannot_keep: boolean) => boolean
begin
    if cannot_keep && !Spilt then
        Spill();
    end;
    return Spilt;
end;

func KeepRegisterRead(selector: integer, value: Word)
begin
    if GoesToHost(ReadsKept == MostEffects) then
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
    if GoesToHost(WritesKept == MostEffects) then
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
    if GoesToHost(AccessesKept == MostEffects) then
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

// The PE that took the step of each slot.
var PEOfSlot: array [[EffectSlots]] of bits(64);

// Fences and meetings matter only to the search for races and deadlocks, which runs in Python.
func IgnoreFence()
begin
    pass;
end;

func IgnoreMeeting(members: PESet)
begin
    pass;
end;

// Says whether it took a step.
func StepAndKeepEffects() => boolean
begin
    EffectSlot = EffectSlotWords * (((Cycle + 1) MOD EffectSlots) as integer{0..EffectSlots - 1});
    (ReadsKept, WritesKept, AccessesKept, IsHeader, IsFrame) = (0, 0, 0, FALSE, FALSE);
    HasOperation[[SlotNumber()]] = AsWord(FALSE);
    TileBytesRead = Zeros{64};
    PEOfSlot[[SlotNumber()]] = RunningPE()[63:0];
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

// What WriteCommits gives for each step: its record, its slot without the empty parts, or its costs.
// A slot has no tiles, so a run for slots stops at a tile block.
type StepOutputKind of enumeration { RecordOutput, SlotOutput, CostsOutput };

var StepOutput: StepOutputKind;

var CommitsAreFull: boolean;

func AppendWords(first: integer{0, FirstRead, FirstWrite, FirstAccess}, words: integer{0..4 * MostEffects})
begin
    for n = 0 to words - 1 do
        Commits[[CommitAt + n]] = Effects[[EffectSlot + first + n]];
    end;
    CommitAt = (CommitAt + words) as integer{0..CommitsCapacity};
end;

// Says whether it could.
func WriteStepOutput() => boolean
begin
    case StepOutput of
        when RecordOutput =>
            if !WriteBlock() then
                return FALSE;
            end;
            WriteCommit();
            SetCommitField(Field_pe, RunningPE()[63:0]);
            PassCommit();
        when SlotOutput =>
            AppendWords(0, FirstRead);
            AppendWords(FirstRead, 2 * ReadsKept);
            AppendWords(FirstWrite, 2 * WritesKept);
            AppendWords(FirstAccess, 4 * AccessesKept);
        when CostsOutput =>
            return WriteCosts();
    end;
    return TRUE;
end;

func WriteCommits()
begin
    if CommitAt == 0 then  // With four streams, each turn goes on where the last has stopped.
        (EntryAt, DataAt) = (0, 0);
    end;
    while MayStep() && !(StepOutput == SlotOutput && IsTileBlock()) do
        if CommitAt + EffectSlotWords > CommitsEnd || !HasRoomForBlock() then
            CommitsAreFull = TRUE;
            return;
        elsif !StepAndKeepEffects() then
            return;
        elsif Spilt || !WriteStepOutput() then
            Unusual = TRUE;
            return;
        end;
    end;
end;

// Where the record of the last step that matched starts, and whether that step had a second record.
var MatchedAt: integer{0..CommitsCapacity};
var HasRepeated: boolean;

// For each PE, its flags after its last step that has matched.
var MatchedFlags: array [[4]] of bits(64);

func IsOfRunningPE() => boolean
begin
    return if Shows(Field_pe) then UInt(CommitField(Field_pe)) == RunningPE() else StreamCount == 1;
end;

// The results of a block with a tag may come late, which only the host can follow.
func MatchCommits()
begin
    while MayStep() && CommitAt < CommitsEnd && IsOfRunningPE() && IsOfNextStep() &&
          !(Shows(Field_block_tag) && IsTileBlock()) do
        let flags_before = Flags;
        if !StepAndKeepEffects() then
            return;
        elsif !CommitMatches(flags_before) || !MatchAndCountBlock() then
            Unusual = TRUE;
            return;
        end;
        CountMatch();
        MatchedAt = CommitAt;
        PassCommit();
        MatchedFlags[[RunningPE()]] = ZeroExtend{64}(Flags);
        HasRepeated = CommitAt < CommitsEnd && IsOfRunningPE() && IsRepeat();
        if HasRepeated then
            AddToCount(Counter_repeats, 1);
            PassCommit();
        end;
    end;
end;
