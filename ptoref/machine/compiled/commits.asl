// Commit records in binary. Compiled code writes one for each step, or holds each step against one.
//
// commits.py gives the layout, as the constants Field_<name>, CommitWords and CommitsCapacity. The fields of a record
// are followed by its listed writes, of two words each, and its listed accesses, of four.
//
// Nothing here runs an instruction, so the C interface builds on it too.

// The effects of a step

// How many reads, writes or accesses an instruction has. The host takes over from an instruction that has more.
type EffectCount of integer{0..MostEffects};

// Each of the latest instructions has a slot for its effects, because a report shows what led to a difference.
constant EffectSlotWords = 16 * MostEffects;

// A slot starts with the pc, the instruction word, the next pc, the flags, the three counts, and the traits.
constant FirstRead = 8;                             // the selector and the value
constant FirstWrite = FirstRead + 2 * MostEffects;    // likewise
constant FirstAccess = FirstWrite + 2 * MostEffects;  // whether it stores, the address, the size and the value

var Effects: array [[EffectSlots * EffectSlotWords]] of bits(64);
var EffectSlot: integer{0..(EffectSlots - 1) * EffectSlotWords};
var ReadsKept, WritesKept, AccessesKept: EffectCount;

// The decoder sets these for a BSTART, and for FENTRY, FEXIT or an FRET.
var IsHeader, IsFrame: boolean;

// Set once the host has taken over the effects of the running instruction.
var Spilt: boolean;

func AsWord(condition: boolean) => Word
begin
    return if condition then 1[63:0] else Zeros{64};
end;

// What else the matcher needs to know of the step that has just run.
func Traits(flags_before: bits(5)) => Word
begin
    let roles = AsWord(IsHeader)[0] :: AsWord(IsFrame)[0] :: AsWord(IsCommand)[0];
    return ZeroExtend{64}(flags_before :: roles :: InstructionLength[3:0]);
end;

func KeptWrite(n: integer{0..MostEffects - 1}) => (Word, Word)
begin
    let at = EffectSlot + FirstWrite + 2 * n;
    return (Effects[[at]], Effects[[at + 1]]);
end;

type KeptAccess of record { is_store: Word, address: Word, size: Word, value: Word };

// The value is cut to the size of the access.
func AccessKept(n: integer{0..MostEffects - 1}) => KeptAccess
begin
    let at = EffectSlot + FirstAccess + 4 * n;
    let size = Effects[[at + 2]];
    return KeptAccess {
        is_store = Effects[[at]], address = Effects[[at + 1]], size = size, value = LowBytes(Effects[[at + 3]], size)
    };
end;

func LowBytes(value: Word, bytes: Word) => Word
begin
    return value AND NOT LSL(Ones{64}, 8 * UInt(bytes[3:0]));
end;

// Whether the n effects that start at `first` include this selector with this value.
func WasUsed(first: integer{FirstRead, FirstWrite}, count: EffectCount, selector: Word, value: Word) => boolean
begin
    for n = 0 to count - 1 do
        let at = EffectSlot + first + 2 * n;
        if Effects[[at]] == selector && Effects[[at + 1]] == value then
            return TRUE;
        end;
    end;
    return FALSE;
end;

func WasValueRead(value: Word) => boolean
begin
    for n = 0 to ReadsKept - 1 do
        if Effects[[EffectSlot + FirstRead + 2 * n + 1]] == value then
            return TRUE;
        end;
    end;
    return FALSE;
end;

// Records

var Commits: array [[CommitsCapacity]] of bits(64);
var CommitAt, CommitsEnd: integer{0..CommitsCapacity};

func CommitField(field: integer{0..CommitWords - 1}) => Word
begin
    return Commits[[CommitAt + field]];
end;

func SetCommitField(field: integer{0..CommitWords - 1}, value: Word)
begin
    Commits[[CommitAt + field]] = value;
end;

func Shows(field: integer{0..CommitWords - 1}) => boolean
begin
    return CommitField(Field_shown)[field] == '1';
end;

func PassCommit()
begin
    let listed = 2 * UInt(CommitField(Field_writes)[5:0]) + 4 * UInt(CommitField(Field_accesses)[5:0]);
    CommitAt = (CommitAt + CommitWords + listed) as integer{0..CommitsCapacity};
end;

func IsRegister(selector: Word) => boolean
begin
    return UInt(selector) IN {1..23};
end;

