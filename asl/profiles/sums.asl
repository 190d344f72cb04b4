// Sums of float products in the ways that numerics can choose, other than the chain of fused steps in matrix.asl.

type SumMethod of enumeration { Sum_Fused, Sum_Unfused, Sum_Pairwise, Sum_Grouped };

constant LargestSumGroup = 256;

type SumRule of record {
    method: SumMethod,
    descending: boolean,
    addend_last: boolean,
    group_size: integer{1..LargestSumGroup},

    // Only for Sum_Grouped.
    alignment_bits: integer{1..52},
    alignment_mode: RoundingMode,
    least_exponent: integer{-600..127},
    sum_bits: integer{1..23},
    sum_mode: RoundingMode,
    a_least_normal: integer{-1022..1},  // the exponent of a subnormal factor, before it was widened
    b_least_normal: integer{-1022..1}
};

// The exponent of the least normal value of a factor. A factor whose scales are not E8M0 has already been multiplied by
// them, and so counts as FP32.
readonly func LeastNormalOfFactor(dtype: DataType) => integer{-1022..1}
begin
    return (1 - Formats[[if ScalesOf(dtype).item0 == E8M0 then dtype else FP32]].bias) as integer{-1022..1};
end;

readonly func ChosenSumRule(a_type: DataType, b_type: DataType) => SumRule
begin
    let method = ChoiceOf(Numerics_Sums, a_type);
    return SumRule {
        method = if method == Choice_Unfused then Sum_Unfused
                 else if method == Choice_Pairwise then Sum_Pairwise
                 else if method == Choice_Grouped then Sum_Grouped
                 else Sum_Fused,
        descending = ChoiceOf(Numerics_SumOrder, a_type) == Choice_Descending,
        addend_last = ChoiceOf(Numerics_Addend, a_type) == Choice_Last,
        group_size = (if method IN {Choice_Pairwise, Choice_Grouped} then ChoiceOf(Numerics_GroupSize, a_type) else 1)
                     as integer{1..LargestSumGroup},
        alignment_bits = ChoiceOf(Numerics_AlignmentBits, a_type) as integer{1..52},
        alignment_mode = ChosenMode(Numerics_AlignmentRounding, a_type),
        least_exponent = ChoiceOf(Numerics_LeastExponent, a_type) as integer{-600..127},
        sum_bits = ChoiceOf(Numerics_SumBits, a_type) as integer{1..23},
        sum_mode = ChosenMode(Numerics_SumRounding, a_type),
        a_least_normal = LeastNormalOfFactor(a_type),
        b_least_normal = LeastNormalOfFactor(b_type)
    };
end;

// Adds the products of widened factors to the sums. The numerics choose the method by the factors' original types.
func AccumulateAsChosen(a_type: DataType, b_type: DataType, sums: CellAddress, a: Factor, b: Factor,
                        rows: Extent, columns: Extent, depth: Extent, block: integer{1..65535}, in_floats: boolean)
begin
    if in_floats && (ChoiceOf(Numerics_Sums, a_type) != Choice_Fused ||
                     ChoiceOf(Numerics_SumOrder, a_type) != Choice_Ascending ||
                     ChoiceOf(Numerics_Addend, a_type) != Choice_First) then
        AccumulateByRule(ChosenSumRule(a_type, b_type), sums, a, b, rows, columns, depth, block);
    elsif a.is_scaled || b.is_scaled then
        AccumulateScaledProducts(in_floats, sums, a, b, rows, columns, depth, block);
    else
        AccumulateProducts(in_floats, sums, a.elements, b.elements, rows, columns, depth);
    end;
end;

// Replaces a finished sum of -0 with +0, if the numerics say so.
readonly func WithChosenZero(a_type: DataType, sum: bits(64)) => bits(64)
begin
    let is_positive = ChoiceOf(Numerics_ExactZero, a_type) == Choice_Positive && IsFloat(a_type);
    return if is_positive && IsZeroValue(FP32, sum) then Zeros{64} else sum;
end;

// One row of the left factor, or one column of the right one.
type FactorLine of record { factor: Factor, first: integer, first_scale: integer, stride: Extent };

// An exact product, and the sum of its factors' exponents. The product's own exponent may differ from that sum.
type SumTerm of record { value: Number, exponent: integer };

// Takes the products of each sum in groups along k. In the fused and unfused methods, a group is a single product.
func AccumulateByRule(rule: SumRule, sums: CellAddress, a: Factor, b: Factor,
                      rows: Extent, columns: Extent, depth: Extent, block: integer{1..65535})
begin
    pragma twin;
    let groups = Groups(depth, rule.group_size);
    for m = 0 to rows - 1 do
        let row = FactorLine { factor = a, first = m * depth, first_scale = m * Groups(depth, block), stride = 1 };
        for n = 0 to columns - 1 do
            let column = FactorLine { factor = b, first = n, first_scale = n, stride = columns };
            let addend = Cell32(sums + m * columns + n);
            var sum = if rule.addend_last then Zeros{64} else addend;
            for turn = 0 to groups - 1 do
                let first: integer = (if rule.descending then (groups - 1) - turn else turn) * rule.group_size;
                let last: integer = Min(first + rule.group_size, depth) - 1;
                if rule.method == Sum_Grouped then
                    sum = AddAlignedGroup(rule, sum, row, column, first, last, block);
                elsif rule.method == Sum_Pairwise then
                    sum = FloatAdd(FP32, sum, PairwiseProducts(rule, row, column, first, last, block), Nearest);
                else
                    let product = SumTermAt(rule, row, column, first, block).value;
                    sum = if rule.method == Sum_Unfused then FloatAdd(FP32, sum, Round(FP32, product, Nearest), Nearest)
                          else Round(FP32, ExactSum(product, Unpack(FP32, sum), RNE), Nearest);
                end;
            end;
            Cell32(sums + m * columns + n) = if rule.addend_last then FloatAdd(FP32, sum, addend, Nearest) else sum;
        end;
    end;
