// Matrix products, on ordinary tiles whose valid sides are powers of two. There is no post-processing. The sources are
//
//     C, A, A's scales, B, B's scales, bias
//
// as far as the operation has them. B.IOS may name B and its scales, or both factors and theirs.
//
// BSTART gives the type of the sums, which unscaled factors must have too. So those are FP32, FP64, S64 or U64.

constant SumTypes: TypeSet = Only(FP32) OR Only(FP64) OR Only(S64) OR Only(U64);
constant EightBitFactors: TypeSet = Only(E4M3) OR Only(E5M2);
constant FourBitFactors: TypeSet = Only(E2M1X2) OR Only(HiF4X2);

func RequireMatrixHeader()
begin
    if Header.shared == 0 then
        RequireOperands();
        return;
    end;
    RequireRegisters(0, Fault_BundleControl);
    RequireAttributes();
    RequireLocalTiles(Operation.sources - Header.shared, 1, Fault_TileLegality);
    if MoreHeader.last_repeated then
        BadTile("with shared tiles, only one B.IOT may say last");
    elsif (Header.mask AND Header.shared_mask) != AllPEs || MoreHeader.masks_differ ||
          MoreHeader.shared_masks_differ then
        BadTile("with shared tiles, every mask must be 1111");
    end;
    for n = 0 to Header.shared - 1 do
        if Operands.shared_capacities[[n]] != 0 then
            BadTile("B.IOS must name a source");
        end;
        - = WrittenSharedTile(Operands.shared[[n]]);
    end;
end;

// B is the vector, of one column.
func RequireVectorHeader()
begin
    let d = NewResult();
    RequireValidRegion(d, d.valid_rows, 1);
end;

// Source n, counting the shared ones in their places from `shared_at` on.
func MatrixSource(n: integer, shared_at: integer) => Tile
begin
    if n < shared_at then
        return DefinedSource(n);
    elsif n >= shared_at + Header.shared then
        return DefinedSource(n - Header.shared);
    end;
    let name = Operands.shared[[n - shared_at]];
    if !IsWhollyDefined(SharedTiles[[name]]) then
        BadTile("S" ++ name ++ " has not been written by all four PEs");
    end;
    return SharedTiles[[name]];
end;

func RequireMatrix(what: string, tile: Tile, types: TypeSet, rows: integer, columns: integer)
begin
    RequireTypeIn(tile.dtype, types);
    if tile.valid_rows != rows || tile.valid_columns != columns then
        BadTile(what ++ " is " ++ Description(tile) ++ "; it must have " ++ rows ++ "x" ++ columns ++ " valid");
    end;
end;

func MultiplyMatrices(scaling: Scaling, addend: Addend)
begin
    let tiles_each = if scaling == MXScaled then 2 else 1;
    if Header.shared != 0 && Header.shared != tiles_each && Header.shared != 2 * tiles_each then
        BadTile("B.IOS must name all the tiles of B, or of both factors");
    end;
    let d = Destination(0, Block.dtype);
    let a_at = if addend == PlusC then 1 else 0;
    let (b_at, bias_at) = (a_at + tiles_each, a_at + 2 * tiles_each);
    let shared_at = bias_at - Header.shared;

    let (a, b) = (MatrixSource(a_at, shared_at), MatrixSource(b_at, shared_at));
    let (m, n, k) = (d.valid_rows, d.valid_columns, a.valid_columns);
    if !IsPowerOfTwo(m) || !IsPowerOfTwo(n) || !IsPowerOfTwo(k) then
        BadTile("M, N and K are " ++ m ++ ", " ++ n ++ " and " ++ k ++ "; they must be powers of two");
    end;
    RequireTypeIn(d.dtype, if scaling == MXScaled then Only(FP32) else SumTypes);
    let factor_types = if scaling == Unscaled then Only(d.dtype)
                       else if ElementBits(a.dtype) == 4 then FourBitFactors else EightBitFactors;
    RequireMatrix("A", a, factor_types, m, k);
    RequireMatrix("B", b, factor_types, k, n);

    var (a_scales, b_scales, c, bias) = (NoTile, NoTile, NoTile, NoTile);
    if scaling == MXScaled then
        (a_scales, b_scales) = (MatrixSource(a_at + 1, shared_at), MatrixSource(b_at + 1, shared_at));
        RequireMatrix("the scale of A", a_scales, Only(E8M0), m, Groups(k, ScaleBlock));
        RequireMatrix("the scale of B", b_scales, Only(E8M0), Groups(k, ScaleBlock), n);
    end;
    if addend == PlusC then
        c = DefinedSource(0);
        RequireMatrix("C", c, Only(d.dtype), m, n);
        if c.capacity != d.capacity then
            BadTile("C has " ++ c.capacity ++ " bytes, but the destination " ++ d.capacity);
        end;
    elsif addend == PlusBias then
        // A side of 1 is repeated.
        bias = MatrixSource(bias_at, shared_at);
        RequireMatrix("the bias", bias, Only(d.dtype), if bias.valid_rows == 1 then 1 else m,
                      if bias.valid_columns == 1 then 1 else n);
    end;

    if !IsRealFloat(d.dtype) then
        SumCarriers(d, c, a, a_scales, b, b_scales);
    elsif d.dtype == FP32 then
        WidenAndSum(d, c, a, a_scales, b, b_scales, NoTile);
    else
        throw NotModelled { reason = "a real matrix product in FP64" };
    end;
    if addend == PlusBias then
        Repeat(InScratch(d, 0), bias);
        Combine(Op_Add, d, d, InScratch(d, 0));
    end;
    PutInMatrixUnit(d);
    Publish(d, PadNull);
end;

func SumCarriers(d: Tile, c: Tile, a: Tile, a_scales: Tile, b: Tile, b_scales: Tile)
begin
    pragma loop d.lanes * a.valid_columns;
    for m = 0 to d.valid_rows - 1 do
        for n = 0 to d.valid_columns - 1 do
            var sum = if c.allocated then Element(c, m, n) else Zeros{64};
            for k = 0 to a.valid_columns - 1 do
                var product = LowProduct(Element(a, m, k), Element(b, k, n));
                if a_scales.allocated then
                    let group = k DIVRM ScaleBlock;
                    product = LowProduct(product, LowProduct(Element(a_scales, m, group), Element(b_scales, group, n)));
                end;
                sum = sum + product;
            end;
            Element(d, m, n) = Wrap(d.dtype, sum);
        end;
    end;
end;

func Repeat(dst: Tile, src: Tile)
begin
    pragma loop dst.lanes;
    for row = 0 to dst.valid_rows - 1 do
        for column = 0 to dst.valid_columns - 1 do
            Element(dst, row, column) = Element(src, Min(row, src.valid_rows - 1), Min(column, src.valid_columns - 1));
        end;
    end;
end;