// Whether a write to this destination has any effect.
func IsUndiscarded(selector: Word) => boolean
begin
    return IsRegister(selector) || UInt(selector) IN {PushT, PushU};
end;

// The write that the flat fields show, with selector 0 if there is none; and how many writes are not discarded.
func FlatWrite() => (Word, Word, EffectCount)
begin
    var (flat, flat_value, undiscarded): (Word, Word, EffectCount) = (Zeros{64}, Zeros{64}, 0);
    for n = WritesKept - 1 downto 0 do
        let (selector, value) = KeptWrite(n);
        undiscarded = (undiscarded + (if IsUndiscarded(selector) then 1 else 0)) as EffectCount;
        if IsRegister(selector) then
            (flat, flat_value) = (selector, value);
        end;
    end;
    return (flat, flat_value, undiscarded);
end;

// The access that the flat fields show: the first store, or else the first load. There must be one.
func FlatAccess() => KeptAccess
begin
    for n = 0 to AccessesKept - 1 do
        if !IsZero(AccessKept(n).is_store) then
            return AccessKept(n);
        end;
    end;
    return AccessKept(0);
end;

// Writing

func WriteWrites()
begin
    let (flat, flat_value, undiscarded) = FlatWrite();
    SetCommitField(Field_wb_valid, AsWord(!IsZero(flat)));
    SetCommitField(Field_wb_rd, flat);
    SetCommitField(Field_wb_data, flat_value);
    let is_listed = undiscarded > UInt(AsWord(!IsZero(flat)));
    SetCommitField(Field_writes, if is_listed then undiscarded[63:0] else Zeros{64});
    var at: integer = CommitAt + CommitWords;
    for n = 0 to (if is_listed then WritesKept else 0) - 1 do
        let (selector, value) = KeptWrite(n);
        if IsUndiscarded(selector) then
            Commits[[at]] = selector;
            Commits[[at + 1]] = value;
            at = at + 2;
        end;
    end;
end;

func WriteAccesses()
begin
    var flat: KeptAccess;
    if AccessesKept > 0 then
        flat = FlatAccess();
    end;
    SetCommitField(Field_mem_valid, AsWord(AccessesKept > 0));
    SetCommitField(Field_mem_is_store, flat.is_store);
    SetCommitField(Field_mem_addr, flat.address);
    SetCommitField(Field_mem_size, flat.size);
    SetCommitField(Field_mem_wdata, if IsZero(flat.is_store) then Zeros{64} else flat.value);
    SetCommitField(Field_mem_rdata, if IsZero(flat.is_store) then flat.value else Zeros{64});
    let listed = if AccessesKept > 1 then AccessesKept else 0;
    SetCommitField(Field_accesses, listed[63:0]);
    for n = 0 to listed - 1 do
        let (at, access) = (CommitAt + CommitWords + 2 * UInt(CommitField(Field_writes)[5:0]) + 4 * n, AccessKept(n));
        Commits[[at]] = access.is_store;
        Commits[[at + 1]] = access.address;
        Commits[[at + 2]] = access.size;
        Commits[[at + 3]] = access.value;
    end;
end;

func WriteCommit()
begin
    SetCommitField(Field_pc, InstructionAddress);
    SetCommitField(Field_insn, LowBytes(InstructionWord, InstructionLength[63:0]));
    SetCommitField(Field_len, InstructionLength[63:0]);
    SetCommitField(Field_next_pc, PC);
    SetCommitField(Field_flags, ZeroExtend{64}(Flags));
    WriteWrites();
    WriteAccesses();
end;

// Matching. These functions can only agree: whenever they are unsure they give FALSE, and the host then decides.

// The kinds of effect that the records may leave out, as a mask of the constants Gap_<name>.
var AllowedGaps: Word;

// What the record in hand has left out, and how many writes, accesses and sources it has shown.
var Gaps: Word;
var WritesShown, AccessesShown, SourcesShown: EffectCount;

// The totals over all the records that have matched, under the constants Gap_<name> and Counter_<name>.
var Counts: array [[CounterKinds]] of bits(64);

func AddToCount(counter: integer{0..CounterKinds - 1}, amount: integer)
begin
    Counts[[counter]] = Counts[[counter]] + amount;
end;

func Lacks(gap: integer{0..GapKinds - 1})
begin
    Gaps[gap] = '1';
end;

