// What every scalar family does to its operands. An instruction reads all its sources before it writes anything, so
// a destination may be a source too. Of two results for one register, the second stays.

type Signedness of enumeration { Signed, Unsigned };

// The W forms work on the low 32 bits, and sign-extend their result even when it is unsigned.
type Width of integer{32, 64};

// The low `width` bits, extended.
pure func Widened(value: Word, width: integer{1..64}, sign: Signedness) => Word
begin
    if width == 64 then
        return value;
    end;
    return if sign == Signed then SignExtend{64}(value[0 +: width]) else ZeroExtend{64}(value[0 +: width]);
end;

// The number that the low `width` bits stand for.
pure func ValueOf(value: Word, width: integer{1..64}, sign: Signedness) => integer
begin
    return if sign == Signed then SInt(value[0 +: width]) else UInt(value[0 +: width]);
end;

func WriteResult(dst: Selector, width: Width, value: Word)
begin
    R(dst) = Widened(value, width, Signed);
end;

func WriteTruth(dst: Selector, holds: boolean)
begin
    R(dst) = if holds then Zeros{64} + 1 else Zeros{64};
end;

// The field SrcRType changes the right operand before any shift. Its codes differ by family.
//
//     code    add, sub    and, or, xor    address    compare    compare by and, or    csel
//     0       .sw         .sw             -          -          -                     -
//     1       .uw         .uw             .sw        .sw        .sw                   -
//     2       .neg        .not            .uw        .uw        .uw                   -
//     3       -           -               .neg       -          .not                  .neg
type Modifier of integer{0..3};

pure func LowWord(value: Word, is_signed: boolean) => Word
begin
    return if is_signed then SignExtend{64}(value[31:0]) else ZeroExtend{64}(value[31:0]);
end;

pure func SumOperand(value: Word, code: Modifier, shift: integer{0..31}) => Word
begin
    return LSL(if code == 3 then value else if code == 2 then Zeros{64} - value else LowWord(value, code == 0), shift);
end;

pure func LogicOperand(value: Word, code: Modifier, shift: integer{0..31}) => Word
begin
    return LSL(if code == 3 then value else if code == 2 then NOT value else LowWord(value, code == 0), shift);
end;

pure func IndexOperand(value: Word, code: Modifier, shift: integer{0..31}) => Word
begin
    return LSL(if code == 0 then value else if code == 3 then Zeros{64} - value else LowWord(value, code == 1), shift);
end;

pure func CompareOperand(value: Word, code: Modifier) => Word
begin
    return if code == 0 || code == 3 then value else LowWord(value, code == 1);
end;

pure func TestOperand(value: Word, code: Modifier) => Word
begin
    return if code == 3 then NOT value else CompareOperand(value, code);
end;

pure func SelectOperand(value: Word, code: Modifier) => Word
begin
    return if code == 3 then Zeros{64} - value else value;
end;
