// What can be told from a value's bits without any arithmetic.

// Keeps the bits that fit an element.
readonly func Wrap(dtype: DataType, x: bits(64)) => bits(64)
begin
    return x AND Formats[[dtype]].element;
end;

// Sign-extends or zero-extends an integer to 64 bits. This is `pure` because it overloads a pure standard function.
pure func Extend(dtype: DataType, x: bits(64)) => bits(64)
begin
    case dtype of
        when S32  => return SignExtend{64}(x[31:0]);
        when S16  => return SignExtend{64}(x[15:0]);
        when S8   => return SignExtend{64}(x[7:0]);
        when S4X2 => return SignExtend{64}(x[3:0]);
        when U32  => return ZeroExtend{64}(x[31:0]);
        when U16  => return ZeroExtend{64}(x[15:0]);
        when U8   => return ZeroExtend{64}(x[7:0]);
        when U4X2 => return ZeroExtend{64}(x[3:0]);
        otherwise => return x;
    end;
end;

readonly func IntegerValue(dtype: DataType, x: bits(64)) => integer{-(2^63)..2^64 - 1}
begin
    if IsSigned(dtype) then
        return SInt(Extend(dtype, x));
    end;
    return UInt(Wrap(dtype, x));
end;

// FALSE if a bit that must be zero is set. Such a pattern is neither a number nor a NaN, and arithmetic refuses it.
readonly func IsValidEncoding(dtype: DataType, x: bits(64)) => boolean
begin
    return IsZero(x AND NOT Formats[[dtype]].valid);
end;

// Whether x is the zero or the NaN of an FNUZ format. The top bit tells those two apart, and so is not a sign.
readonly func HasNoSign(dtype: DataType, x: bits(64)) => boolean
begin
    return Formats[[dtype]].is_fnuz && IsZero(x AND NOT Formats[[dtype]].sign);
end;

readonly func WithoutSign(dtype: DataType, x: bits(64)) => bits(64)
begin
    return if HasNoSign(dtype, x) then x else x AND NOT Formats[[dtype]].sign;
end;

readonly func HasSignBit(dtype: DataType, x: bits(64)) => boolean
begin
    return !IsZero(x AND Formats[[dtype]].sign);
end;

readonly func HasNaN(dtype: DataType) => boolean
begin
    return !IsZero(Formats[[dtype]].nan);
end;

readonly func HasInfinity(dtype: DataType) => boolean
begin
    return !IsZero(Formats[[dtype]].infinity);
end;

readonly func IsNaN(dtype: DataType, x: bits(64)) => boolean
begin
    let format = Formats[[dtype]];
    if format.encoding == Encoding_Tapered || format.is_fnuz then
        return x == format.nan;
    end;
    return UInt(x AND NOT format.sign) > UInt(format.last_number) && IsValidEncoding(dtype, x);
end;

readonly func IsSignalingNaN(dtype: DataType, x: bits(64)) => boolean
begin
    let quiet = Formats[[dtype]].quiet;
    return (x AND quiet) != quiet && IsNaN(dtype, x);
end;

readonly func IsInfinite(dtype: DataType, x: bits(64)) => boolean
begin
    return HasInfinity(dtype) && WithoutSign(dtype, x) == Formats[[dtype]].infinity;
end;

// Whether x is +0 or -0. E8M0 has no zero.
readonly func IsZeroValue(dtype: DataType, x: bits(64)) => boolean
begin
    case Formats[[dtype]].encoding of
        when Encoding_Float => return IsZero(WithoutSign(dtype, x));
        when Encoding_Scale => return FALSE;
        otherwise => return IsZero(x);
    end;
end;

// -0 counts as negative, and a NaN never does.
readonly func IsNegative(dtype: DataType, x: bits(64)) => boolean
begin
    return HasSignBit(dtype, x) && !IsNaN(dtype, x);
end;

// The NaN that operations produce. A format that has no NaN gives +0 (C4).
readonly func CanonicalNaN(dtype: DataType) => bits(64)
begin
    return Formats[[dtype]].nan;
end;

readonly func LargestFinite(dtype: DataType) => bits(64)
begin
    return Formats[[dtype]].largest;
end;

// The most negative finite value, or the code 0 in a type that has no sign.
readonly func LowestFinite(dtype: DataType) => bits(64)
begin
    let format = Formats[[dtype]];
    return if format.encoding IN {Encoding_Float, Encoding_Tapered} then format.sign OR format.largest else format.sign;
end;

readonly func FiniteEnd(dtype: DataType, negative: boolean) => bits(64)
begin
    return if negative then LowestFinite(dtype) else LargestFinite(dtype);
end;

readonly func One(dtype: DataType) => bits(64)
begin
    return Formats[[dtype]].one;
end;