// Whether an effect that this record lacks is surely missing. A command may show it in a further row, and the effects
// of a frame command have waivers of their own.
func MayLackEffect() => boolean
begin
    return !IsCommand || (!IsZero(CommitField(Field_is_whole)) && !IsFrame);
end;

func ListedWritesMatch() => boolean
begin
    var at: integer = CommitAt + CommitWords;
    for n = 0 to WritesKept - 1 do
        let (selector, value) = KeptWrite(n);
        if IsUndiscarded(selector) then
            if Commits[[at]] != selector || Commits[[at + 1]] != value then
                return FALSE;
            end;
            at = at + 2;
        end;
    end;
    return TRUE;
end;

func WritesMatch() => boolean
begin
    var (flat, flat_value, undiscarded) = FlatWrite();
    WritesShown = undiscarded;
    if !IsZero(CommitField(Field_writes)) then
        if UInt(CommitField(Field_writes)) != undiscarded || !ListedWritesMatch() then
            return FALSE;
        end;
    elsif undiscarded > 1 then
        return FALSE;
    elsif undiscarded == 1 then
        for n = 0 to WritesKept - 1 do
            if IsUndiscarded(KeptWrite(n).item0) then
                (flat, flat_value) = KeptWrite(n);
            end;
        end;
        if IsZero(CommitField(Field_wb_valid)) then
            if IsZero(CommitField(Field_is_bare_slot)) then
                Lacks(if IsRegister(flat) then Gap_registers else Gap_queues);
            else
                Lacks(if IsRegister(flat) then Gap_slot_registers else Gap_slot_queues);
            end;
            WritesShown = 0;
            return MayLackEffect();
        end;
    end;
    return CommitField(Field_wb_valid) == AsWord(!IsZero(flat)) &&
           (IsZero(flat) || (Shows(Field_wb_rd) && CommitField(Field_wb_rd) == flat &&
                             Shows(Field_wb_data) && CommitField(Field_wb_data) == flat_value));
end;

func ListedAccessesMatch() => boolean
begin
    for n = 0 to AccessesKept - 1 do
        let (at, access) = (CommitAt + CommitWords + 2 * UInt(CommitField(Field_writes)[5:0]) + 4 * n, AccessKept(n));
        if Commits[[at]] != access.is_store || Commits[[at + 1]] != access.address ||
           Commits[[at + 2]] != access.size || Commits[[at + 3]] != access.value then
            return FALSE;
        end;
    end;
    return TRUE;
end;

// A simulator may show a narrow value with its sign, or as the whole register that was stored.
func DataMatches(access: KeptAccess, data: Word) => boolean
begin
    let spare_bits = 64 - 8 * UInt(access.size[3:0]);
    return data == access.value || data == ASR(LSL(access.value, spare_bits), spare_bits) ||
           (!IsZero(access.is_store) && LowBytes(data, access.size) == access.value && WasValueRead(data));
end;

func AccessesMatch() => boolean
begin
    AccessesShown = AccessesKept;
    let listed = UInt(CommitField(Field_accesses));
    if listed > 0 then
        if listed != AccessesKept || !Shows(Field_mem_is_store) || !ListedAccessesMatch() then
            return FALSE;
        end;
    elsif AccessesKept != 1 then
        return AccessesKept == 0 && IsZero(CommitField(Field_mem_valid));
    elsif IsZero(CommitField(Field_mem_valid)) then
        Lacks(Gap_memory);
        AccessesShown = 0;
        return MayLackEffect();
    end;

    let flat = FlatAccess();
    let data = if IsZero(flat.is_store) then Field_mem_rdata else Field_mem_wdata;
    if !Shows(Field_mem_is_store) then
        Lacks(Gap_direction);
    elsif CommitField(Field_mem_is_store) != flat.is_store ||
          (Shows(Field_mem_is_load) && CommitField(Field_mem_is_load) != AsWord(IsZero(flat.is_store))) then
        return FALSE;
    end;
    return UInt(CommitField(Field_mem_valid)) == 1 && Shows(Field_mem_addr) && Shows(data) &&
           CommitField(Field_mem_addr) == flat.address && CommitField(Field_mem_size) == flat.size &&
           DataMatches(flat, CommitField(data));
end;

// Whether the record has an entry for a tile or for a store. block_commits.asl matches those.
func ShowsBlock() => boolean
begin
    return !IsZero((CommitField(Field_tiles) OR CommitField(Field_stores))[31:0]);
end;

