// From the sums of a matrix operation to its destinations: D, then the row maxima, then the group maxima.
// The arithmetic is the same in both profiles (C18).

// The operands of post-processing, all checked. Those that B.FPATR does not ask for are NoTile.
type PostProcessingPlan of record {
    sums: Tile,  // those of D, before they are converted
    d: Tile,
    scale: Parameter,
    slope: Parameter,
    rounding: Rounding,
    earlier_maxima: Tile,
    row_maxima: Tile,
    group_maxima: Tile
};

pure func OneIf(condition: boolean) => integer{0..1}
begin
    return if condition then 1 else 0;
end;

// Checks the operand counts. The header must name `product_sources` local sources, plus exactly the sources,
// destinations and registers that B.FPATR calls for.
func RequirePostProcessingOperands(product_sources: integer, sum_type: DataType)
begin
    let post = Header.post;
    let (takes, -, scale) = QuantizationMode(post.quantization, sum_type);
    if takes != sum_type then
        BadTile("PreQuantMode " ++ post.quantization ++ " converts " ++ TypeName(takes) ++ " sums, but these are " ++
                TypeName(sum_type));
    end;
    let slope = SlopePlace(post.activation);
    let sources = product_sources + OneIf(post.row_max_init) + OneIf(scale == PerColumn) + OneIf(slope == PerColumn);
    RequireLocalTiles(sources, 1 + OneIf(post.row_max) + OneIf(post.group_max), Fault_TileLegality);
    RequireRegisters(OneIf(scale == InRegister) + OneIf(slope == InRegister), Fault_TileLegality);
end;

// Whether the conversion ignores rmode. FP32 always narrows to another float by rounding to nearest, with ties upward
// in HiF8 and to even in the others.
readonly func HasFixedRounding(sum_type: DataType, d_type: DataType) => boolean
begin
    return sum_type == FP32 && IsFloat(d_type) && d_type != FP32;
end;

// The tile of sums from which D is made. It has the same address as D, in the bank of cells for the sums' width.
readonly func SumsOf(d: Tile, sum_type: DataType) => Tile
begin
    var sums = d;
    sums.dtype = sum_type;
    sums.cell_bits = CellBitsOf(sum_type);
    return sums;
end;

// The sources of post-processing start at source number `first`.
func PlanPostProcessing(first: integer, sum_type: DataType, layout: Layout, m: Extent, n: Extent) => PostProcessingPlan
begin
    let post = Header.post;
    let (-, d_type, scale_place) = QuantizationMode(post.quantization, sum_type);
    let kind = if IsShiftMode(post.quantization) then ShiftParameter else ScaleParameter;

    // Check the sources and the registers, and choose the rounding.
    var plan: PostProcessingPlan;
    if post.row_max_init then
        plan.earlier_maxima = RowMajorSource(first, sum_type, m, 1);
    end;
    case scale_place of
        when Nowhere => plan.scale.word = One(TF32);
        when InRegister => plan.scale = RegisterParameter(0, kind, d_type);
        when PerColumn => plan.scale = TileParameter(first + OneIf(post.row_max_init), n, kind, d_type);
    end;
    case SlopePlace(post.activation) of
        when Nowhere => plan.slope.word = Zeros{64};
        when InRegister => plan.slope = RegisterParameter(OneIf(scale_place == InRegister), SlopeParameter, d_type);
        when PerColumn => plan.slope = TileParameter(Header.sources - 1, n, SlopeParameter, d_type);
    end;
    plan.rounding = RequestedRounding(RNE);
    if HasFixedRounding(sum_type, d_type) then
        plan.rounding.mode = if d_type == HiF8 then RHB else RNE;
    end;

    // Allocate the destinations.
    plan.d = NewCubeTile(0, d_type, layout, m, n);
    plan.sums = SumsOf(plan.d, sum_type);
    if post.row_max then
        plan.row_maxima = NewMaxima(1, sum_type, m, 1);
    end;
    if post.group_max then
        let groups = Groups(n, GroupColumns(post.group_code)) as Extent;
        if !IsPowerOfTwo(groups) then
            BadAllocation(n ++ " columns make " ++ groups ++ " groups of " ++ GroupColumns(post.group_code) ++
                          "; the group maxima need a power of two");
        end;
        plan.group_maxima = NewMaxima(Header.destinations - 1, sum_type, m, groups);
    end;
    return plan;
end;

func NewMaxima(n: integer, dtype: DataType, rows: Extent, columns: Extent) => Tile
begin
    return NewTile(n, dtype, Shape { valid_rows = rows, valid_columns = columns, columns = columns });
end;

