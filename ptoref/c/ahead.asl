// Answers one call of the bench from the forecast effects of its instruction, in the simulator's process.
// It builds on commits.asl. Whatever it is unsure of, it leaves to the model.
//
// wire.py gives the words of the shim's cursor as Cursor_<name>, and those of a ptoref_commit as Bench_<name>.

type Word of bits(64);

// What the machine has, after a step, for commits.asl to read.
var PC, InstructionAddress, InstructionWord: Word;
var InstructionLength: integer{0..8};
var Flags: bits(5);
var IsCommand: boolean;

// The host replaces these two. They reach the process's own memory.
func Peek(address: Word, size: integer{8}) => Word
begin
    return Zeros{64};
end;

func Poke(address: Word, size: integer{8}, value: Word)
begin
    pass;
end;

func Get(words: Word, n: integer{0..1023}) => Word
begin
    return Peek(words + 8 * n, 8);
end;

func Put(words: Word, n: integer{0..1023}, value: Word)
begin
    Poke(words + 8 * n, 8, value);
end;

// Few lists are longer, and to copy a fixed number of words is quicker than to copy fewer.
constant UsualListWords = 4;

// Each of these three gives the address after the words.
func ReadEffects(from: Word, first: integer{FirstRead, FirstWrite, FirstAccess}, words: integer{0..4 * MostEffects})
    => Word
begin
    for n = 0 to UsualListWords - 1 do
        Effects[[first + n]] = Get(from, n);
    end;
    for n = UsualListWords to words - 1 do
        Effects[[first + n]] = Get(from, n);
    end;
    return from + 8 * words;
end;

func CopyOut(to_address: Word, first: integer{0..LongestCommit}, words: integer{0..LongestCommit}) => Word
begin
    for n = 0 to words - 1 do
        Put(to_address, n, Commits[[first + n]]);
    end;
    return to_address + 8 * words;
end;

func ReadSlot(slot: Word) => Word
begin
    (InstructionAddress, InstructionWord, PC, Flags) = (Get(slot, 0), Get(slot, 1), Get(slot, 2), Get(slot, 3)[4:0]);
    ReadsKept = UInt(Get(slot, 4)) as EffectCount;
    WritesKept = UInt(Get(slot, 5)) as EffectCount;
    AccessesKept = UInt(Get(slot, 6)) as EffectCount;
    let traits = Get(slot, 7);
    InstructionLength = UInt(traits[3:0]) as integer{0..8};
    (IsCommand, IsFrame, IsHeader) = (traits[4] == '1', traits[5] == '1', traits[6] == '1');
    let writes = ReadEffects(slot + 8 * FirstRead, FirstRead, 2 * ReadsKept);
    return ReadEffects(ReadEffects(writes, FirstWrite, 2 * WritesKept), FirstAccess, 4 * AccessesKept);
end;

func ListedWords() => (integer{0..2 * MostEffects}, integer{0..4 * MostEffects})
begin
    return (2 * (UInt(CommitField(Field_writes)) as EffectCount),
            4 * (UInt(CommitField(Field_accesses)) as EffectCount));
end;

