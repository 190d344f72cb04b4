// The operations on encoded values. Each computes its result exactly, rounds it once, and raises its flags.
// Operands are valid encodings. Arithmetic takes every float type but E8M0.
//
// `pragma twin` marks the functions that compiled loops may replace with a faster version. See ptoref/numeric/twins.py.

// Any type converts to any other, except that only FP32, FP16 and BF16 convert to E8M0.
readonly func IsConvertible(src: DataType, dst: DataType) => boolean
begin
    return IsDataType(src) && IsDataType(dst) && (dst != E8M0 || src IN {FP32, FP16, BF16});
end;

// A conversion to the same type still rounds, and is not a plain copy (C14).
func Convert(src: DataType, dst: DataType, x: bits(64), rounding: Rounding) => bits(64)
begin
    pragma twin;
    let value = Unpack(src, x);
    if IsInteger(src) && IsInteger(dst) then
        // Between integers there are no flags.
        let (wrapped, -, overflow) = RoundAndWrap(dst, value, rounding.mode);
        return if overflow && rounding.saturate then FiniteEnd(dst, value.negative) else wrapped;
    end;
    return Round(dst, value, rounding);
end;

func FloatAdd(dtype: DataType, a: bits(64), b: bits(64), rounding: Rounding) => bits(64)
begin
    pragma twin;
    return Round(dtype, ExactSum(Unpack(dtype, a), Unpack(dtype, b), rounding.mode), rounding);
end;

func FloatSub(dtype: DataType, a: bits(64), b: bits(64), rounding: Rounding) => bits(64)
begin
    pragma twin;
    return Round(dtype, ExactSum(Unpack(dtype, a), Negated(Unpack(dtype, b)), rounding.mode), rounding);
end;

func FloatMul(dtype: DataType, a: bits(64), b: bits(64), rounding: Rounding) => bits(64)
begin
    pragma twin;
    return Round(dtype, ExactProduct(Unpack(dtype, a), Unpack(dtype, b)), rounding);
end;

func FloatDiv(dtype: DataType, a: bits(64), b: bits(64), rounding: Rounding) => bits(64)
begin
    pragma twin;
    return Round(dtype, ExactQuotient(Unpack(dtype, a), Unpack(dtype, b)), rounding);
end;

func FloatRemainder(dtype: DataType, a: bits(64), b: bits(64), rounding: Rounding) => bits(64)
begin
    let (dividend, divisor) = (Unpack(dtype, a), Unpack(dtype, b));
    var rest = if ChoiceOf(Numerics_Remainder, dtype) == Choice_Truncated
               then ExactTruncatedRemainder(dividend, divisor) else ExactRemainder(dividend, divisor);
    if ChoiceOf(Numerics_ExactZero, dtype) == Choice_Positive && IsZeroNumber(rest) && !IsZeroNumber(dividend) then
        rest.negative = FALSE;
    end;
    return Round(dtype, rest, rounding);
end;

// a * b + c
func FloatMulAdd(dtype: DataType, a: bits(64), b: bits(64), c: bits(64), rounding: Rounding) => bits(64)
begin
    pragma twin;
    return Round(dtype, ExactMulAdd(Unpack(dtype, a), Unpack(dtype, b), Unpack(dtype, c), rounding.mode), rounding);
end;

func FloatRecip(dtype: DataType, x: bits(64), rounding: Rounding) => bits(64)
begin
    pragma twin;
    return Round(dtype, ExactQuotient(IntegerNumber(1), Unpack(dtype, x)), rounding);
end;

// How many bits of a root rounding needs: the implied one, the mantissa (up to three bits in HiF8), and one more.
readonly func RootDigits(dtype: DataType) => integer
begin
    return Max(Formats[[dtype]].mantissa_bits, 3) + 2;
end;

func FloatSqrt(dtype: DataType, x: bits(64), rounding: Rounding) => bits(64)
begin
    pragma twin;
    return Round(dtype, ExactRoot(Unpack(dtype, x), RootDigits(dtype)), rounding);
end;

func FloatRsqrt(dtype: DataType, x: bits(64), rounding: Rounding) => bits(64)
begin
    pragma twin;
    return Round(dtype, ExactReciprocalRoot(Unpack(dtype, x), RootDigits(dtype)), rounding);
end;

func FloatExp(dtype: DataType, x: bits(64), rounding: Rounding) => bits(64)
begin
    pragma twin;
    return Round(dtype, ExactExp(Unpack(dtype, x), ElementBits(dtype) == 64), rounding);
end;

func FloatLog(dtype: DataType, x: bits(64), rounding: Rounding) => bits(64)
begin
    pragma twin;
    return Round(dtype, ExactLog(Unpack(dtype, x), ElementBits(dtype) == 64), rounding);
end;

// One step of a matrix product: the FP32 sum plus a * b, rounded once, to nearest even (C16).
// If the numerics flush the factors, that was done when they were widened.
func AccumulateProduct(sum: bits(64), a_type: DataType, a: bits(64), b_type: DataType, b: bits(64)) => bits(64)
begin
    pragma twin;
    return Round(FP32, ExactMulAdd(ExactValue(a_type, a), ExactValue(b_type, b), Unpack(FP32, sum), RNE), Nearest);
end;

// AccumulateProduct with E8M0 scales, which add no rounding (C17). For a factor without a scale, pass One(E8M0).
func AccumulateScaledProduct(sum: bits(64), a_type: DataType, a: bits(64), a_scale: bits(64),
                             b_type: DataType, b: bits(64), b_scale: bits(64)) => bits(64)
begin
    pragma twin;
    let left = ExactProduct(ExactValue(a_type, a), ExactValue(E8M0, a_scale));
    let right = ExactProduct(ExactValue(b_type, b), ExactValue(E8M0, b_scale));
    return Round(FP32, ExactMulAdd(left, right, Unpack(FP32, sum), RNE), Nearest);
end;
