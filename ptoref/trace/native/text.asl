// Turns commit records from binary into lines of text and back, by templates that Python has made of sample lines.
//
// A template is a chain of segments. Each segment has some fixed text and then a value, but the last has only text.
// In a line's template, that is followed by one more segment for each retiring slot, which describes its record.
// Templates that start alike share their first segments, and the segments that may stand in one place are linked by
// their part `other`. templates.py describes the spellings of values, and the tables in which templates are kept.

type Word of bits(64);
type Segment of integer{0..MostSegments - 1};  // As a link, 0 stands for none.

constant Space = 0x20;
constant Comma = 0x2C;
constant OpeningBrace = 0x7B;

// text.py gives the layout of a segment, as the constants Segment_<name>.
var Segments: array [[MostSegments * SegmentWords]] of Word;
var FixedText: array [[MostFixedWords]] of Word;

// The addresses of the buffers CommitEntries and CommitData, which block_commits.asl describes.
var EntriesAddress, DataAddress: Word;

// The host replaces these two. They reach the process's own memory.
func Peek(address: Word, size: integer{1, 8}) => Word
begin
    return Zeros{64};
end;

func Poke(address: Word, size: integer{1, 8}, value: Word)
begin
    pass;
end;

func Part(segment: Segment, part: integer{0..SegmentWords - 1}) => Word
begin
    return Segments[[SegmentWords * segment + part]];
end;

func SegmentAt(link: Word) => Segment
begin
    return UInt(link) MOD MostSegments;
end;

func NextSegment(segment: Segment) => Segment
begin
    return SegmentAt(Part(segment, Segment_next));
end;

func OtherSegment(segment: Segment) => Segment
begin
    return SegmentAt(Part(segment, Segment_other));
end;

// The first segment in the table of a choice, or of a list's entries.
func FirstInTable(segment: Segment) => Segment
begin
    return NextSegment(SegmentAt(Part(segment, Segment_table)));
end;

func SpellingOf(segment: Segment) => integer{0..7}
begin
    return UInt(Part(segment, Segment_spelling)[2:0]);
end;

// Where the segment's value lies in a record or an entry.
func ValueAddress(words: Word, segment: Segment) => Word
begin
    return words + LSL(Part(segment, Segment_word), 3);
end;

func Listed(commit: Word, field: integer{Field_writes, Field_accesses}) => integer{0..63}
begin
    return UInt(Peek(commit + 8 * field, 8)[5:0]);
end;

func NextCommit(commit: Word) => Word
begin
    return commit + 8 * (CommitWords + 2 * Listed(commit, Field_writes) + 4 * Listed(commit, Field_accesses));
end;

// Writing. Each function Put<X> gives the address after its text, and may overwrite up to 16 bytes from there.

// The digits of a number, one in each byte, with the first in the lowest. The word is split into fours, twos and single
// digits, and each division is a product and a shift that works on all of those parts at once.
pure func EightDigits(value: integer{0..99_999_999}) => Word
begin
    let high = (value DIVRM 10_000) as integer{0..9_999};
    let fours = (high + (value - high * 10_000) * 2^32)[63:0];
    let hundreds = LSR((UInt(fours) * 10_486)[63:0], 20) AND 0x0000_007F_0000_007F[63:0];
    let twos = hundreds + LSL(fours - (UInt(hundreds) * 100)[63:0], 16);
    let tens = LSR((UInt(twos) * 103)[63:0], 10) AND 0x000F_000F_000F_000F[63:0];
    return tens + LSL(twos - (UInt(tens) * 10)[63:0], 8);
end;

constant Zeroes = 0x3030_3030_3030_3030[63:0];

func PutEight(text: Word, value: integer{0..99_999_999}) => Word
begin
    Poke(text, 8, EightDigits(value) + Zeroes);
    return text + 8;
end;

func PutUpToEight(text: Word, value: integer{0..99_999_999}) => Word
begin
    let digits = EightDigits(value);
    let leading = LowestSetBit(digits OR LSL(1[63:0], 56)) DIVRM 8;
    Poke(text, 8, LSR(digits + Zeroes, 8 * leading));
    return text + (8 - leading);
