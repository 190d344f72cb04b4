// Algebra on Numbers. Nothing here rounds or raises a flag. Operands are exact, with at most 60 significant bits.

// Chooses the operand that is a NaN. A signaling one comes first, so that rounding the result raises NV.
pure func EitherNaN(a: Number, b: Number) => Number
begin
    return if a.kind == Number_Invalid || !IsNaNNumber(b) then a else b;
end;

// The mode decides only the sign of a zero: opposite signs cancel to -0 under RTM, and otherwise to +0 (C10).
pure func ExactSum(a: Number, b: Number, mode: RoundingMode) => Number
begin
    if a.kind == Number_Finite && b.kind == Number_Finite then
        return AlignAndAdd{64}(a.negative, a.significand, a.exponent, b, mode);
    elsif IsNaNNumber(a) || IsNaNNumber(b) then
        return EitherNaN(a, b);
    elsif a.kind == b.kind && a.negative != b.negative then
        return InvalidNumber();
    end;
    return if a.kind == Number_Finite then b else a;
end;

// Adds two finite values in N bits. The first is given as its sign, significand and exponent, because it may be a
// product that is too wide for a Number.
pure func AlignAndAdd{N}(negative: boolean, significand: bits(N), exponent: integer, b: Number,
                         mode: RoundingMode) => Number
begin
    // The greater operand goes just below the top bit, which leaves room for a carry.
    let a_binade = exponent + HighestSetBit(significand);
    let binade = if IsZero(significand) then Binade(b)
                 else if IsZero(b.significand) then a_binade
                 else Max(a_binade, Binade(b));
    let place = binade - (N - 2);
    let left = ShiftSticky{N}(significand, place - exponent);
    let right = ShiftSticky{N}(ZeroExtend{N}(b.significand), place - b.exponent);

    if negative == b.negative then
        return CutToNumber{N}(negative, left + right, place);
    elsif left == right then
        return ZeroNumber(mode == RTM);
    elsif UInt(left) > UInt(right) then
        return CutToNumber{N}(negative, left - right, place);
    end;
    return CutToNumber{N}(b.negative, right - left, place);
end;

// Shifts right, and sets the lowest bit if any bit that was shifted out is set. A negative distance shifts left.
pure func ShiftSticky{N}(x: bits(N), distance: integer) => bits(N)
begin
    if distance <= 0 then
        return LSL(x, -distance);
    end;
    let kept = LSR(x, distance);
    return if LSL(kept, distance) == x then kept else kept OR ZeroExtend{N}('1');
end;

// Whether both significands fit in 30 bits, as they do in every type but FP64 and the wide integers.
pure func HasNarrowProduct(a: Number, b: Number) => boolean
begin
    return IsZero((a.significand OR b.significand)[63:30]);
end;

pure func WideProduct(a: Number, b: Number) => bits(128)
begin
    return (UInt(a.significand) * UInt(b.significand))[127:0];
end;

pure func ExactProduct(a: Number, b: Number) => Number
begin
    let negative = a.negative != b.negative;
    if a.kind == Number_Finite && b.kind == Number_Finite then
        let exponent = a.exponent + b.exponent;
        if HasNarrowProduct(a, b) then
            return FiniteNumber(negative, (UInt(a.significand[29:0]) * UInt(b.significand[29:0]))[63:0], exponent);
        end;
        return CutToNumber{128}(negative, WideProduct(a, b), exponent);
    elsif IsNaNNumber(a) || IsNaNNumber(b) then
        return EitherNaN(a, b);
    elsif IsZeroNumber(a) || IsZeroNumber(b) then
        return InvalidNumber();
    end;
    return SpecialNumber(Number_Infinite, negative);
end;

// a * b + c. Zero times infinity is invalid even when c is a quiet NaN (C15).
pure func ExactMulAdd(a: Number, b: Number, c: Number, mode: RoundingMode) => Number
begin
    if !HasNarrowProduct(a, b) && a.kind == Number_Finite && b.kind == Number_Finite && c.kind == Number_Finite then
        return AlignAndAdd{128}(a.negative != b.negative, WideProduct(a, b), a.exponent + b.exponent, c, mode);
    end;
    return ExactSum(ExactProduct(a, b), c, mode);
end;

// The first N bits of the fraction numerator / denominator, and whether any later bit is set. This is long division,
// with digits narrow enough that each partial dividend fits in 63 bits. The denominator must be below 2^55.
pure func DivideFraction{N}(numerator: bits(64), denominator: bits(64)) => (bits(N), boolean)
begin
    let digit_bits = if IsZero(denominator[63:31]) then 32 else 8;
    let divisor = UInt(denominator) as integer{1..2^55};
    var quotient = Zeros{N};
    var rest = numerator;
    for digit = 1 to N DIVRM digit_bits do
        let dividend = UInt(LSL(rest, digit_bits)[62:0]);
        quotient = LSL(quotient, digit_bits) OR ZeroExtend{N}((dividend DIVRM divisor)[31:0]);
        rest = (dividend MOD divisor)[63:0];
    end;
    return (quotient, !IsZero(rest));
