// The steps of a matrix product. Their operands have been widened to 32 bits. pto-v0 multiplies and adds the raw bits
// of floats and of scales as it does integers, and raises no flag (E7, E8).

// Whether x could be subnormal once it is widened to FP32. The answer may be TRUE for a value that is not.
readonly func MayBeTinyInFP32(dtype: DataType, x: bits(64)) => boolean
begin
    return Formats[[dtype]].bias > 127 || IsZero(WithoutSign(dtype, WithoutSubnormal(dtype, x)));
end;

// Widens one element of a factor to FP32 or a 32-bit integer. A signaling NaN raises NV here, as it would have in its
// first product.
func WidenedInput(dtype: DataType, x: bits(64)) => bits(64)
begin
    if ChoiceOf(Numerics_FlushResults, FP32) == Choice_True && IsRealFloat(dtype) && MayBeTinyInFP32(dtype, x) then
        // Numerics that flush results must not flush a widened operand, so use the quantizers' rules, which never
        // flush.
        return RoundByRules(FP32, Unpack(dtype, x), Nearest, Rules_Quantizer);
    elsif IsRealFloat(dtype) then
        return Convert(dtype, FP32, x, Nearest);
    elsif Profile == PtoV0 && dtype == S4X2 then
        // The official model loads a nibble without its sign (E16).
        return x;
    end;
    return ZeroExtend{64}(Extend(dtype, x)[31:0]);
end;

// sum + a * b, wrapped to 32 bits. Those bits are the same for signed and unsigned operands.
pure func IntegerStep(sum: bits(64), a: bits(64), b: bits(64)) => bits(64)
begin
    return ZeroExtend{64}(sum[31:0] + (UInt(a[31:0]) * UInt(b[31:0]))[31:0]);
end;

// One of the 32-bit cells, which hold the sums and the widened factors. E8M0 scales are in the 8-bit cells.
accessor Cell32(at: integer) <=> value: bits(64)
begin
    readonly getter
        return ZeroExtend{64}(Cells32[[at]]);
    end;

    setter
        Cells32[[at]] = value[31:0];
    end;
end;

// Adds a[m, k] * b[k, n] to sums[m, n], for each k in turn. All three matrices lie in the cells, row by row.
func AccumulateProducts(in_floats: boolean, sums: CellAddress, a: CellAddress, b: CellAddress,
                        rows: Extent, columns: Extent, depth: Extent)
begin
    if in_floats then
        AccumulateFloatProducts(sums, a, b, rows, columns, depth);
    else
        AccumulateIntegerProducts(sums, a, b, rows, columns, depth);
    end;
end;

func AccumulateFloatProducts(sums: CellAddress, a: CellAddress, b: CellAddress,
                             rows: Extent, columns: Extent, depth: Extent)
begin
    pragma twin;
    for m = 0 to rows - 1 do
        for k = 0 to depth - 1 do
            let x = Cell32(a + m * depth + k);
            for n = 0 to columns - 1 do
                let (sum, y) = (Cell32(sums + m * columns + n), Cell32(b + k * columns + n));
                Cell32(sums + m * columns + n) = AccumulateProduct(sum, FP32, x, FP32, y);
            end;
        end;
    end;
end;

func AccumulateIntegerProducts(sums: CellAddress, a: CellAddress, b: CellAddress,
                               rows: Extent, columns: Extent, depth: Extent)
begin
    pragma twin;
    for m = 0 to rows - 1 do
        for k = 0 to depth - 1 do
            let x = Cell32(a + m * depth + k);
            for n = 0 to columns - 1 do
                let (sum, y) = (Cell32(sums + m * columns + n), Cell32(b + k * columns + n));
                Cell32(sums + m * columns + n) = IntegerStep(sum, x, y);
            end;
        end;
    end;
end;

// Where a factor is in the cells, and where its scales are if it has any.
type Factor of record { elements: CellAddress, is_scaled: boolean, scales: CellAddress };

readonly func ScaleAt(factor: Factor, place: integer) => bits(64)
begin
    let unit = if Profile == Hardware then One(E8M0) else 1[63:0];
    return if factor.is_scaled then ZeroExtend{64}(Cells8[[factor.scales + place]]) else unit;
end;

// AccumulateProducts for scaled factors. Each run of `block` elements along k shares one scale.
func AccumulateScaledProducts(in_floats: boolean, sums: CellAddress, a: Factor, b: Factor,
                              rows: Extent, columns: Extent, depth: Extent, block: integer{1..65535})
begin
    pragma twin;
    for m = 0 to rows - 1 do
        for k = 0 to depth - 1 do
            let x = Cell32(a.elements + m * depth + k);
            let x_scale = ScaleAt(a, m * Groups(depth, block) + k DIVRM block);
            for n = 0 to columns - 1 do
                let (sum, y) = (Cell32(sums + m * columns + n), Cell32(b.elements + k * columns + n));
                let y_scale = ScaleAt(b, (k DIVRM block) * columns + n);
                Cell32(sums + m * columns + n) =
                    if in_floats then AccumulateScaledProduct(sum, FP32, x, x_scale, FP32, y, y_scale)
                    else IntegerStep(sum, LowProduct(x, x_scale), LowProduct(y, y_scale));
            end;
        end;
    end;
end;