end;

pure func EightFrom(value: integer{0..2^64 - 1}, unit: integer{1, 10^8, 10^16}) => integer{0..99_999_999}
begin
    return ((value DIVRM unit) MOD 10^8) as integer{0..99_999_999};
end;

func PutDecimal(text: Word, word: Word) => Word
begin
    let value = UInt(word);
    let last = EightFrom(value, 1);
    if value < 10 then
        Poke(text, 8, word + 0x30);
        return text + 1;
    elsif value < 10^8 then
        return PutUpToEight(text, last);
    end;
    let middle = EightFrom(value, 10^8);
    if value < 10^16 then
        return PutEight(PutUpToEight(text, middle), last);
    end;
    return PutEight(PutEight(PutUpToEight(text, EightFrom(value, 10^16)), middle), last);
end;

func PutFixed(text: Word, segment: Segment) => Word
begin
    let (first, length) = (UInt(Part(segment, Segment_text)[31:0]), UInt(Part(segment, Segment_length)[31:0]));
    // Two words hold most keys.
    Poke(text, 8, FixedText[[first]]);
    Poke(text + 8, 8, FixedText[[first + 1]]);
    for n = 2 to (length - 1) DIVRM 8 do
        Poke(text + 8 * n, 8, FixedText[[first + n]]);
    end;
    return text + length;
end;

pure func HexDigit(value: bits(4)) => Word
begin
    return ZeroExtend{64}(value) + (if UInt(value) < 10 then 0x30 else 0x61 - 10);
end;

func PutBytes(text: Word, run: Word) => Word
begin
    let (first, count) = (DataAddress + UInt(run[63:32]), UInt(run[31:0]));
    for n = 0 to count - 1 do
        let byte = Peek(first + n, 1);
        Poke(text + 2 * n, 1, HexDigit(byte[7:4]));
        Poke(text + (2 * n + 1), 1, HexDigit(byte[3:0]));
    end;
    return text + 2 * count;
end;

// In a table of choices, the part `word` of each text is its value.
func PutChoice(text: Word, segment: Segment, value: Word) => Word
begin
    var choice = FirstInTable(segment);
    while Part(choice, Segment_word) != value do
        choice = OtherSegment(choice);
        assert choice != 0;
    end;
    return PutFixed(text, choice);
end;

func PutEntry(start: Word, first_segment: Segment, entry: Word) => Word
begin
    var (text, segment) = (start, first_segment);
    while SpellingOf(segment) != Spelling_none do
        let value = Peek(ValueAddress(entry, segment), 8);
        text = PutFixed(text, segment);
        case SpellingOf(segment) of
            when Spelling_bytes => text = PutBytes(text, value);
            when Spelling_choice => text = PutChoice(text, segment, value);
            otherwise => text = PutDecimal(text, value);
        end;
        segment = NextSegment(segment);
    end;
    return PutFixed(text, segment);
end;

func PutEntries(start: Word, segment: Segment, run: Word) => Word
begin
    var text = start;
    for n = 0 to UInt(run[31:0]) - 1 do
        if n > 0 then
            Poke(text, 1, Comma[63:0]);
            text = text + 1;
        end;
        text = PutEntry(text, FirstInTable(segment), EntriesAddress + 8 * (UInt(run[63:32]) + n * EntryWords));
    end;
    return text;
end;

// Records of one shape share a template. text.py names the parts of a shape.
type Shape of integer{0..2^16 - 1};

var TemplateOfShape: array [[2^16]] of Word;

func ShapeOf(commit: Word) => Shape
begin
    let shown = Peek(commit + 8 * Field_shown, 8);
    return UInt(Listed(commit, Field_writes)[5:0] :: Listed(commit, Field_accesses)[5:0] ::
                Peek(commit + 8 * Field_wb_valid, 8)[0] :: Peek(commit + 8 * Field_mem_valid, 8)[0] ::
                shown[Field_tiles] :: shown[Field_stores]);
