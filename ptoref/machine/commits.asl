// Commit records in binary. Compiled code writes one for each step, or holds each step against one.
//
// commits.py gives the layout, as the constants Field_<name>, CommitWords and CommitsCapacity. The fields of a record
// are followed by its listed writes, of two words each, and its listed accesses, of four.

var Commits: array [[CommitsCapacity]] of bits(64);
var CommitAt, CommitsEnd: integer{0..CommitsCapacity};

// Set when the last step has no record here, or does not plainly match it. The host decides.
var Unusual: boolean;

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

// A write to any other destination is discarded.
func IsKept(selector: Word) => boolean
begin
    return IsRegister(selector) || UInt(selector) IN {PushT, PushU};
end;

// The write that the flat fields show, with selector 0 if there is none; and how many writes are kept.
func FlatWrite() => (Word, Word, integer)
begin
    var (flat, flat_value, kept): (Word, Word, integer) = (Zeros{64}, Zeros{64}, 0);
    for n = WritesKept - 1 downto 0 do
        let (selector, value) = KeptWrite(n);
        kept = kept + (if IsKept(selector) then 1 else 0);
        if IsRegister(selector) then
            (flat, flat_value) = (selector, value);
        end;
    end;
    return (flat, flat_value, kept);
end;

// The first store, or else the first load. There must be one.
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
    let (flat, flat_value, kept) = FlatWrite();
    SetCommitField(Field_wb_valid, AsWord(!IsZero(flat)));
    SetCommitField(Field_wb_rd, flat);
    SetCommitField(Field_wb_data, flat_value);
    let is_listed = kept > UInt(AsWord(!IsZero(flat)));
    SetCommitField(Field_writes, if is_listed then kept[63:0] else Zeros{64});
    var at: integer = CommitAt + CommitWords;
    for n = 0 to (if is_listed then WritesKept else 0) - 1 do
        let (selector, value) = KeptWrite(n);
        if IsKept(selector) then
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

func WriteCommits()
begin
    while MayStep() && CommitAt + LongestCommit <= CommitsCapacity && StepAndKeepEffects() do
        if Spilt then
            Unusual = TRUE;
            return;
        end;
        SetCommitField(Field_pc, InstructionAddress);
        SetCommitField(Field_insn, LowBytes(InstructionWord, InstructionLength[63:0]));
        SetCommitField(Field_len, InstructionLength[63:0]);
        SetCommitField(Field_next_pc, PC);
        SetCommitField(Field_flags, ZeroExtend{64}(Flags));
        WriteWrites();
        WriteAccesses();
        PassCommit();
    end;
end;

// Matching. It can only agree: whatever it is unsure of is Unusual.

// The kinds of effect that the records may leave out, as a mask of the constants Gap_<name>.
var AllowedGaps: Word;

// What the record in hand has left out, and how many writes, accesses and sources it has shown.
var Gaps: Word;
var WritesShown, AccessesShown, SourcesShown: integer;

// The same, over all the records that have matched. The gaps come first.
var Counts: array [[GapKinds + 3]] of bits(64);

func Lacks(gap: integer{0..GapKinds - 1})
begin
    Gaps[gap] = '1';
end;

func ListedWritesMatch() => boolean
begin
    var at: integer = CommitAt + CommitWords;
    for n = 0 to WritesKept - 1 do
        let (selector, value) = KeptWrite(n);
        if IsKept(selector) then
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
    var (flat, flat_value, kept) = FlatWrite();
    WritesShown = kept;
    if !IsZero(CommitField(Field_writes)) then
        if UInt(CommitField(Field_writes)) != kept || !ListedWritesMatch() then
            return FALSE;
        end;
    elsif WritesKept > 1 then
        return FALSE;
    elsif kept == 1 then
        (flat, flat_value) = KeptWrite(0);
        if IsZero(CommitField(Field_wb_valid)) then
            Lacks(if IsRegister(flat) then Gap_registers else Gap_queues);
            WritesShown = 0;
            return !IsCommand;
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
        return !IsCommand;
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
           WritesMatch() && AccessesMatch() &&
           OperandMatches(Field_src0_valid, FirstRead, ReadsKept) &&
           OperandMatches(Field_src1_valid, FirstRead, ReadsKept) &&
           OperandMatches(Field_dst_valid, FirstWrite, WritesKept) &&
           IsZero(Gaps AND NOT AllowedGaps);
end;

func CountMatch()
begin
    for gap = 0 to (if IsZero(Gaps) then 0 else GapKinds) - 1 do
        Counts[[gap]] = Counts[[gap]] + UInt(Gaps[gap]);
    end;
    Counts[[GapKinds]] = Counts[[GapKinds]] + WritesShown;
    Counts[[GapKinds + 1]] = Counts[[GapKinds + 1]] + AccessesShown;
    Counts[[GapKinds + 2]] = Counts[[GapKinds + 2]] + SourcesShown;
end;

// A record that stays at its pc may be one of several for an instruction.
func IsOfNextStep() => boolean
begin
    return CommitField(Field_pc) == PC && !(Shows(Field_next_pc) && CommitField(Field_next_pc) == PC);
end;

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
    end;
end;