// Says whether the record holds all of the bench's. It reads no list that is longer than the right one.
func ReadCommit(commit: Word, absent_if_zero: Word) => boolean
begin
    let (writes, accesses) = (Get(commit, Bench_write_count), Get(commit, Bench_access_count));
    let (write_list, access_list) = (Get(commit, Bench_writes), Get(commit, Bench_accesses));
    let beyond = Get(commit, Bench_trap_valid) OR Get(commit, Bench_interrupt_valid) OR
                 Get(commit, Bench_interrupts_raised) OR Get(commit, Bench_tile_count) OR
                 Get(commit, Bench_store_count) OR Get(commit, Bench_pe) OR LSR(Get(commit, Bench_block_tag_valid), 1);
    if !IsZero(beyond) || UInt(writes) > WritesKept || UInt(accesses) > AccessesKept ||
       (!IsZero(writes) && IsZero(write_list)) || (!IsZero(accesses) && IsZero(access_list)) then
        return FALSE;
    end;
    var shown = (2^SharedFields - 1)[63:0] AND NOT absent_if_zero;
    for field = 0 to SharedFields - 1 do
        let value = Get(commit, field);
        SetCommitField(field, value);
        shown = shown OR LSL(AsWord(!IsZero(value)), field);
    end;
    SetCommitField(Field_shown, shown);
    SetCommitField(Field_writes, writes);
    SetCommitField(Field_accesses, accesses);
    let shows_write = !IsZero(CommitField(Field_wb_valid) OR writes);
    SetCommitField(Field_is_bare_slot, AsWord(!IsZero(Get(commit, Bench_slot)) && !shows_write));
    let (write_words, access_words) = ListedWords();
    for n = 0 to write_words - 1 do
        Commits[[CommitWords + n]] = Get(write_list, n);
    end;
    for n = 0 to access_words - 1 do
        Commits[[CommitWords + write_words + n]] = Get(access_list, n);
    end;
    return TRUE;
end;

func FillCommit(cursor: Word, commit: Word)
begin
    WriteCommit();
    SetCommitField(Field_shown, (2^SharedFields - 1)[63:0]);
    let after_shared = CopyOut(commit, 0, SharedFields);
    for n = 0 to (BenchWords - SharedFields) - 1 do
        Put(after_shared, n, Zeros{64});
    end;
    Put(commit, Bench_seq, Get(cursor, Cursor_seq));
    Put(commit, Bench_write_count, CommitField(Field_writes));
    Put(commit, Bench_access_count, CommitField(Field_accesses));
    let (write_words, access_words) = ListedWords();
    let lists = Get(cursor, Cursor_lists);
    Put(commit, Bench_writes, lists);
    Put(commit, Bench_accesses, lists + 8 * write_words);
    Put(cursor, Cursor_lists, CopyOut(lists, CommitWords, write_words + access_words));
end;

func Answer(cursor: Word)
begin
    pragma loop 1;
    // Nothing is kept between calls. Saying so spares the compiled code from loading and checking these.
    (CommitAt, EffectSlot, Spilt, Gaps) = (0, 0, FALSE, Zeros{64});
    (WritesShown, AccessesShown, SourcesShown) = (0, 0, 0);
    let (commit, answered) = (Get(cursor, Cursor_commit), Get(cursor, Cursor_answered));
    let (is_step, previous) = (!IsZero(Get(cursor, Cursor_is_step)), Get(cursor, Cursor_previous));
    let is_again = !is_step && !IsZero(previous) && Get(previous, 0) == Get(commit, Bench_pc);
    let slot = if is_again then previous else Get(cursor, Cursor_forecast);
    let next_slot = ReadSlot(slot);
    AllowedGaps = Get(cursor, Cursor_allowed_gaps);
    SetCommitField(Field_is_whole, AsWord(TRUE));
    if UInt(answered) > UInt(Get(cursor, Cursor_answered_end)) || PC == InstructionAddress then
        return;
    elsif is_step then
        FillCommit(cursor, commit);
    elsif !ReadCommit(commit, Get(cursor, Cursor_absent_if_zero)) || CommitField(Field_pc) != InstructionAddress ||
          !(if is_again then IsRepeat() else CommitMatches(Get(slot, 7)[11:7])) then
        return;
    end;
    let (write_words, access_words) = ListedWords();
    Put(cursor, Cursor_answered, CopyOut(CopyOut(answered, 0, CommitWords), CommitWords, write_words + access_words));
    Put(cursor, Cursor_previous, if is_again then Zeros{64} else slot);
    Put(cursor, Cursor_forecast, next_slot);
    Put(cursor, Cursor_seq, Get(cursor, Cursor_seq) + 1);
    Put(cursor, Cursor_has_answered, AsWord(TRUE));
end;
