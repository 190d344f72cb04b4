// Exact values, independent of any format. Every operation unpacks its operands, computes a Number, and rounds it once.

type NumberKind of enumeration {
    Number_Finite,          // zero included
    Number_Infinite,
    Number_Pole,            // an infinity made from finite operands, as in 1 / 0: rounding it raises DZ
    Number_NaN,
    Number_Invalid          // a signaling NaN, or the result of an invalid operation: rounding it raises NV
};

// A finite Number is significand * 2^exponent. A value that needs more than 64 bits is truncated, well below the bits
// that rounding looks at. Its lowest bit, the sticky bit, is then set to show that the value is inexact.
type Number of record {
    kind: NumberKind,
    negative: boolean,
    significand: bits(64),
    exponent: integer
};

pure func FiniteNumber(negative: boolean, significand: bits(64), exponent: integer) => Number
begin
    return Number {kind = Number_Finite, negative = negative, significand = significand, exponent = exponent};
end;

pure func SpecialNumber(kind: NumberKind, negative: boolean) => Number
begin
    return Number {kind = kind, negative = negative, significand = Zeros{64}, exponent = 0};
end;

pure func ZeroNumber(negative: boolean) => Number
begin
    return FiniteNumber(negative, Zeros{64}, 0);
end;

pure func IntegerNumber(value: integer) => Number
begin
    return FiniteNumber(value < 0, Abs(value)[63:0], 0);
end;

pure func InvalidNumber() => Number
begin
    return SpecialNumber(Number_Invalid, FALSE);
end;

pure func IsZeroNumber(x: Number) => boolean
begin
    return x.kind == Number_Finite && IsZero(x.significand);
end;

pure func IsNaNNumber(x: Number) => boolean
begin
    return x.kind IN {Number_NaN, Number_Invalid};
end;

pure func Negated(x: Number) => Number
begin
    return Number {kind = x.kind, negative = !x.negative, significand = x.significand, exponent = x.exponent};
end;

// floor(log2(|x|)) of a finite x that is not zero.
pure func Binade(x: Number) => integer
begin
    return x.exponent + HighestSetBit(x.significand);
end;

// The significand with its leading one at bit 63.
pure func LeftAligned(x: Number) => bits(64)
begin
    return LSL(x.significand, CountLeadingZeroBits(x.significand));
end;

pure func StickyBit(set: boolean) => bits(64)
begin
    return if set then 1[63:0] else 0[63:0];
end;

// Truncates a significand of 64 bits or more to a finite Number, with a sticky bit.
pure func CutToNumber{N}(negative: boolean, significand: bits(N), exponent: integer) => Number
begin
    let excess = Max(HighestSetBit(significand) - 63, 0);
    let kept = LSR(significand, excess);
    return FiniteNumber(negative, kept[63:0] OR StickyBit(LSL(kept, excess) != significand), exponent + excess);
end;

// The exact value of a valid encoding of any type.
readonly func ExactValue(dtype: DataType, x: bits(64)) => Number
begin
    let format = Formats[[dtype]];
    let negative = !IsZero(x AND format.sign);
    let magnitude = WithoutSign(dtype, x);

    if format.encoding == Encoding_Float && UInt(magnitude) <= UInt(format.largest) then
        // A subnormal has the exponent of the least normal, without the implied one.
        let code = LSR(magnitude, format.padding);
        let field = Max(UInt(LSR(code, format.mantissa_bits)[10:0]), 1);
        let significand = code - LSL((field - 1)[63:0], format.mantissa_bits);
        return FiniteNumber(negative, significand, (field - format.bias) - format.mantissa_bits);
    elsif IsInteger(dtype) then
        return FiniteNumber(negative, if negative then format.sign - magnitude else magnitude, 0);
    elsif IsNaN(dtype, x) then
        return SpecialNumber(if IsSignalingNaN(dtype, x) then Number_Invalid else Number_NaN, FALSE);
    elsif IsInfinite(dtype, x) then
        return SpecialNumber(Number_Infinite, negative);
    elsif format.encoding == Encoding_Scale then
        return FiniteNumber(FALSE, 1[63:0], UInt(x[7:0]) - format.bias);
    elsif IsZero(magnitude) then
        return ZeroNumber(FALSE);
    end;
    let (binade, eighths) = DecodeTapered(x[6:0]);
    return FiniteNumber(negative, ZeroExtend{64}('1' :: eighths), binade - 3);
end;

// An operand as arithmetic, conversions and comparisons see it. Some numerics replace a subnormal with zero.
readonly func FlushedInput(dtype: DataType, x: bits(64)) => bits(64)
begin
    return if ChoiceOf(Numerics_FlushInputs, dtype) == Choice_True then WithoutSubnormal(dtype, x) else x;
end;

readonly func WithoutSubnormal(dtype: DataType, x: bits(64)) => bits(64)
begin
    let value = ExactValue(dtype, x);
    let is_subnormal = dtype != E8M0 && !IsZero(value.significand) && IsTiny(dtype, value, RTZ);
    return if is_subnormal then SignedZero(dtype, value.negative) else x;
end;

// The value of an operand.
readonly func Unpack(dtype: DataType, x: bits(64)) => Number
begin
    return ExactValue(dtype, FlushedInput(dtype, x));
end;
