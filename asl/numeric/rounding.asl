// From a Number to the bits of a format. The rules for ties, overflow, underflow, infinities and NaNs are all here,
// and so are the flags of all arithmetic. C1, C2, ... are the rulings in docs/numerics.md.

type RoundingMode of enumeration {
    RNE,    // to nearest, ties to even
    RTZ,    // toward zero
    RTM,    // toward minus infinity
    RTP,    // toward plus infinity
    RNA,    // to nearest, ties away from zero
    RTO,    // to the odd neighbour
    RHB     // to nearest, ties toward plus infinity
};

type Rounding of record {
    mode: RoundingMode,
    saturate: boolean
};

let Nearest: Rounding = Rounding {mode = RNE, saturate = FALSE};

// B.FPATR, TQUANT and TDEQUANT treat the ends of the range in their own way (C18), whatever the numerics are.
type RoundingRules of enumeration {Rules_Standard, Rules_Quantizer};

// Whether rounding increases the magnitude. `odd` is the last bit that is kept, and `dropped` is the fraction below it.
pure func RoundsAway(mode: RoundingMode, negative: boolean, odd: boolean, dropped: bits(64)) => boolean
begin
    let half = dropped[63] == '1';
    let more = !IsZero(dropped[62:0]);
    case mode of
        when RNE => return half && (more || odd);
        when RNA => return half;
        when RHB => return half && (more || !negative);
        when RTZ => return FALSE;
        when RTM => return (half || more) && negative;
        when RTP => return (half || more) && !negative;
        when RTO => return (half || more) && !odd;
    end;
end;

// Splits |x| / 2^place into the low 64 bits of its whole part, and the first 64 bits of its fraction.
pure func SplitAt(x: Number, place: integer) => (bits(64), bits(64))
begin
    let shift = place - x.exponent;
    if shift <= 0 then
        return (LSL(x.significand, -shift), Zeros{64});
    elsif shift <= 64 then
        return (LSR(x.significand, shift), LSL(x.significand, 64 - shift));
    end;
    return (Zeros{64}, StickyBit(!IsZero(x.significand)));
end;

// |x| / 2^place, rounded to a whole number, and whether that was inexact.
pure func RoundAt(x: Number, place: integer, mode: RoundingMode) => (bits(64), boolean)
begin
    let (kept, dropped) = SplitAt(x, place);
    return (if RoundsAway(mode, x.negative, kept[0] == '1', dropped) then kept + 1 else kept, !IsZero(dropped));
end;

func Round(dtype: DataType, x: Number, rounding: Rounding) => bits(64)
begin
    return RoundByRules(dtype, x, rounding, Rules_Standard);
end;

func RoundByRules(dtype: DataType, x: Number, rounding: Rounding, rules: RoundingRules) => bits(64)
begin
    case Formats[[dtype]].encoding of
        when Encoding_Float, Encoding_Tapered => return RoundToFloat(dtype, x, rounding, rules);
        when Encoding_Scale => return RoundToScale(dtype, x, rounding);
        otherwise => return RoundToInteger(dtype, x, rounding, rules);
    end;
end;

// Floats

func RoundToFloat(dtype: DataType, x: Number, rounding: Rounding, rules: RoundingRules) => bits(64)
begin
    if x.kind != Number_Finite then
        return EncodeSpecial(dtype, x, rounding.saturate && (rules == Rules_Quantizer || !EscapesSaturation(dtype, x)));
    elsif IsZero(x.significand) then
        return SignedZero(dtype, x.negative);
    end;

    let quantizer = rules == Rules_Quantizer;
    let (code, inexact, overflow) = RoundMagnitude(dtype, x, rounding.mode);

    // Overflow is normally detected after rounding (C2). In the 8-bit formats, the quantizers detect it before.
    let tests_range_first = if quantizer then ElementBits(dtype) == 8
                            else ChoiceOf(Numerics_RangeTest, dtype) == Choice_Before;
    if overflow || (tests_range_first && RoundMagnitude(dtype, x, AwayFromZero(x)).item2) then
        Raise(OF OR NX);
        let saturate = rounding.saturate || Formats[[dtype]].saturates;
        return BeyondRange(dtype, x.negative, saturate || (!quantizer && OverflowStops(dtype, x, rounding.mode)));
    end;

    // Underflow. Testing for tininess before rounding is the same as testing after rounding toward zero.
    let tests_tininess_first = quantizer || ChoiceOf(Numerics_Tininess, dtype) == Choice_Before;
    let tininess_mode = if tests_tininess_first then RTZ else rounding.mode;
    let flushed = ChoiceOf(Numerics_FlushResults, dtype) == Choice_True && !quantizer &&
                  IsTiny(dtype, x, tininess_mode);
    if inexact || flushed then
        Raise(if IsTiny(dtype, x, tininess_mode) then UF OR NX else NX);
    end;
    if IsZero(code) || flushed then
        // The sign survives (C10), except in the quantizers' 8-bit formats.
        let loses_sign = if quantizer then ElementBits(dtype) == 8
                         else ChoiceOf(Numerics_RoundedZero, dtype) == Choice_Positive;
        return SignedZero(dtype, x.negative && !loses_sign);
    end;
    return if x.negative then code OR Formats[[dtype]].sign else code;
