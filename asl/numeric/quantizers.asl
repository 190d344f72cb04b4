// The arithmetic of B.FPATR, TQUANT and TDEQUANT, which is the same in both profiles and all numerics (C18).

// Encodes a scaled value in a float or integer type. The quantizers compute on real numbers, so an exact zero is +0.
func RoundQuantized(dtype: DataType, x: Number, rounding: Rounding) => bits(64)
begin
    return RoundByRules(dtype, if IsZeroNumber(x) then ZeroNumber(FALSE) else x, rounding, Rules_Quantizer);
end;

// A finite x, rounded and clamped to the signed intermediate that B.FPATR adds its offset to.
func RoundToIntermediate(width: integer{1..32}, x: Number, mode: RoundingMode) => integer
begin
    let (magnitude, inexact) = RoundAt(x, 0, mode);
    let limit = if x.negative then 1 << (width - 1) else (1 << (width - 1)) - 1;
    if !IsZeroNumber(x) && (Binade(x) >= width || UInt(magnitude) > limit) then
        Raise(OF OR NX);
        return WithSign(x.negative, limit);
    elsif inexact then
        Raise(NX);
    end;
    return WithSign(x.negative, UInt(magnitude[31:0]));
end;

// One element of TQUANT: x * scale + zero_point, rounded once to an 8-bit integer. x and the scale are FP32, and the
// scale is finite. A finite result wraps or clamps without raising OF. An infinity always clamps, even without Sat.
func QuantizeAffine(dst: DataType, x: bits(64), scale: bits(64), zero_point: bits(64), rounding: Rounding) => bits(64)
begin
    var product = ExactProduct(ExactValue(FP32, x), ExactValue(FP32, scale));
    if product.kind != Number_Finite then
        return RoundQuantized(dst, product, Rounding {mode = rounding.mode, saturate = TRUE});
    end;

    // Every nonzero multiple of 2^10 is out of range and has zeros in its low 8 bits, so a greater exponent would give
    // the same result. Limiting the exponent keeps the sum exact.
    product.exponent = Min(product.exponent, 10);
    let sum = ExactSum(product, ExactValue(dst, Wrap(dst, zero_point)), rounding.mode);
    let (wrapped, inexact, overflow) = RoundAndWrap(dst, sum, rounding.mode);
    if inexact then
        Raise(NX);
    end;
    return if overflow && rounding.saturate then FiniteEnd(dst, sum.negative) else wrapped;
end;

// One element of TDEQUANT: (x - zero_point) * scale, from an 8-bit integer to FP32. Sat has no effect.
func DequantizeAffine(src: DataType, x: bits(64), scale: bits(64), zero_point: bits(64), mode: RoundingMode) => bits(64)
begin
    let difference = IntegerNumber(SInt(Extend(src, x) - Extend(src, zero_point)));
    let product = ExactProduct(difference, ExactValue(FP32, scale));
    return RoundQuantized(FP32, product, Rounding {mode = mode, saturate = FALSE});
end;
