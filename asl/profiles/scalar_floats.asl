// Scalar floating point in each profile. pto-v0 computes on the bits as if they were an unsigned integer (E7). Its
// placeholders are cruder than those for tiles: they know no infinity and no NaN.

func PlaceholderQuotient(dtype: DataType, a: Word, b: Word) => Word
begin
    if IsZeroValue(dtype, b) then
        Raise(DZ);
        return Wrap(dtype, Ones{64});
    end;
    return Wrap(dtype, (UInt(a) DIVRM AsDivisor(b))[63:0]);
end;

func ScalarUnary(function: FloatFunction, dtype: DataType, x: Word) => Word
begin
    let is_pto_v0 = Profile == PtoV0;
    let rounding = ScalarRounding();
    case function of
        when Float_SQRT => return if is_pto_v0 then x else FloatSqrt(dtype, x, rounding);
        when Float_EXP => return if is_pto_v0 then Wrap(dtype, x + 1) else FloatExp(dtype, x, rounding);
        when Float_RECIP =>
            return if is_pto_v0 then PlaceholderQuotient(dtype, Ones{64}, x) else FloatRecip(dtype, x, rounding);
    end;
end;

func ScalarBinary(function: FloatFunction, dtype: DataType, a: Word, b: Word) => Word
begin
    let is_pto_v0 = Profile == PtoV0;
    let rounding = ScalarRounding();
    case function of
        when Float_ADD => return if is_pto_v0 then Wrap(dtype, a + b) else FloatAdd(dtype, a, b, rounding);
        when Float_SUB => return if is_pto_v0 then Wrap(dtype, a - b) else FloatSub(dtype, a, b, rounding);
        when Float_MUL => return if is_pto_v0 then Wrap(dtype, LowProduct(a, b)) else FloatMul(dtype, a, b, rounding);
        when Float_DIV =>
            return if is_pto_v0 then PlaceholderQuotient(dtype, a, b) else FloatDiv(dtype, a, b, rounding);
    end;
end;

func ScalarFused(dtype: DataType, a: Word, b: Word, c: Word, subtract: boolean, negate: boolean) => Word
begin
    if Profile == PtoV0 then
        let sum = if subtract then LowProduct(a, b) - c else LowProduct(a, b) + c;
        return Wrap(dtype, if negate then Zeros{64} - sum else sum);
    end;
    let rounding = ScalarRounding();
    let addend = if subtract then Negated(Unpack(dtype, c)) else Unpack(dtype, c);
    let exact = ExactMulAdd(Unpack(dtype, a), Unpack(dtype, b), addend, rounding.mode);
    return Round(dtype, if negate then Negated(exact) else exact, rounding);
end;

// How many low bits pto-v0 keeps. That is not always the width of the type (C23).
readonly func PlaceholderBits(dtype: DataType) => integer{1..64}
begin
    case dtype of
        when TF32 => return 19;
        when E3M2, E2M3 => return 6;
        when HiF4X2 => return 9;
        otherwise => return ElementBits(dtype);
    end;
end;

func ScalarToFloat(src: DataType, dst: DataType, x: Word) => Word
begin
    if Profile == PtoV0 then
        return Widened(x, PlaceholderBits(dst), Unsigned);
    end;
    return Round(dst, Unpack(src, x), ScalarRounding());
end;

// The tile type whose numerics apply to a scalar integer. Integers of 1 and 2 bits use those of the 4-bit types.
pure func ScalarIntegerType(width: integer{1..64}, sign: Signedness) => DataType
begin
    case width of
        when 64 => return if sign == Signed then S64 else U64;
        when 32 => return if sign == Signed then S32 else U32;
        when 16 => return if sign == Signed then S16 else U16;
        when 8 => return if sign == Signed then S8 else U8;
        otherwise => return if sign == Signed then S4X2 else U4X2;
    end;
end;

// The result is extended to 64 bits.
func ScalarToInteger(src: DataType, width: integer{1..64}, sign: Signedness, mode: RoundingMode, x: Word) => Word
begin
    if Profile == PtoV0 then
        return Widened(x, width, sign);
    end;
    let value = Unpack(src, x);
    let (whole, inexact, overflow) = RoundAndWrap(if sign == Signed then S64 else U64, value, mode);
    if value.kind != Number_Finite || overflow || Widened(whole, width, sign) != whole then
        let lowest = if sign == Signed then LSL(Ones{64}, width - 1) else Zeros{64};
        let largest = if sign == Signed then NOT lowest else LSR(Ones{64}, 64 - width);
        return UnfitInteger(ScalarIntegerType(width, sign), value, Widened(whole, width, sign), lowest, largest);
    elsif inexact then
        Raise(NX);
    end;
    return whole;
end;