func IsWholeWithoutEffects() => boolean
begin
    let shown = CommitField(Field_wb_valid) OR CommitField(Field_writes) OR
                CommitField(Field_mem_valid) OR CommitField(Field_accesses) OR
                CommitField(Field_src0_valid) OR CommitField(Field_src1_valid) OR CommitField(Field_dst_valid);
    return IsZero(shown) && !ShowsBlock() && !IsZero(CommitField(Field_is_whole));
end;

// Whether the record shows nothing of a frame command but that it ran. If so, this notes what the record lacks.
func IsBareFrame() => boolean
begin
    if !IsFrame || !IsWholeWithoutEffects() then
        return FALSE;
    end;
    for n = 0 to WritesKept - 1 do
        if !IsRegister(KeptWrite(n).item0) then
            return FALSE;
        end;
    end;
    if WritesKept > 0 then
        Lacks(if IsZero(CommitField(Field_is_bare_slot)) then Gap_frame_writes else Gap_slot_frame_writes);
    end;
    if AccessesKept > 0 then
        Lacks(Gap_frame_accesses);
    end;
    (WritesShown, AccessesShown) = (0, 0);
    return TRUE;
end;

// `valid` is followed by the operand's register and its data.
func OperandMatches(valid: integer{0..CommitWords - 3}, first: integer{FirstRead, FirstWrite}, count: EffectCount)
    => boolean
begin
    return IsZero(CommitField(valid)) ||
           (UInt(CommitField(valid)) == 1 && Shows(valid + 1) && Shows(valid + 2) &&
            WasUsed(first, count, CommitField(valid + 1), CommitField(valid + 2)));
end;

func CommitMatches(flags_before: bits(5)) => boolean
begin
    Gaps = Zeros{64};
    if !Shows(Field_insn) then
        Lacks(Gap_insn);
    elsif LowBytes(CommitField(Field_insn) XOR InstructionWord, InstructionLength[63:0]) != Zeros{64} then
        return FALSE;
    end;
    if !Shows(Field_next_pc) then
        Lacks(Gap_next_pc);
    elsif CommitField(Field_next_pc) != PC then
        return FALSE;
    end;
    SourcesShown = UInt(CommitField(Field_src0_valid)[0]) + UInt(CommitField(Field_src1_valid)[0]);
    return !Spilt && PC != InstructionAddress &&
           (!Shows(Field_len) || UInt(CommitField(Field_len)) == InstructionLength) &&
           UInt(Flags) == (if Shows(Field_flags) then UInt(CommitField(Field_flags)) else UInt(flags_before)) &&
           (IsBareFrame() || (WritesMatch() && AccessesMatch())) &&
           OperandMatches(Field_src0_valid, FirstRead, ReadsKept) &&
           OperandMatches(Field_src1_valid, FirstRead, ReadsKept) &&
           OperandMatches(Field_dst_valid, FirstWrite, WritesKept) &&
           IsZero(Gaps AND NOT AllowedGaps);
end;

func CountMatch()
begin
    var uncounted = Gaps;
    while !IsZero(uncounted) do
        let gap = LowestSetBit(uncounted) as integer{0..GapKinds - 1};
        uncounted = uncounted AND (uncounted - 1);
        let effects = if gap IN {Gap_frame_writes, Gap_slot_frame_writes} then WritesKept
                      else if gap == Gap_frame_accesses then AccessesKept else 1;
        AddToCount(gap, effects);
    end;
    AddToCount(Counter_writes, WritesShown);
    AddToCount(Counter_accesses, AccessesShown);
    AddToCount(Counter_sources, SourcesShown);
end;

// Whether the record is a second row for the header that has just matched, as a port without next pcs may give.
func IsRepeat() => boolean
begin
    return CommitField(Field_pc) == InstructionAddress && IsHeader && IsWholeWithoutEffects() &&
           !Shows(Field_next_pc) && AllowedGaps[Gap_next_pc] == '1' &&
           (!Shows(Field_insn) || CommitField(Field_insn) == LowBytes(InstructionWord, InstructionLength[63:0])) &&
           (!Shows(Field_flags) || UInt(CommitField(Field_flags)) == UInt(Flags));
end;

// A record that stays at its pc may be one of several for an instruction.
func IsOfNextStep() => boolean
begin
    return CommitField(Field_pc) == PC && !(Shows(Field_next_pc) && CommitField(Field_next_pc) == PC);
end;
