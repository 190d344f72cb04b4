// What the twelve matrix operations share: D = A x B, with A of M x K, B of K x N, and M, N and K in LB0, LB1 and LB2.
//
// The sources come in this order, each only if the operation or B.FPATR calls for it:
//
//     C, A, A's scales, B, B's scales, bias, earlier row maxima, quantization parameters, slopes
//
// B.IOS may name B and its scales, or both factors and their scales. B.IOT names the rest.

type Scaling of enumeration { Unscaled, MXScaled };

type Addend of enumeration { NoAddend, PlusBias, PlusC };

func MultiplyMatrices(scaling: Scaling, addend: Addend)
begin
    let post = Header.post;
    let (m, n, k) = (OrElse(Header.lb0, 1), OrElse(Header.lb1, 1), OrElse(Header.lb2, 1));
    let (a_type, b_type) = (Block.dtype, ResultType());
    let sum_type = SumType(scaling, a_type, b_type);

    // Work out where each operand stands among the local sources, and check their number.
    let (a_tiles, b_tiles) = (TilesOfFactor(scaling, a_type), TilesOfFactor(scaling, b_type));
    let (a_is_shared, b_is_shared) = SharedFactors(a_tiles, b_tiles);
    let a_at = if addend == PlusC then 1 else 0;
    let bias_at = a_at + a_tiles + (b_tiles - Header.shared);
    let post_at = if addend == PlusBias then bias_at + 1 else bias_at;
    RequirePostProcessingOperands(post_at, sum_type);

    // Fetch and check the factors. D takes the layout of a local A, or else that of C.
    let layout = if !a_is_shared then RowLayout(Source(a_at))
                 else if addend == PlusC then RowLayout(Source(0))
                 else LeastRowLayout(m);
    let a = if a_is_shared then SharedMatrix(0, a_type, m, k, post.transpose_a)
            else CubeSource(a_at, a_type, layout, m, k);
    let b = if b_is_shared then SharedMatrix(Header.shared - b_tiles, b_type, k, n, post.transpose_b)
            else CubeSource(a_at + a_tiles, b_type, CubeN8, k, n);

    // Fetch and check their scales.
    let (a_scale_type, a_block) = ScalesOf(a_type);
    let (b_scale_type, b_block) = ScalesOf(b_type);
    let a_scales = if a_tiles == 1 then NoTile
                   else if a_is_shared then SharedMatrix(1, a_scale_type, m, Groups(k, a_block), FALSE)
                   else RowMajorSource(a_at + 1, a_scale_type, m, Groups(k, a_block));
    let b_scales = if b_tiles == 1 then NoTile
                   else if b_is_shared then SharedMatrix(Header.shared - 1, b_scale_type, Groups(k, b_block), n, FALSE)
                   else RowMajorSource(bias_at - 1, b_scale_type, Groups(k, b_block), n);
    if a_block != b_block && HasE8M0(a_scales) && HasE8M0(b_scales) then
        BadTile("A has an E8M0 scale for each " ++ a_block ++ " elements, so B must too, not for each " ++ b_block);
    end;

    // Fetch and check the addend, and then check that every element of the factors is a valid encoding.
    let c = if addend == PlusC then AccumulatorSource(sum_type, layout, m, n) else NoTile;
    let bias = if addend == PlusBias then RowMajorSource(bias_at, sum_type, 1, n) else NoTile;
    RequireFactorEncodings("A", a);
    RequireFactorEncodings("B", b);
    if a_scale_type != E8M0 && a_tiles == 2 then
        RequireFactorEncodings("A's scales", a_scales);
    end;
    if b_scale_type != E8M0 && b_tiles == 2 then
        RequireFactorEncodings("B's scales", b_scales);
    end;

    // Multiply. Where B.FPATR asks for nothing, the sums themselves are D.
    if post.quantization == 0 && post.activation == 0 && Header.destinations == 1 then
        let d = NewCubeTile(0, sum_type, layout, m, n);
        WidenAndSum(d, c, a, a_scales, b, b_scales, bias);
        Publish(d, PadNull);
    else
        let plan = PlanPostProcessing(post_at, sum_type, layout, m, n);
        WidenAndSum(plan.sums, c, a, a_scales, b, b_scales, bias);
        PostProcess(plan);
    end;
end;