end;

// Whether overflow gives the largest finite value. In IEEE 754 it does if the mode rounds x toward zero (C1).
readonly func OverflowStops(dtype: DataType, x: Number, mode: RoundingMode) => boolean
begin
    let choice = OverflowChoice(dtype, mode);
    return if choice == Choice_Ieee then !RoundsAway(mode, x.negative, TRUE, Ones{64}) else choice == Choice_Largest;
end;

// Whether the numerics say that Sat does not apply to this NaN or infinity.
readonly func EscapesSaturation(dtype: DataType, x: Number) => boolean
begin
    return (ChoiceOf(Numerics_SaturatedNan, dtype) == Choice_Nan && IsNaNNumber(x)) ||
           (ChoiceOf(Numerics_SaturatedInfinity, dtype) == Choice_Infinity && !IsNaNNumber(x) && HasInfinity(dtype));
end;

pure func AwayFromZero(x: Number) => RoundingMode
begin
    return if x.negative then RTM else RTP;
end;

// Rounds |x| to a code of the format. Also says whether that was inexact, and whether it overflowed.
readonly func RoundMagnitude(dtype: DataType, x: Number, mode: RoundingMode) => (bits(64), boolean, boolean)
begin
    let format = Formats[[dtype]];
    if format.encoding == Encoding_Tapered then
        return RoundTaperedMagnitude(x, mode);
    end;

    // Subnormals have the same spacing as the values of the least normal binade.
    let field = Max(Binade(x) + format.bias, 1);
    if field >= 1 << format.exponent_bits then
        return (Zeros{64}, TRUE, TRUE);
    end;
    let (significand, inexact) = RoundAt(x, (field - format.bias) - format.mantissa_bits, mode);

    // The implied one adds to the exponent field, and so does a carry out of the mantissa.
    let code = LSL(LSL((field - 1)[63:0], format.mantissa_bits) + significand, format.padding);
    return (code, inexact, UInt(code) > UInt(format.largest));
end;

readonly func RoundTaperedMagnitude(x: Number, mode: RoundingMode) => (bits(64), boolean, boolean)
begin
    let binade = Max(Binade(x), TaperedLeastBinade);
    let mantissa_bits = TaperedMantissaBits(binade);
    let (kept, dropped) = SplitAt(x, binade - mantissa_bits);

    // A binade without a mantissa has one value, which counts as odd if its code is odd (C9).
    let odd = kept[0] == '1' && (mantissa_bits > 0 || EncodeTapered(binade, '000')[0] == '1');
    let rounded = LSL(if RoundsAway(mode, x.negative, odd, dropped) then kept + 1 else kept, 3 - mantissa_bits);

    let final_binade = binade + UInt(rounded[4]);
    let code = if IsZero(rounded) then Zeros{64} else ZeroExtend{64}(EncodeTapered(final_binade, rounded[2:0]));
    return (code, !IsZero(dropped), final_binade > TaperedGreatestBinade || code == Formats[[HiF8]].infinity);
end;

// Whether x would round to less than the least normal if the exponent had no lower bound (C7). To test the unrounded x,
// pass RTZ.
readonly func IsTiny(dtype: DataType, x: Number, mode: RoundingMode) => boolean
begin
    let format = Formats[[dtype]];
    let binade = Binade(x);
    if !format.underflows || binade + format.bias >= 1 then
        return FALSE;
    end;
    let (significand, -) = RoundAt(x, binade - format.mantissa_bits, mode);
    return (binade + format.bias) + (HighestSetBit(significand) - format.mantissa_bits) < 1;
end;

readonly func SignedZero(dtype: DataType, negative: boolean) => bits(64)
begin
    let format = Formats[[dtype]];
    return if negative && format.encoding == Encoding_Float && !format.is_fnuz then format.sign else Zeros{64};
end;

// The result of an overflow. It is infinity if the format has one, or else its NaN (C3), or else its last finite value
// (C4). With `clamp` it is always the last finite value.
readonly func BeyondRange(dtype: DataType, negative: boolean, clamp: boolean) => bits(64)
begin
    let format = Formats[[dtype]];
    if clamp || !HasNaN(dtype) then
        return FiniteEnd(dtype, negative);
    elsif !HasInfinity(dtype) then
        return if format.saturates then FiniteEnd(dtype, negative) else format.nan;
    end;
    return if negative then format.sign OR format.infinity else format.infinity;
end;