end;

pure func ExactQuotient(a: Number, b: Number) => Number
begin
    let negative = a.negative != b.negative;
    if IsNaNNumber(a) || IsNaNNumber(b) then
        return EitherNaN(a, b);
    elsif a.kind == Number_Infinite then
        return if b.kind == Number_Infinite then InvalidNumber() else SpecialNumber(Number_Infinite, negative);
    elsif IsZeroNumber(b) then
        return if IsZeroNumber(a) then InvalidNumber() else SpecialNumber(Number_Pole, negative);
    elsif IsZeroNumber(a) || b.kind == Number_Infinite then
        return ZeroNumber(negative);
    end;

    // With the divisor's leading one a place above the dividend's, the quotient lies between 1/4 and 1.
    let spare = CountLeadingZeroBits(a.significand OR b.significand);
    let (quotient, inexact) = DivideFraction{64}(LSR(LeftAligned(a), spare), LSR(LeftAligned(b), spare - 1));
    return FiniteNumber(negative, quotient OR StickyBit(inexact), (Binade(a) - Binade(b)) - 63);
end;

// a - b * trunc(a / b). The result has the sign of a, even if it is zero.
pure func ExactTruncatedRemainder(a: Number, b: Number) => Number
begin
    if IsNaNNumber(a) || IsNaNNumber(b) then
        return EitherNaN(a, b);
    elsif a.kind == Number_Infinite || IsZeroNumber(b) then
        return InvalidNumber();
    end;

    // Within one format, a lesser exponent means a lesser magnitude, and then a is its own remainder.
    var rest = a;
    if b.kind == Number_Finite && a.exponent >= b.exponent then
        // Take a's significand * 2^distance modulo b's, by shifting in at most `stride` zeros at a time.
        let divisor = UInt(b.significand) as integer{1..2^55};
        let stride = CountLeadingZeroBits(b.significand) - 1;
        var residue = (UInt(a.significand[62:0]) MOD divisor)[63:0];
        var distance = a.exponent - b.exponent;
        while distance > 0 looplimit 2048 do
            residue = (UInt(LSL(residue, Min(distance, stride))[62:0]) MOD divisor)[63:0];
            distance = distance - stride;
        end;
        rest = FiniteNumber(a.negative, residue, b.exponent);
    end;
    return rest;
end;

// a - b * floor(a / b). The result has the sign of b, even if it is zero (C22).
pure func ExactRemainder(a: Number, b: Number) => Number
begin
    let rest = ExactTruncatedRemainder(a, b);
    if IsNaNNumber(rest) then
        return rest;
    elsif IsZeroNumber(rest) then
        return ZeroNumber(b.negative);
    end;
    return if rest.negative == b.negative then rest else ExactSum(rest, b, RNE);
end;

// The square root of radicand * 2^exponent, found one bit at a time. `inexact` says that the true radicand has more
// bits than were given.
pure func DigitRoot(radicand: bits(128), exponent: integer, inexact: boolean, digits: integer) => Number
begin
    // Pair the bits off from the binary point, and start with the first pair that is not zero.
    let zeros = CountLeadingZeroBits(radicand);
    let shift = if IsEven(exponent - zeros) then zeros else zeros - 1;
    var pending = LSL(radicand, shift);
    var root = Zeros{64};
    var rest = Zeros{64};
    for digit = 1 to digits do
        rest = rest[61:0] :: pending[127:126];
        pending = LSL(pending, 2);
        let trial = root[61:0] :: '01';
        let fits = UInt(rest) >= UInt(trial);
        rest = if fits then rest - trial else rest;
        root = root[62:0] :: (if fits then '1' else '0');
    end;
    let sticky = StickyBit(inexact || !IsZero(rest) || !IsZero(pending));
    return FiniteNumber(FALSE, LSL(root, 1) OR sticky, (((exponent - shift) DIV 2) + 63) - digits);
end;

// The square root, to `digits` significant bits followed by a sticky bit.
pure func ExactRoot(x: Number, digits: integer) => Number
begin
    if IsNaNNumber(x) || IsZeroNumber(x) then
        return x;
    elsif x.negative then
        return InvalidNumber();
    elsif x.kind == Number_Infinite then
        return x;
    end;
    return DigitRoot(ZeroExtend{128}(x.significand), x.exponent, FALSE, digits);
end;

pure func ExactReciprocalRoot(x: Number, digits: integer) => Number
begin
    if IsNaNNumber(x) then
        return x;
    elsif IsZeroNumber(x) then
        return SpecialNumber(Number_Pole, x.negative);
    elsif x.negative then
        return InvalidNumber();
    elsif x.kind == Number_Infinite then
        return ZeroNumber(FALSE);
    end;
    // 2^binade / 4x lies in (1/8, 1/4].
    let numerator = PowerOfTwo(HighestSetBit(x.significand));
    let (reciprocal, inexact) = DivideFraction{128}(numerator, LSL(x.significand, 2));
    return DigitRoot(reciprocal, -126 - Binade(x), inexact, digits);
end;