// The maxima are of the sums as they are, before any scale or slope.
func PostProcess(plan: PostProcessingPlan)
begin
    let post = Header.post;
    if post.row_max then
        TakeMaxima(plan.row_maxima, plan.sums, plan.sums.valid_columns, plan.earlier_maxima, post.max_abs);
    end;
    if post.group_max then
        TakeMaxima(plan.group_maxima, plan.sums, GroupColumns(post.group_code), NoTile, post.max_abs);
    end;
    if post.quantization != 0 || post.activation != 0 then
        ConvertSums(plan.d, plan.sums.dtype, IsShiftMode(post.quantization), plan.scale, post.activation != 0,
                    plan.slope, plan.rounding);
    end;

    Publish(plan.d, PadNull);
    if post.row_max then
        Publish(plan.row_maxima, PadNull);
    end;
    if post.group_max then
        Publish(plan.group_maxima, PadNull);
    end;
end;

// Finds the greatest sum in each group of columns of each row. The last group of a row may be shorter than the others.
func TakeMaxima(maxima: Tile, sums: Tile, group_columns: integer, earlier: Tile, of_magnitudes: boolean)
begin
    pragma loop sums.lanes;
    for row = 0 to maxima.valid_rows - 1 do
        for group = 0 to maxima.valid_columns - 1 do
            let first = group * group_columns;
            var greatest = Element(sums, row, first);
            // A group of one sum is copied as it is. A single magnitude is compared with itself, which makes a NaN
            // canonical.
            for column = first + OneIf(!of_magnitudes) to Min(first + group_columns, sums.valid_columns) - 1 do
                greatest = GreaterSum(sums.dtype, greatest, Element(sums, row, column), of_magnitudes);
            end;
            if earlier.allocated then
                greatest = GreaterSum(sums.dtype, Lane(earlier, row), greatest, of_magnitudes);
            end;
            Element(maxima, row, group) = greatest;
        end;
    end;
end;

func GreaterSum(dtype: DataType, a: bits(64), b: bits(64), of_magnitudes: boolean) => bits(64)
begin
    if of_magnitudes then
        return Maximum(dtype, MagnitudeOfSum(dtype, a), MagnitudeOfSum(dtype, b));
    end;
    return Maximum(dtype, a, b);
end;

// The magnitude of the least S32 does not fit in S32. It becomes the greatest S32, and raises OF but not NX.
func MagnitudeOfSum(dtype: DataType, sum: bits(64)) => bits(64)
begin
    if dtype != S32 || !HasSignBit(S32, sum) then
        return WithoutSign(dtype, sum);
    elsif sum == LowestFinite(S32) then
        Raise(OF);
        return LargestFinite(S32);
    end;
    return Wrap(S32, Zeros{64} - sum);
end;

// Converts each sum to an element of D. The shift modes ignore any slope.
func ConvertSums(d: Tile, sum_type: DataType, shifts: boolean, scale: Parameter, has_slope: boolean, slope: Parameter,
                 rounding: Rounding)
begin
    pragma loop 2 * d.lanes;
    for row = 0 to d.valid_rows - 1 do
        for column = 0 to d.valid_columns - 1 do
            let sum = Element(SumsOf(d, sum_type), row, column);
            let word = ParameterOfColumn(scale, column);
            if shifts then
                Element(d, row, column) = ShiftedSum(sum, UInt(word[ShiftLowBit +: ShiftBits]) + 1);
            else
                // A negative sum is multiplied by the slope instead of the scale, not as well.
                let is_sloped = has_slope && IsNegative(sum_type, sum);
                let factor = FP19Value(if is_sloped then ParameterOfColumn(slope, column)[0 +: FP19Bits]
                                       else word[ScaleLowBit +: FP19Bits]);
                Element(d, row, column) = ScaledSum(d.dtype, ExactValue(sum_type, sum), factor, word, rounding);
            end;
        end;
    end;
end;

// The bits that are shifted out raise no flag.
func ShiftedSum(sum: bits(64), distance: integer{1..16}) => bits(64)
begin
    let shifted = SInt(ASR(sum[31:0], distance));
    if shifted IN {-32768..32767} then
        return ZeroExtend{64}(shifted[15:0]);
    end;
    Raise(OF OR NX);
    return FiniteEnd(S16, shifted < 0);
end;

// Multiplies a sum by its scale or slope, adds any offset, and rounds. The offset comes from the scale parameter
// `word`.
func ScaledSum(dtype: DataType, sum: Number, factor: Number, word: Word, rounding: Rounding) => bits(64)
begin
    // A factor of zero turns any negative sum into +0, even an infinite one. In every other case, an infinity or a NaN
    // is not multiplied.
    var scaled = sum;
    if sum.negative && IsZeroNumber(factor) then
        scaled = ZeroNumber(FALSE);
    elsif IsZeroNumber(sum) && sum.negative && IsFloat(dtype) then
        return SignedZero(dtype, TRUE);
    elsif sum.kind == Number_Finite then
        scaled = ExactProduct(sum, factor);
    end;

    if OffsetBits(dtype) != 0 && scaled.kind == Number_Finite then
        let whole = RoundToIntermediate(OffsetBits(dtype) as integer{1..32}, scaled, rounding.mode);
        scaled = IntegerNumber(whole + OffsetOf(word, dtype));
    end;
    return RoundQuantized(dtype, scaled, rounding);
end;
