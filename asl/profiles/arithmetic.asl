// One element of a tile operation, in any integer or float type. Instructions call these and never ask which profile
// is in force. Floats round to nearest even; integers wrap.

// Whether this is a float under pto-v0, which computes on its raw bits as if they were an unsigned integer (E7).
readonly func IsPlaceholder(dtype: DataType) => boolean
begin
    return Profile == PtoV0 && IsFloat(dtype);
end;

readonly func IsRealFloat(dtype: DataType) => boolean
begin
    return Profile == Hardware && IsFloat(dtype);
end;

// Operations whose flags the official ASL discards call this last (E8). `before` is the value of Flags at their start.
func DiscardFlagsInPtoV0(before: bits(5))
begin
    if Profile == PtoV0 then
        Flags = before;
    end;
end;

pure func LowProduct(a: bits(64), b: bits(64)) => bits(64)
begin
    return (UInt(a) * UInt(b))[63:0];
end;

pure func AsDivisor(x: bits(64)) => integer{1..2^64 - 1}
begin
    return UInt(x) as integer{1..2^64 - 1};
end;

func Add(dtype: DataType, a: bits(64), b: bits(64)) => bits(64)
begin
    return if IsRealFloat(dtype) then FloatAdd(dtype, a, b, Nearest) else Wrap(dtype, a + b);
end;

func Sub(dtype: DataType, a: bits(64), b: bits(64)) => bits(64)
begin
    return if IsRealFloat(dtype) then FloatSub(dtype, a, b, Nearest) else Wrap(dtype, a - b);
end;

func Mul(dtype: DataType, a: bits(64), b: bits(64)) => bits(64)
begin
    return if IsRealFloat(dtype) then FloatMul(dtype, a, b, Nearest) else Wrap(dtype, LowProduct(a, b));
end;

// a * b + c
func MulAdd(dtype: DataType, a: bits(64), b: bits(64), c: bits(64)) => bits(64)
begin
    if IsRealFloat(dtype) then
        return FloatMulAdd(dtype, a, b, c, Nearest);
    elsif IsPlaceholder(dtype) && IsPlaceholderInvalid(Unpack(dtype, a), Unpack(dtype, b), Unpack(dtype, c)) then
        Raise(NV);
        return CanonicalNaN(dtype);
    end;
    return Wrap(dtype, LowProduct(a, b) + c);
end;

// Whether pto-v0 finds a fused multiply-add invalid. It detects the IEEE cases, but it also treats infinity times a
// quiet NaN as an infinity, which an opposite infinity then cancels (C15).
pure func IsPlaceholderInvalid(a: Number, b: Number, c: Number) => boolean
begin
    let infinite = a.kind == Number_Infinite || b.kind == Number_Infinite;
    let opposed = c.kind == Number_Infinite && c.negative != (a.negative != b.negative);
    return ExactProduct(a, b).kind == Number_Invalid || c.kind == Number_Invalid || (infinite && opposed);
end;

// pto-v0 recognises -0 as a zero only in FP32 and FP64.
readonly func IsPlaceholderZero(dtype: DataType, x: bits(64)) => boolean
begin
    return IsZeroValue(if dtype == FP32 then FP32 else FP64, x);
end;

// Integers round toward zero. The instruction has refused an integer divisor of zero.
func Divide(dtype: DataType, a: bits(64), b: bits(64)) => bits(64)
begin
    if IsRealFloat(dtype) then
        return FloatDiv(dtype, a, b, Nearest);
    elsif IsPlaceholder(dtype) then
        if IsPlaceholderZero(dtype, b) then
            Raise(DZ);
            return Wrap(dtype, Ones{64});
        end;
        return (UInt(a) DIVRM AsDivisor(b))[63:0];
    end;
    let dividend = Unpack(dtype, a);
    let divisor = Unpack(dtype, b);
    let quotient = (UInt(dividend.significand) DIVRM AsDivisor(divisor.significand))[63:0];
    return Wrap(dtype, if dividend.negative == divisor.negative then quotient else Zeros{64} - quotient);
