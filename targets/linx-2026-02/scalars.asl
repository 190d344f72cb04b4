// Scalar instructions that mean something else than in 0.58.3.

// SrcRType is .sw, .uw, .neg or .not, and then none, in every family.
pure func IndexOperand(value: Word, code: Modifier, shift: integer{0..31}) => Word
begin
    return LSL(CompareOperand(value, code), shift);
end;

pure func CompareOperand(value: Word, code: Modifier) => Word
begin
    return if code == 2 then Zeros{64} - value else TestOperand(value, code);
end;

pure func TestOperand(value: Word, code: Modifier) => Word
begin
    return if code == 3 then value else if code == 2 then NOT value else LowWord(value, code == 0);
end;

func Execute_CSEL(RegDst: Selector, SrcP: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    let (predicate, if_zero, if_set) = (R(SrcP), R(SrcL), CompareOperand(R(SrcR), SrcRType));
    R(RegDst) = if IsZero(predicate) then if_zero else if_set;
end;

func Execute_HL_LUI(RegDst: Selector, imm: integer)
begin
    R(RegDst) = SignExtend{64}(imm[31:0]);
end;

func WritePageAddress(dst: Selector, pages: integer)
begin
    R(dst) = (PC[63:12] :: Zeros{12}) + 4096 * pages;
end;

// The sum is 64 bits wide, and its sign fills the second result.
func Execute_HL_MADDW(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector, SrcD: Selector)
begin
    let (left, right, addend) = (LowWord(R(SrcL), TRUE), LowWord(R(SrcR), TRUE), LowWord(R(SrcD), TRUE));
    WriteFullProductSum(64, RegDst0, RegDst1, left, right, addend);
end;

// HL.REM is another name for HL.DIV: the quotient comes first.
func Execute_HL_REM(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector)
begin
    Execute_HL_DIV(RegDst0, RegDst1, SrcL, SrcR);
end;

func Execute_HL_REMU(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector)
begin
    Execute_HL_DIVU(RegDst0, RegDst1, SrcL, SrcR);
end;

func Execute_HL_REMW(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector)
begin
    Execute_HL_DIVW(RegDst0, RegDst1, SrcL, SrcR);
end;

func Execute_HL_REMUW(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector)
begin
    Execute_HL_DIVUW(RegDst0, RegDst1, SrcL, SrcR);
end;

// Codes 0 and 1 are unsigned integers of 64 and 32 bits, and 8 and 9 the signed ones. What does not fit gives the
// nearest end of the range, and a NaN its top.
func ConvertToInteger(mode: RoundingMode, code: SourceType, to_code: integer{0..31}, dst: Selector, value: Word)
begin
    let (dtype, sign) = (FloatType(code), if to_code >= 8 then Signed else Unsigned);
    RequireResultType(if sign == Signed then (to_code - 8) as integer{0..31} else to_code);
    let width: Width = if to_code MOD 8 == 0 then 64 else 32;
    let number = Wrap(dtype, value);
    let whole = ScalarToInteger(dtype, width, sign, mode, number);
    let is_negative = number != WithoutSign(dtype, number) && !IsNaN(dtype, number);
    if sign == Unsigned then
        R(dst) = if is_negative then Zeros{64} else whole;
    else
        R(dst) = if !is_negative && whole[63] == '1' then NOT whole else whole;
    end;
end;

// Whether a failed assertion traps is up to ECONFIG, whose value at reset is not defined.
func Execute_ASSERT(SrcL: Selector)
begin
    if IsZero(R(SrcL)) then
        throw NotModelled { reason = "an ASSERT that fails on this target" };
    end;
end;