end;

// Gives how far it got in the records and in the text, and the next record's number.
// It stops early at a record for which there is no template, and then also gives that record's shape.
func WriteLines(commits: Word, commits_end: Word, entries: Word, data: Word, text_start: Word, first_number: Word)
    => (Word, Word, Word, Shape)
begin
    pragma loop 1;
    (EntriesAddress, DataAddress) = (entries, data);
    var (commit, text, number) = (commits, text_start, first_number);
    while commit != commits_end do
        var segment = SegmentAt(TemplateOfShape[[ShapeOf(commit)]]);
        if segment == 0 then
            return (commit, text, number, ShapeOf(commit));
        end;
        Poke(commit + 8 * Field_place, 8, number);
        while SpellingOf(segment) != Spelling_none do
            let value = Peek(ValueAddress(commit, segment), 8);
            text = PutFixed(text, segment);
            text = if SpellingOf(segment) == Spelling_entries then PutEntries(text, segment, value)
                   else PutDecimal(text, value);
            segment = NextSegment(segment);
        end;
        text = PutFixed(text, segment);
        commit = NextCommit(commit);
        number = number + 1;
    end;
    return (commit, text, number, 0);
end;

// Reading. Each function Pass<X> or Read<X> gives the address after what it has read, or 0 if that is not there.
// The text ends with a newline, and 8 more bytes can be read.

// How much of the two buffers the lines so far have filled.
var EntryWordsRead: integer{0..EntriesCapacity};
var DataBytesRead: integer{0..DataCapacity};

func PassFixed(text: Word, segment: Segment) => Word
begin
    let (first, length) = (UInt(Part(segment, Segment_text)[31:0]), UInt(Part(segment, Segment_length)[31:0]));
    if length == 0 then  // A row of a table may start with a value.
        return text;
    end;
    let last: integer = (length - 1) DIVRM 8;
    for n = 0 to last - 1 do
        if Peek(text + 8 * n, 8) != FixedText[[first + n]] then
            return Zeros{64};
        end;
    end;
    let differences = LSL(Peek(text + 8 * last, 8) XOR FixedText[[first + last]], 8 * ((-length) MOD 8));
    return if IsZero(differences) then text + length else Zeros{64};
end;

func CharacterAt(text: Word) => integer{0..255}
begin
    return UInt(Peek(text, 1)[7:0]);
end;

func PassSpaces(start: Word) => Word
begin
    var text = start;
    while CharacterAt(text) == Space do
        text = text + 1;
    end;
    return text;
end;

pure func IsHexDigit(character: integer{0..255}) => boolean
begin
    return character IN {0x30..0x39, 0x41..0x46, 0x61..0x66};
end;

pure func ValueOfHexDigit(character: integer{0..255}) => integer{0..42}
begin
    return character MOD 16 + 9 * (character DIVRM 64);
end;

// A number as JSON has it, with no zero in front. Verilog's %d puts spaces there.
func ReadDecimal(start: Word) => (Word, Word)
begin
    var text = PassSpaces(start);
    if !(CharacterAt(text) IN {0x31..0x39}) then
        return (if CharacterAt(text) == 0x30 then text + 1 else Zeros{64}, Zeros{64});
    end;
    var value = Zeros{64};
    while CharacterAt(text) IN {0x30..0x39} do
        let longer = (10 * UInt(value))[63:0] + (CharacterAt(text) - 0x30);
        if UInt(value) > 2^64 DIVRM 10 || UInt(longer) < UInt(value) then
            return (Zeros{64}, value);
        end;
        value = longer;
        text = text + 1;
    end;
    return (text, value);
end;

func ReadHex(start: Word) => (Word, Word)
begin
    var (text, value) = (start, Zeros{64});
    while IsHexDigit(CharacterAt(text)) && IsZero(value[63:60]) do
        value = LSL(value, 4) + ValueOfHexDigit(CharacterAt(text));
        text = text + 1;
    end;
    return (if text == start then Zeros{64} else text, value);
end;

