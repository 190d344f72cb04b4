// The exponential and the logarithm, close enough to round correctly in every format and mode (C19).
//
// Each is a power series in fixed point. An estimate in 64 bits decides the rounding of nearly every result in FP32 or
// a narrower format. The remaining results, and all those in FP64, are computed in 192 bits, with an error below
// 2^-178. The hardest FP64 case known, the exponential of the number just below 2^-52, needs an error below 2^-158.

// ln(2) * 2^192
constant LogOfTwo: bits(192) = 0xB172_17F7_D1CF_79AB_C9E3_B398_03F2_F6AF_40F3_4326_7298_B62D[191:0];
// log2(e) * 2^191
constant Log2OfE: bits(192) = 0xB8AA_3B29_5C17_F0BB_BE87_FED0_691D_3E88_EB57_7AA8_DD69_5A58[191:0];

constant SeriesLength = 42;
constant ShortSeriesLength = 17;

// Coefficients have one bit before the binary point.
type Series of array[[SeriesLength]] of bits(192);

// 2^f is the sum of (ln(2)^n / n!) * f^n.
pure func TabulatePowerSeries() => Series
begin
    var series: Series;
    var coefficient: integer = 1 << 191;
    for n = 0 to SeriesLength - 1 do
        series[[n]] = coefficient[191:0];
        coefficient = ((coefficient * UInt(LogOfTwo)) >> 192) DIVRM (n + 1);
    end;
    return series;
end;

// atanh(s) / s is the sum of (1 / (2n + 1)) * (s^2)^n.
pure func TabulateAtanhSeries() => Series
begin
    var series: Series;
    for n = 0 to SeriesLength - 1 do
        series[[n]] = ((1 << 191) DIVRM (2 * n + 1))[191:0];
    end;
    return series;
end;

let PowerSeries: Series = TabulatePowerSeries();
let AtanhSeries: Series = TabulateAtanhSeries();

// x times a fixed-point number in [0, 1), rounded down.
pure func TimesFraction{N}(x: bits(N), fraction: bits(N)) => bits(N)
begin
    return (UInt(x) * UInt(fraction))[N +: N];
end;

pure func LeadingBits{N}(x: bits(192)) => bits(N)
begin
    return x[192 - N +: N];
end;

// Sets the sticky bit of an estimate. The true result is never exact: apart from exp(0) and log(1), neither function
// has a rational value at a rational point.
pure func Irrational(x: Number) => Number
begin
    return FiniteNumber(x.negative, LeftAligned(x) OR StickyBit(TRUE), Binade(x) - 63);
end;

// Whether every value within 2^error of the estimate has the same first 26 bits. If so, all of those values round to
// the same result in FP32 or a narrower format.
pure func IsSettled(estimate: Number, error: integer) => boolean
begin
    let slack = PowerOfTwo(Min(error - estimate.exponent, 38));
    return (estimate.significand - slack)[63:38] == (estimate.significand + slack)[63:38];
end;

// e^x = 2^whole * 2^fraction, where whole + fraction = x * log2(e). The caller ensures that |x| < 1024.
readonly func EstimateExp{N}(x: Number, log2_of_e: bits(N)) => Number
begin
    let product = (UInt(LeftAligned(x)) * UInt(log2_of_e))[0 +: N + 64];
    let magnitude = LSR(product, 62 - Binade(x));
    let power = if x.negative then Zeros{N + 64} - magnitude else magnitude;

    var sum = Zeros{N};
    for n = (if N == 64 then ShortSeriesLength else SeriesLength) - 1 downto 0 do
        sum = LeadingBits{N}(PowerSeries[[n]]) + TimesFraction{N}(sum, power[0 +: N]);
    end;
    return Irrational(CutToNumber{N}(FALSE, sum, SInt(power[N +: 16]) - (N - 1)));
end;

// `double` says that the result will be rounded to FP64, for which the short estimate is never enough.
readonly func ExactExp(x: Number, double: boolean) => Number
begin
    if IsNaNNumber(x) then
        return x;
    elsif x.kind == Number_Infinite then
        return if x.negative then ZeroNumber(FALSE) else x;
    elsif IsZeroNumber(x) then
        return IntegerNumber(1);
    elsif Binade(x) >= 10 then                  // far outside every format
        return Irrational(FiniteNumber(FALSE, 1[63:0], WithSign(x.negative, 2000)));
    elsif Binade(x) < -60 then                  // the result is just below or above one
        return if x.negative then FiniteNumber(FALSE, Ones{64}, -64) else Irrational(IntegerNumber(1));
    end;

    if !double then
        let estimate = EstimateExp{64}(x, Log2OfE[191:128]);
        if IsSettled(estimate, Binade(estimate) - 50) then
            return estimate;
        end;
    end;
    return EstimateExp{192}(x, Log2OfE);
end;

// With x = m * 2^k and m in [3/4, 3/2): ln(x) = k * ln(2) + 2 * atanh(s), where s = (m - 1) / (m + 1).
readonly func EstimateLog{N}(x: Number, log_of_two: bits(N)) => Number
begin
    let below_one = LeftAligned(x)[62] == '1';
    let k = if below_one then Binade(x) + 1 else Binade(x);
    let m = x.significand;
    let one = PowerOfTwo(k - x.exponent);
    let (s, -) = DivideFraction{N}(if below_one then one - m else m - one, m + one);

    let square = TimesFraction{N}(s, s);
    var sum = Zeros{N};
    for n = (if N == 64 then ShortSeriesLength else SeriesLength) - 1 downto 0 do
        sum = LeadingBits{N}(AtanhSeries[[n]]) + TimesFraction{N}(sum, square);
    end;

    let log_m = ZeroExtend{N + 64}(LSL(TimesFraction{N}(sum, s), 2));
    let log_power = (SInt(k[11:0]) * UInt(log_of_two))[0 +: N + 64];
    let total = if below_one then log_power - log_m else log_power + log_m;
    let negative = total[N + 63] == '1';
    return Irrational(CutToNumber{N + 64}(negative, if negative then Zeros{N + 64} - total else total, -N));
end;

readonly func ExactLog(x: Number, double: boolean) => Number
begin
    if IsNaNNumber(x) then
        return x;
    elsif IsZeroNumber(x) then
        return SpecialNumber(Number_Pole, TRUE);
    elsif x.negative then
        return InvalidNumber();
    elsif x.kind == Number_Infinite then
        return x;
    elsif Binade(x) == 0 && IsZero(LeftAligned(x)[62:0]) then
        return ZeroNumber(FALSE);
    end;

    if !double then
        let estimate = EstimateLog{64}(x, LogOfTwo[191:128]);
        if IsSettled(estimate, Max(Binade(estimate), 0) - 54) then
            return estimate;
        end;
    end;
    return EstimateLog{192}(x, LogOfTwo);
end;
