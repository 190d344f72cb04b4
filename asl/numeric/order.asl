// Comparison, minimum and maximum.

type Comparison of enumeration {EQ, NE, LT, LE, GT, GE};

// Maps a value to an unsigned key, so that comparing the keys of two values of one type compares the values. +0 and -0
// have the same key. The key of a NaN means nothing.
readonly func OrderKey(dtype: DataType, x: bits(64)) => bits(64)
begin
    let sign = Formats[[dtype]].sign;
    let negative = !IsZero(x AND sign);
    case Formats[[dtype]].encoding of
        when Encoding_Float =>
            return if negative then sign - (x XOR sign) else sign + x;
        when Encoding_Tapered =>
            let rank = TaperedRank(x[6:0]);
            return (if negative then 512 - rank else 512 + rank)[63:0];
        otherwise =>
            return x XOR sign;
    end;
end;

func RaiseIfSignaling(dtype: DataType, a: bits(64), b: bits(64))
begin
    if IsSignalingNaN(dtype, a) || IsSignalingNaN(dtype, b) then
        Raise(NV);
    end;
end;

// If either operand is a NaN, NE is the only comparison that holds (C21).
func Compare(dtype: DataType, comparison: Comparison, a: bits(64), b: bits(64)) => boolean
begin
    if IsNaN(dtype, a) || IsNaN(dtype, b) then
        RaiseIfSignaling(dtype, a, b);
        return comparison == NE;
    end;
    let left = UInt(OrderKey(dtype, FlushedInput(dtype, a)));
    let right = UInt(OrderKey(dtype, FlushedInput(dtype, b)));
    case comparison of
        when EQ => return left == right;
        when NE => return left != right;
        when LT => return left < right;
        when LE => return left <= right;
        when GT => return left > right;
        when GE => return left >= right;
    end;
end;

// The greater or the lesser of two values of any type. If just one is a NaN, the result is the other. -0 is below +0.
func Extremum(dtype: DataType, first: bits(64), second: bits(64), greater: boolean) => bits(64)
begin
    let a = FlushedInput(dtype, first);
    let b = FlushedInput(dtype, second);
    if IsNaN(dtype, a) || IsNaN(dtype, b) then
        RaiseIfSignaling(dtype, a, b);
        return if !IsNaN(dtype, a) then a else if !IsNaN(dtype, b) then b else CanonicalNaN(dtype);
    end;
    let left = UInt(OrderKey(dtype, a));
    let right = UInt(OrderKey(dtype, b));
    let a_is_greater = left > right || (left == right && HasSignBit(dtype, b));
    return if a_is_greater == greater then a else b;
end;