// Letters, digits and the marks _.:+- cannot change how Python divides a row.
func PassIgnored(start: Word) => Word
begin
    let first = PassSpaces(start);
    var text = first;
    while CharacterAt(text) IN {0x2B, 0x2D, 0x2E, 0x30..0x3A, 0x41..0x5A, 0x5F, 0x61..0x7A} do
        text = text + 1;
    end;
    return if text == first then Zeros{64} else text;
end;

// There must be at least one byte. Its value is the run of the bytes.
func ReadBytes(start: Word) => (Word, Word)
begin
    let (first, buffer) = (DataBytesRead, DataAddress);
    var (text, at) = (start, first);
    while IsHexDigit(CharacterAt(text)) && IsHexDigit(CharacterAt(text + 1)) && at < DataCapacity do
        Poke(buffer + at, 1, (16 * ValueOfHexDigit(CharacterAt(text)) + ValueOfHexDigit(CharacterAt(text + 1)))[63:0]);
        (text, at) = (text + 2, (at + 1) as integer{0..DataCapacity});
    end;
    DataBytesRead = at;
    return (if at == first then Zeros{64} else text, first[31:0] :: (at - first)[31:0]);
end;

func ReadChoice(text: Word, segment: Segment) => (Word, Word)
begin
    var choice = FirstInTable(segment);
    while choice != 0 do
        let after = PassFixed(text, choice);
        if !IsZero(after) then
            return (after, Part(choice, Segment_word));
        end;
        choice = OtherSegment(choice);
    end;
    return (Zeros{64}, Zeros{64});
end;

func ReadEntry(start: Word, first_segment: Segment, entry: Word) => Word
begin
    for word = 0 to EntryWords - 1 do
        Poke(entry + 8 * word, 8, Zeros{64});
    end;
    var (text, segment) = (start, first_segment);
    while segment != 0 do
        var (after, value) = (PassFixed(text, segment), Zeros{64});
        if !IsZero(after) then
            case SpellingOf(segment) of
                when Spelling_decimal => (after, value) = ReadDecimal(after);
                when Spelling_hex => (after, value) = ReadHex(after);
                when Spelling_bytes => (after, value) = ReadBytes(after);
                when Spelling_choice => (after, value) = ReadChoice(after, segment);
                otherwise => return after;
            end;
        end;
        if IsZero(after) then
            segment = OtherSegment(segment);
        else
            Poke(ValueAddress(entry, segment), 8, value);
            (text, segment) = (after, NextSegment(segment));
        end;
    end;
    return Zeros{64};
end;

// There may be none. Its value is the run of the entries.
func ReadEntries(start: Word, segment: Segment) => (Word, Word)
begin
    var (text, run, has_more) = (start, EntryWordsRead[31:0] :: Zeros{32}, CharacterAt(start) == OpeningBrace);
    while has_more do
        if EntryWordsRead > EntriesCapacity - EntryWords then
            return (Zeros{64}, run);
        end;
        text = ReadEntry(text, FirstInTable(segment), EntriesAddress + 8 * EntryWordsRead);
        EntryWordsRead = (EntryWordsRead + EntryWords) as integer{0..EntriesCapacity};
        run = run + 1;
        has_more = !IsZero(text) && CharacterAt(text) == Comma;
        if has_more then
            text = PassSpaces(text + 1);
        end;
    end;
    return (text, run);
end;

// A table may have no wb_valid. `kept` then has a bit for each destination that stands for a write.
func InferWrite(commit: Word, kept: Word)
begin
    if !IsZero(kept) then
        Poke(commit + 8 * Field_wb_valid, 8, LSR(kept, UInt(Peek(commit + 8 * Field_wb_rd, 8))) AND 1[63:0]);
    end;
end;

// No template has a retiring slot beyond so many.
var SlotsInUse: integer{0..MostSlots};

