// Turns commit records from binary into lines of text and back, by templates that Python has made of sample lines.
//
// A template is a chain of pieces. Each piece has some fixed text and then a number, but the last has only text.
// Templates that start alike share their first pieces.

type Word of bits(64);
type Piece of integer{0..MostPieces - 1}; // Piece 0 stands for none.

// text.py gives the layout of a piece, as the constants Piece_<name>.
var Pieces: array [[MostPieces * PieceWords]] of Word;
var FixedText: array [[MostFixedWords]] of Word;

// For writing: the first piece for records with so many listed writes, and so many listed accesses.
var TemplateOf: array [[256 * 256]] of Word;

// The host replaces these two. They reach the process's own memory.
func Peek(address: Word, size: integer{1, 8}) => Word
begin
    return Zeros{64};
end;

func Poke(address: Word, size: integer{1, 8}, value: Word)
begin
    pass;
end;

func Part(piece: Piece, part: integer{0..PieceWords - 1}) => Word
begin
    return Pieces[[PieceWords * piece + part]];
end;

func PieceAt(link: Word) => Piece
begin
    return UInt(link) MOD MostPieces;
end;

func WordAt(commit: Word, field: Word) => Word
begin
    return commit + LSL(field, 3);
end;

func Listed(commit: Word, field: integer{Field_writes, Field_accesses}) => integer{0..63}
begin
    return UInt(Peek(commit + 8 * field, 8)[5:0]);
end;

func NextCommit(commit: Word) => Word
begin
    return commit + 8 * (CommitWords + 2 * Listed(commit, Field_writes) + 4 * Listed(commit, Field_accesses));
end;

// Writing. Each of these gives the address after its text, and may spoil up to 8 bytes from there.

// One digit to a byte, the first lowest. Each division is a product and a shift, done on all parts at once.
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

func PutFixed(text: Word, piece: Piece) => Word
begin
    let (first, length) = (UInt(Part(piece, Piece_text)[31:0]), UInt(Part(piece, Piece_length)[31:0]));
    // Two words hold most keys.
    Poke(text, 8, FixedText[[first]]);
    Poke(text + 8, 8, FixedText[[first + 1]]);
    for n = 2 to (length - 1) DIVRM 8 do
        Poke(text + 8 * n, 8, FixedText[[first + n]]);
    end;
    return text + length;
end;

// Stops at a record for which there is no template. Gives how far it got in each, and the next number.
func WriteLines(commits: Word, commits_end: Word, text_start: Word, first_number: Word) => (Word, Word, Word)
begin
    pragma loop 1;
    var (commit, text, number) = (commits, text_start, first_number);
    while commit != commits_end do
        var piece = PieceAt(TemplateOf[[256 * Listed(commit, Field_writes) + Listed(commit, Field_accesses)]]);
        if piece == 0 then
            return (commit, text, number);
        end;
        Poke(commit + 8 * Field_place, 8, number);
        while !IsZero(Part(piece, Piece_radix)) do
            text = PutDecimal(PutFixed(text, piece), Peek(WordAt(commit, Part(piece, Piece_field)), 8));
            piece = PieceAt(Part(piece, Piece_next));
        end;
        text = PutFixed(text, piece);
        commit = NextCommit(commit);
        number = number + 1;
    end;
    return (commit, text, number);
end;

// Reading. Each of these gives the address after what it has read, or 0 if that is not there.
// The text ends with a newline, and 8 more bytes can be read.

func PassFixed(text: Word, piece: Piece) => Word
begin
    let (first, length) = (UInt(Part(piece, Piece_text)[31:0]), UInt(Part(piece, Piece_length)[31:0]));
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

// As JSON has it, with no zero in front. Verilog's %d puts spaces there.
func ReadDecimal(start: Word) => (Word, Word)
begin
    var text = start;
    while CharacterAt(text) == 0x20 do
        text = text + 1;
    end;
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
    while CharacterAt(text) IN {0x30..0x39, 0x41..0x46, 0x61..0x66} && IsZero(value[63:60]) do
        let character = CharacterAt(text);
        value = LSL(value, 4) + (character MOD 16 + 9 * (character DIVRM 64));
        text = text + 1;
    end;
    return (if text == start then Zeros{64} else text, value);
end;

func ReadLine(line: Word, commit: Word) => Word
begin
    for field = 0 to CommitWords - 1 do
        Poke(commit + 8 * field, 8, Zeros{64});
    end;
    var (text, piece): (Word, Piece) = (line, PieceAt(Part(0, Piece_next)));
    while piece != 0 do
        var (after, value) = (PassFixed(text, piece), Zeros{64});
        if !IsZero(after) then
            if UInt(Part(piece, Piece_radix)) == 10 then
                (after, value) = ReadDecimal(after);
            elsif UInt(Part(piece, Piece_radix)) == 16 then
                (after, value) = ReadHex(after);
            else
                Poke(commit + 8 * Field_writes, 8, Part(piece, Piece_writes));
                Poke(commit + 8 * Field_accesses, 8, Part(piece, Piece_accesses));
                Poke(commit + 8 * Field_shown, 8, Part(piece, Piece_shown));
                return after;
            end;
        end;
        if IsZero(after) then
            piece = PieceAt(Part(piece, Piece_other));
        else
            Poke(WordAt(commit, Part(piece, Piece_field)), 8, value);
            (text, piece) = (after, PieceAt(Part(piece, Piece_next)));
        end;
    end;
    return Zeros{64};
end;

// Stops at a line that fits no template, or once past `commits_limit`. Gives how far it got in each.
// The `place` of a record is the address of its line.
func ReadLines(text_start: Word, text_end: Word, commits: Word, commits_limit: Word) => (Word, Word)
begin
    pragma loop 1;
    var (text, commit) = (text_start, commits);
    while text != text_end && UInt(commit) < UInt(commits_limit) do
        let after = ReadLine(text, commit);
        if IsZero(after) then
            return (text, commit);
        end;
        Poke(commit + 8 * Field_place, 8, text);
        (text, commit) = (after, NextCommit(commit));
    end;
    return (text, commit);
end;