func EncodeSpecial(dtype: DataType, x: Number, saturate: boolean) => bits(64)
begin
    if IsNaNNumber(x) then
        if x.kind == Number_Invalid || !HasNaN(dtype) then          // C4
            Raise(NV);
        end;
        return if saturate then Zeros{64} else CanonicalNaN(dtype); // C5
    elsif x.kind == Number_Pole then
        Raise(DZ);
    elsif saturate || !HasInfinity(dtype) then                      // C3, C4, C6
        Raise(OF OR NX);
    end;
    return BeyondRange(dtype, x.negative, saturate);
end;

// Integers

// A finite x, rounded to a whole number: its low bits, whether it is inexact, and whether the type cannot hold it.
readonly func RoundAndWrap(dtype: DataType, x: Number, mode: RoundingMode) => (bits(64), boolean, boolean)
begin
    let (magnitude, inexact) = RoundAt(x, 0, mode);
    let limit = FiniteEnd(dtype, x.negative);       // as an unsigned number, the lowest code is its own magnitude
    let overflow = UInt(magnitude) > UInt(limit) || (!IsZero(x.significand) && Binade(x) >= 64);
    return (Wrap(dtype, if x.negative then Zeros{64} - magnitude else magnitude), inexact, overflow);
end;

func RoundToInteger(dtype: DataType, x: Number, rounding: Rounding, rules: RoundingRules) => bits(64)
begin
    let quantizer = rules == Rules_Quantizer;
    let (wrapped, inexact, overflow) = RoundAndWrap(dtype, x, rounding.mode);

    if x.kind == Number_Finite && !overflow then
        if inexact then
            Raise(NX);
        end;
        return wrapped;
    elsif rounding.saturate then                                    // C12
        let no_clamp = ChoiceOf(Numerics_SaturatedInfinity, dtype) == Choice_Infinity && !quantizer &&
                       x.kind != Number_Finite;
        Raise(if IsNaNNumber(x) || no_clamp then NV else OF OR NX);
        return if IsNaNNumber(x) then Zeros{64} else FiniteEnd(dtype, x.negative);
    elsif !quantizer then
        return UnfitInteger(dtype, x, wrapped, LowestFinite(dtype), LargestFinite(dtype));
    elsif x.kind == Number_Finite then
        Raise(OF OR NX);
        return wrapped;
    end;
    Raise(NV);
    return LowestFinite(dtype);
end;

// The result, without Sat, for an x that is not among the integers from `lowest` to `largest`. By default it is the
// indefinite value (C11), which is the least signed or the greatest unsigned number.
func UnfitInteger(dtype: DataType, x: Number, wrapped: bits(64), lowest: bits(64), largest: bits(64)) => bits(64)
begin
    let for_nan = ChoiceOf(Numerics_IntegerNan, dtype);
    let for_number = ChoiceOf(Numerics_IntegerOverflow, dtype);
    if for_number == Choice_Wrap && x.kind == Number_Finite then
        Raise(OF OR NX);
        return wrapped;
    end;
    Raise(NV);
    if for_nan != Choice_Indefinite && IsNaNNumber(x) then
        return if for_nan == Choice_Zero then Zeros{64} else largest;
    elsif for_number != Choice_Indefinite && !IsNaNNumber(x) then
        return if x.negative then lowest else largest;
    end;
    return if IsSigned(dtype) then lowest else largest;
end;

// E8M0

// The first 64 bits of the square root of two.
constant RootOfTwo = 0xB504_F333_F9DE_6484;

// The mode rounds log2(x), not x itself. The range is tested before rounding.
func RoundToScale(dtype: DataType, x: Number, rounding: Rounding) => bits(64)
begin
    let format = Formats[[dtype]];
    if IsNaNNumber(x) || x.negative || IsZeroNumber(x) then
        Raise(NV);
        return format.nan;
    end;

    let binade = Binade(x);
    let exact = IsZero(LeftAligned(x)[62:0]);
    if x.kind != Number_Finite || binade > format.bias || (binade == format.bias && !exact) then
        Raise(OF OR NX);
        return if rounding.saturate then format.largest else format.nan;
    elsif binade < -format.bias then
        Raise(UF OR NX);
        return if rounding.saturate then Zeros{64} else format.nan;
    elsif exact then
        return (binade + format.bias)[63:0];
    end;

    // log2(x) is never exactly halfway between two integers, so it rounds in the same way as binade + 1/4 if it is
    // below halfway, and as binade + 3/4 if it is above.
    let quarters = 4 * binade + (if UInt(LeftAligned(x)) > RootOfTwo then 3 else 1);
    let (magnitude, -) = RoundAt(IntegerNumber(quarters), 2, rounding.mode);
    Raise(NX);
    return (WithSign(quarters < 0, UInt(magnitude[7:0])) + format.bias)[63:0];
end;