// Reads each slot into a record. Gives the address after the line, and the segment of its first retiring slot.
func ReadLine(line: Word, records: Word) => (Word, Segment)
begin
    for word = 0 to SlotsInUse * CommitWords - 1 do
        Poke(records + 8 * word, 8, Zeros{64});
    end;
    var (text, segment) = (line, NextSegment(Table_lines));
    while segment != 0 do
        var (after, value) = (PassFixed(text, segment), Zeros{64});
        if !IsZero(after) then
            if SpellingOf(segment) == Spelling_decimal then
                (after, value) = ReadDecimal(after);
            elsif SpellingOf(segment) == Spelling_hex then
                (after, value) = ReadHex(after);
            elsif SpellingOf(segment) == Spelling_entries then
                (after, value) = ReadEntries(after, segment);
            elsif SpellingOf(segment) == Spelling_ignored then
                after = PassIgnored(after);
            else
                return (after, NextSegment(segment));
            end;
        end;
        if IsZero(after) then
            segment = OtherSegment(segment);
        else
            Poke(ValueAddress(records, segment), 8, value);
            (text, segment) = (after, NextSegment(segment));
        end;
    end;
    return (Zeros{64}, 0);
end;

// Moves the record of a retiring slot down to `commit`, over those of any idle slots, and completes it.
func KeepSlot(records: Word, retiring: Segment, commit: Word, line: Word, offset: Word)
begin
    let slot = UInt(Part(retiring, Segment_slot)[3:0]);
    let as_read = records + 8 * slot * CommitWords;
    if as_read != commit then
        for field = 0 to CommitWords - 1 do
            Poke(commit + 8 * field, 8, Peek(as_read + 8 * field, 8));
        end;
    end;
    Poke(commit + 8 * Field_writes, 8, Part(retiring, Segment_writes));
    Poke(commit + 8 * Field_accesses, 8, Part(retiring, Segment_accesses));
    Poke(commit + 8 * Field_shown, 8, Part(retiring, Segment_shown));
    Poke(commit + 8 * Field_is_bare_slot, 8, Part(retiring, Segment_is_bare_slot));
    Poke(commit + 8 * Field_place, 8, line[29:0] :: offset[29:0] :: slot[3:0]);
    InferWrite(commit, Part(retiring, Segment_kept));
end;

// A simulator with no field `valid` may give a record of zeros when it is idle.
func IsAllZeros(commit: Word) => boolean
begin
    for field = 0 to Field_stores do
        if !IsZero(Peek(commit + 8 * field, 8)) then
            return FALSE;
        end;
    end;
    let shown = Peek(commit + 8 * Field_shown, 8);
    return shown[Field_insn] == '1' && shown[Field_next_pc] == '1';
end;

// An instruction has no further row if the next record is at another pc.
func NoteIfWhole(commit: Word, next_commit: Word)
begin
    if Peek(commit + 8 * Field_pc, 8) != Peek(next_commit + 8 * Field_pc, 8) then
        Poke(commit + 8 * Field_is_whole, 8, 1[63:0]);
    end;
end;

// Reads the lines between the offsets `start` and `stop` in the text. Gives how many it has read, and the offset and the
// record that it got to. It stops early at a line that fits no template or has no room, or past `commits_limit`.
func ReadLines(text: Word, start: Word, stop: Word, commits: Word, commits_limit: Word, entries: Word, data: Word)
    => (Word, Word, Word)
begin
    pragma loop 1;
    (EntriesAddress, DataAddress, EntryWordsRead, DataBytesRead) = (entries, data, 0, 0);
    var (lines, offset, commit, previous) = (Zeros{64}, start, commits, commits);
    while offset != stop && UInt(commit) < UInt(commits_limit) do
        let records = commit;
        var (after, retiring) = ReadLine(text + offset, records);
        if IsZero(after) then
            return (lines, offset, commit);
        end;
        while retiring != 0 do
            KeepSlot(records, retiring, commit, lines, offset);
            if !IsAllZeros(commit) then
                NoteIfWhole(previous, commit);
                (previous, commit) = (commit, NextCommit(commit));
            end;
            retiring = NextSegment(retiring);
        end;
        (lines, offset) = (lines + 1, after - text);
    end;
    return (lines, offset, commit);
end;