end;

// Element k, times its scale.
readonly func ScaledFactorAt(line: FactorLine, k: integer, block: integer{1..65535}, least_normal: integer) => SumTerm
begin
    let element = ExactValue(FP32, Cell32(line.factor.elements + line.first + k * line.stride));
    let exponent = Max(Binade(element), least_normal);
    if !line.factor.is_scaled then
        return SumTerm { value = element, exponent = exponent };
    end;
    let scale = ExactValue(E8M0, ScaleAt(line.factor, line.first_scale + (k DIVRM block) * line.stride));
    return SumTerm { value = ExactProduct(element, scale), exponent = exponent + scale.exponent };
end;

readonly func SumTermAt(rule: SumRule, row: FactorLine, column: FactorLine, k: integer,
                        block: integer{1..65535}) => SumTerm
begin
    let x = ScaledFactorAt(row, k, block, rule.a_least_normal);
    let y = ScaledFactorAt(column, k, block, rule.b_least_normal);
    return SumTerm { value = ExactProduct(x.value, y.value), exponent = x.exponent + y.exponent };
end;

// Rounds each product, then adds neighbouring products, then neighbouring sums, and so on. A value that has no
// neighbour is carried to the next level unchanged.
func PairwiseProducts(rule: SumRule, row: FactorLine, column: FactorLine, first: integer, last: integer,
                      block: integer{1..65535}) => bits(64)
begin
    var partial: array[[LargestSumGroup]] of bits(64);
    for k = first to last do
        partial[[k - first]] = Round(FP32, SumTermAt(rule, row, column, k, block).value, Nearest);
    end;
    var distance: integer = 1;
    while distance <= last - first looplimit 8 do
        for pair = 0 to ((last - first) - distance) DIVRM (2 * distance) do
            let left = 2 * distance * pair;
            partial[[left]] = FloatAdd(FP32, partial[[left]], partial[[left + distance]], Nearest);
        end;
        distance = 2 * distance;
    end;
    return partial[[0]];
end;

// Adds a group of products to the running sum. Every term is first rounded to a multiple of one power of two, which
// lies `alignment_bits` below the largest exponent among the terms. The rounded terms are added exactly.
func AddAlignedGroup(rule: SumRule, sum: bits(64), row: FactorLine, column: FactorLine, first: integer, last: integer,
                     block: integer{1..65535}) => bits(64)
begin
    // Find the largest exponent. Infinities and NaNs are summed apart, and decide the result if there are any.
    let addend = Unpack(FP32, sum);
    var special = if addend.kind == Number_Finite then ZeroNumber(FALSE) else addend;
    var largest: integer = rule.least_exponent;
    if !IsZero(addend.significand) then
        largest = Max(largest, Max(Binade(addend), -126));
    end;
    for k = first to last do
        let term = SumTermAt(rule, row, column, k, block);
        if term.value.kind != Number_Finite then
            special = ExactSum(special, term.value, RNE);
        elsif !IsZero(term.value.significand) then
            largest = Max(largest, term.exponent);
        end;
    end;
    if special.kind != Number_Finite then
        return Round(FP32, special, Nearest);
    end;

    // Align the terms, and add them as integers.
    let place = largest - rule.alignment_bits;
    var total = AlignedTerm(addend, place, rule.alignment_mode);
    for k = first to last do
        total = total + AlignedTerm(SumTermAt(rule, row, column, k, block).value, place, rule.alignment_mode);
    end;
    let negative = total[63] == '1';
    return RoundGroupSum(rule, FiniteNumber(negative, if negative then Zeros{64} - total else total, place));
end;

// x / 2^place as a whole number, in two's complement.
func AlignedTerm(x: Number, place: integer, mode: RoundingMode) => bits(64)
begin
    let (magnitude, inexact) = RoundAt(x, place, mode);
    if inexact then
        Raise(NX);
    end;
    return if x.negative then Zeros{64} - magnitude else magnitude;
end;

// Rounds the exact sum of a group to `sum_bits` of mantissa. Tininess is tested before rounding. A sum beyond the range
// of FP32 becomes infinite in every mode.
func RoundGroupSum(rule: SumRule, x: Number) => bits(64)
begin
    if IsZeroNumber(x) then
        return Zeros{64};
    end;
    let place = Max(Binade(x), -126) - rule.sum_bits;
    let (significand, inexact) = RoundAt(x, place, rule.sum_mode);
    if inexact then
        Raise(if Binade(x) < -126 then UF OR NX else NX);
    end;
    return Round(FP32, FiniteNumber(x.negative, significand, place), Nearest);
end;