func WidenAndSum(sums: Tile, c: Tile, a: Tile, a_scales: Tile, b: Tile, b_scales: Tile, bias: Tile)
begin
    let before = Flags;
    let (wide_a, wide_b) = (WidenedFactor(a, 0), WidenedFactor(b, 1));
    if a_scales.allocated && !HasE8M0(a_scales) then
        ApplyScales(wide_a, a_scales, 1, ScalesOf(a.dtype).item1);
    end;
    if b_scales.allocated && !HasE8M0(b_scales) then
        ApplyScales(wide_b, b_scales, ScalesOf(b.dtype).item1, 1);
    end;
    SumProducts(sums, c, wide_a, a_scales, wide_b, b_scales, bias);
    if ChoiceOf(Numerics_SumFlags, a.dtype) == Choice_False then
        Flags = before;
    end;
end;

// Whether a factor has E8M0 scales. Such a scale could take its factor beyond the range of FP32, so it is applied
// within each product, and not beforehand by ApplyScales.
pure func HasE8M0(scales: Tile) => boolean
begin
    return scales.allocated && scales.dtype == E8M0;
end;

// Multiplies a widened factor by scales that are not E8M0. Each scale covers `rows` x `columns` elements. An extension
// may declare such scales only if these products are exact.
func ApplyScales(wide: Tile, scales: Tile, rows: integer{1..256}, columns: integer{1..256})
begin
    pragma loop wide.lanes;
    for row = 0 to wide.valid_rows - 1 do
        for column = 0 to wide.valid_columns - 1 do
            let place = (row DIVRM rows) * scales.valid_columns + column DIVRM columns;
            let scale = WidenedInput(scales.dtype, Lane(scales, place));
            Element(wide, row, column) = Mul(FP32, Element(wide, row, column), scale);
        end;
    end;
end;

// Each sum starts at C or at +0, takes its products as the numerics say, and takes the bias last.
func SumProducts(sums: Tile, c: Tile, a: Tile, a_scales: Tile, b: Tile, b_scales: Tile, bias: Tile)
begin
    pragma loop sums.lanes * a.valid_columns;
    assert sums.cell_bits == 32;
    for lane = 0 to sums.lanes - 1 do
        Lane(sums, lane) = if c.allocated then Lane(c, lane) else Zeros{64};
    end;

    let block = ScalesOf(if HasE8M0(a_scales) then a.dtype else b.dtype).item1;
    AccumulateAsChosen(a.dtype, b.dtype, sums.base, WithScales(a, a_scales), WithScales(b, b_scales),
                       sums.valid_rows, sums.valid_columns, a.valid_columns, block, IsRealFloat(sums.dtype));

    if bias.allocated then
        for m = 0 to sums.valid_rows - 1 do
            for n = 0 to sums.valid_columns - 1 do
                Element(sums, m, n) = Add(sums.dtype, Element(sums, m, n), Lane(bias, n));
            end;
        end;
    end;
    if ChoiceOf(Numerics_ExactZero, a.dtype) == Choice_Positive then
        for lane = 0 to sums.lanes - 1 do
            Lane(sums, lane) = WithChosenZero(a.dtype, Lane(sums, lane));
        end;
    end;
end;

pure func WithScales(factor: Tile, scales: Tile) => Factor
begin
    assert factor.cell_bits == 32 && (!scales.allocated || scales.cell_bits == 8);
    return Factor { elements = factor.base, is_scaled = HasE8M0(scales), scales = scales.base };
end;

// The factor with its elements in the type of the sums, which holds every one of them exactly.
func WidenedFactor(factor: Tile, scratch: integer{0..1}) => Tile
begin
    // TF32 and HF32 are valid FP32 as they are. An extension's float is not, even if it is 32 bits wide.
    if factor.dtype IN {FP32, TF32, HF32, S32, U32} && factor.cell_bits == 32 &&
       ChoiceOf(Numerics_FlushInputs, factor.dtype) == Choice_False then
        return factor;
    end;
    var wide = ScratchLike(factor, scratch);
    wide.cell_bits = 32;
    WidenLanes(wide, factor);
    return wide;
end;

func WidenLanes(wide: Tile, factor: Tile)
begin
    pragma loop factor.lanes;
    for lane = 0 to factor.lanes - 1 do
        Lane(wide, lane) = WidenedInput(factor.dtype, Lane(factor, lane));
    end;
end;