end;

// The remainder has the sign of the divisor, unless the numerics truncate.
// The instruction has refused an integer divisor of zero.
func Remainder(dtype: DataType, a: bits(64), b: bits(64)) => bits(64)
begin
    if IsRealFloat(dtype) then
        return FloatRemainder(dtype, a, b, Nearest);
    elsif IsPlaceholder(dtype) then
        return if IsPlaceholderZero(dtype, b) then Wrap(dtype, Ones{64}) else (UInt(a) MOD AsDivisor(b))[63:0];
    end;
    let dividend = Unpack(dtype, a);
    let divisor = Unpack(dtype, b);
    let rest = (UInt(dividend.significand) MOD AsDivisor(divisor.significand))[63:0];
    let truncated = if dividend.negative then Zeros{64} - rest else rest;
    let stays = IsZero(rest) || dividend.negative == divisor.negative ||
                ChoiceOf(Numerics_Remainder, dtype) == Choice_Truncated;
    return Wrap(dtype, if stays then truncated else truncated + b);
end;

// Both profiles order values in the same way.
func Minimum(dtype: DataType, a: bits(64), b: bits(64)) => bits(64)
begin
    return Extremum(dtype, a, b, FALSE);
end;

func Maximum(dtype: DataType, a: bits(64), b: bits(64)) => bits(64)
begin
    return Extremum(dtype, a, b, TRUE);
end;

// The elementary functions take floats only. pto-v0 gives the true result for special operands, such as zeros,
// infinities and NaNs, and a placeholder for all others.

readonly func IsFiniteAndNotZero(dtype: DataType, x: bits(64)) => boolean
begin
    return !IsNaN(dtype, x) && !IsInfinite(dtype, x) && !IsZeroValue(dtype, x);
end;

readonly func IsFiniteAndPositive(dtype: DataType, x: bits(64)) => boolean
begin
    return IsFiniteAndNotZero(dtype, x) && !IsNegative(dtype, x);
end;

func Sqrt(dtype: DataType, x: bits(64)) => bits(64)
begin
    return if Profile == PtoV0 && IsFiniteAndPositive(dtype, x) then x else FloatSqrt(dtype, x, Nearest);
end;

func Rsqrt(dtype: DataType, x: bits(64)) => bits(64)
begin
    return if Profile == PtoV0 && IsFiniteAndPositive(dtype, x) then x else FloatRsqrt(dtype, x, Nearest);
end;

func Log(dtype: DataType, x: bits(64)) => bits(64)
begin
    if Profile == PtoV0 && IsFiniteAndPositive(dtype, x) && x != One(dtype) then
        return x;
    end;
    return FloatLog(dtype, x, Nearest);
end;

func Exp(dtype: DataType, x: bits(64)) => bits(64)
begin
    return if Profile == PtoV0 && IsFiniteAndNotZero(dtype, x) then x + 1 else FloatExp(dtype, x, Nearest);
end;

func Recip(dtype: DataType, x: bits(64)) => bits(64)
begin
    if Profile == PtoV0 && IsFiniteAndNotZero(dtype, x) then
        return Wrap(dtype, (UInt(Ones{64}) DIVRM AsDivisor(x))[63:0]);
    end;
    return FloatRecip(dtype, x, Nearest);
end;

// pto-v0 converts values only between integer types and to E8M0. In every other case it copies the bits, after
// sign-extending a signed integer of 8 bits or more.
func ConvertElement(src: DataType, dst: DataType, x: bits(64), rounding: Rounding) => bits(64)
begin
    if Profile == PtoV0 && dst != E8M0 && (IsFloat(src) || IsFloat(dst)) then
        return Wrap(dst, if src == S4X2 then x else Extend(src, x));
    end;
    return Convert(src, dst, x, rounding);
end;
