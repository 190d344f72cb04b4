// The cooperative product. When a factor is shared, LB0 counts the rows of all four PEs together. Starting with PE 0,
// each PE takes 16 of those rows, or 32 if there are more than 64 in all. The last PEs may get fewer rows, or none.

func Execute_TMATMUL()
begin
    MultiplyLocalOrShared(NoAddend);
end;

func Execute_TMATMUL_ACC()
begin
    MultiplyLocalOrShared(PlusC);
end;

func MultiplyLocalOrShared(addend: Addend)
begin
    RequireMatrixHeader();
    if Header.shared == 0 then
        MultiplyMatrices(Unscaled, addend);
    else
        MultiplyTogether(addend);
    end;
end;

func RequireCooperativeHeader(local_sources: integer)
begin
    RequireFourStreams();
    let post = Header.post;
    if Header.mask != AllPEs || Header.shared_mask != AllPEs then
        FaultAt(Fault_TileLegality, PC, "with a shared factor, every mask must be 1111");
    elsif Header.lb0 > 128 then
        FaultAt(Fault_TileLegality, PC, "M, in LB0, is " ++ Header.lb0 ++ "; the four PEs have at most 128 rows");
    elsif post.quantization != 0 || post.activation != 0 || post.row_max || post.group_max then
        throw NotModelled { reason = "post-processing of a cooperative product" };
    elsif Header.shared > 2 || (post.transpose_a && Header.shared == 1) then
        BadTile("only A and B can be shared, and only a shared factor can be transposed");
    end;
    RequireLocalTiles(local_sources, 1, Fault_TileLegality);
    RequireRegisters(0, Fault_TileLegality);
end;

func RowsOf(matrix: Tile, first: integer, count: Extent) => Tile
begin
    var part = matrix;
    part.base = (matrix.base + first * matrix.valid_columns) as CellAddress;
    part.valid_rows = count;
    part.lanes = (count * matrix.valid_columns) as integer{0..MaxLanes};
    return part;
end;

func MultiplyTogether(addend: Addend)
begin
    let (a_is_shared, a_at) = (Header.shared == 2, if addend == PlusC then 1 else 0);
    RequireCooperativeHeader(if a_is_shared then a_at else a_at + 1);
    let (all_rows, n, k) = (OrElse(Header.lb0, 1), OrElse(Header.lb1, 1), OrElse(Header.lb2, 1));
    let sum_type = SumType(Unscaled, Block.dtype, ResultType());
    let whole_a = if a_is_shared then SharedMatrix(0, Block.dtype, all_rows, k, Header.post.transpose_a) else NoTile;
    let b = SharedMatrix(Header.shared - 1, ResultType(), k, n, Header.post.transpose_b);

    // Find the rows that this PE takes.
    let share = if all_rows <= 64 then 16 else 32;
    let first = RunningPE() * share;
    let m = Max(0, Min(all_rows - first, share)) as Extent;
    if m == 0 then
        Header.destinations = 0;  // This PE gets no tile.
        return;
    end;

    // Multiply those rows by B.
    let layout = if Header.sources > 0 then RowLayout(Source(Header.sources - 1)) else LeastRowLayout(share);
    let a = if a_is_shared then RowsOf(whole_a, first, m) else CubeSource(a_at, Block.dtype, layout, m, k);
    let c = if addend == PlusC then AccumulatorSource(sum_type, layout, m, n) else NoTile;
    RequireFactorEncodings("A", a);
    RequireFactorEncodings("B", b);
    let d = NewCubeTile(0, sum_type, layout, m, n);
    WidenAndSum(d, c, a, NoTile, b, NoTile, NoTile);
    Publish(d, PadNull);
end;
