// The rules for the header of a matrix operation, and for the tiles that it multiplies and adds.

constant UnscaledInputTypes: TypeSet =
    NOT (WideTypes OR Only(S32) OR Only(U32) OR Only(E8M0) OR Only(HiF4X2) OR AddedTypes(Use_Any)) OR
    AddedTypes(Use_Matrix);

constant MXInputTypes: TypeSet =
    Only(FP16) OR Only(BF16) OR Only(E4M3) OR Only(E5M2) OR Only(E2M1X2) OR Only(E1M2X2) OR AddedTypes(Use_MX);

func RequireMatrixHeader()
begin
    if !Header.post.present then
        BadControl("a matrix operation needs a B.FPATR, even one with all fields 0");
    end;
    RequireAttributes();
    RequireNoZeroDimension();
end;

func RequireVectorHeader()
begin
    RequireMatrixHeader();
    if Header.lb0 > 1 then
        BadTile("its A is one row, so M, in LB0, must be 1, not " ++ Header.lb0);
    elsif Header.shared != 0 then
        BadTile("it takes no shared tile, but B.IOS names S" ++ Operands.shared[[0]]);
    end;
end;

func SumType(scaling: Scaling, a_type: DataType, b_type: DataType) => DataType
begin
    let allowed = if scaling == MXScaled then MXInputTypes else UnscaledInputTypes;
    RequireTypeIn(a_type, allowed);
    if b_type != a_type then
        RequireTypeIn(b_type, allowed);
        if IsFloat(a_type) != IsFloat(b_type) || IsSigned(a_type) != IsSigned(b_type) then
            BadTile("A is " ++ TypeName(a_type) ++ " and B is " ++ TypeName(b_type) ++
                    "; they must be both floats, both signed or both unsigned");
        end;
    end;
    return SumTypeOf(a_type);
end;

func SumTypeOf(factor: DataType) => DataType
begin
    return if IsFloat(factor) then FP32 else if IsSigned(factor) then S32 else U32;
end;

// How many source tiles a factor takes: one for its elements, and a second if it has scales.
pure func TilesOfFactor(scaling: Scaling, dtype: DataType) => integer{1, 2}
begin
    return if scaling == MXScaled && dtype != FP16 && dtype != BF16 then 2 else 1;
end;

// Whether A is shared, and whether B is. The number of B.IOS commands decides: they name B alone, or both factors.
func SharedFactors(a_tiles: integer, b_tiles: integer) => (boolean, boolean)
begin
    let (a_is_shared, b_is_shared) = (Header.shared > b_tiles, Header.shared > 0);
    if b_is_shared then
        if Header.shared != b_tiles && Header.shared != a_tiles + b_tiles then
            BadTile("it takes " ++ Counted(b_tiles, "shared tile") ++ " for B, or " ++ (a_tiles + b_tiles) ++
                    " for A and B, but the header names " ++ Header.shared);
        end;
        let (m, n, k) = (OrElse(Header.lb0, 1), OrElse(Header.lb1, 1), OrElse(Header.lb2, 1));
        if !IsPowerOfTwo(m) || !IsPowerOfTwo(n) || !IsPowerOfTwo(k) then
            BadTile("with a shared operand M, N and K must be powers of two, not " ++ m ++ ", " ++ n ++ " and " ++ k);
        end;
    end;
    if (Header.post.transpose_a && !a_is_shared) || (Header.post.transpose_b && !b_is_shared) then
        let factor = if Header.post.transpose_a && !a_is_shared then "A" else "B";
        BadTile("B.FPATR transposes " ++ factor ++ ", which is local; only a shared operand can be transposed");
    end;
    return (a_is_shared, b_is_shared);
end;

// The layout of a local A or C.
func RowLayout(tile: Tile) => Layout
begin
    if tile.layout != CubeM16 && tile.layout != CubeM32 then
        RequireWritten(tile);
        BadTile(NameOf(tile) ++ " has layout " ++ LayoutName(tile.layout) ++ "; it must have M16 or M32");
    end;
    return tile.layout;
end;

// The smaller of the layouts M16 and M32 that can hold m rows.
func LeastRowLayout(m: integer) => Layout
begin
    if m > 32 then
        BadTile("M, in LB0, is " ++ m ++ "; the result has at most 32 rows");
    end;
    return if m <= 16 then CubeM16 else CubeM32;
end;

func CubeSource(n: integer, dtype: DataType, layout: Layout, rows: integer, columns: integer) => Tile
begin
    let tile = Source(n);
    RequireWritten(tile);
    RequireLayout(tile, layout);
    RequireType(tile, dtype);
    RequireValidRegion(tile, rows, columns);
    return tile;
end;

func RowMajorSource(n: integer, dtype: DataType, rows: integer, columns: integer) => Tile
begin
    let tile = Source(n);
    RequireSource(tile, dtype);
    RequireValidRegion(tile, rows, columns);
    return tile;
end;

func AccumulatorSource(sum_type: DataType, layout: Layout, m: integer, n: integer) => Tile
begin
    let c = CubeSource(0, sum_type, layout, m, n);
    if Header.post.quantization == 0 && c.capacity != Operands.capacities[[0]] then
        BadTile("C, " ++ NameOf(c) ++ ", has " ++ c.capacity ++ " bytes, so D must too, not " ++
                Operands.capacities[[0]]);
    end;
    // The two fields are compared as they are encoded, which rules out t#1 -> t, t#2 -> u, t#3 -> m and t#4 -> n.
    if Operands.sources[[0]] == Operands.hands[[0]] then
        BadTile("C, " ++ NameOf(c) ++ ", and the hand of D are both encoded as " ++ Operands.hands[[0]] ++
                "; they must differ");
    end;
    return c;
end;

// The tile that B.IOS number n names, transposed if B.FPATR says so. It must have exactly the columns that are read,
// but it may have more rows.
func SharedMatrix(n: integer, dtype: DataType, rows: integer, columns: integer, transposed: boolean) => Tile
begin
    RequireSameMask(Header.mask, Header.shared_mask);
    let name = Operands.shared[[n]];
    var tile = SharedTiles[[name]];
    let (stored_rows, stored_columns) = if transposed then (columns, rows) else (rows, columns);
    if Operands.shared_capacities[[n]] != 0 then
        BadTile("B.IOS names S" ++ name ++ " as a destination; it must name a source");
    elsif tile.defined != AllPEs || !Published[[name]] then
        BadTile("S" ++ name ++ " is not ready: all four PEs must have written it, and it must have been published");
    elsif tile.dtype != dtype || tile.layout != RowMajor || tile.valid_rows < stored_rows ||
          tile.columns != stored_columns || tile.valid_columns != stored_columns then
        BadTile("S" ++ name ++ " is " ++ Description(tile) ++ "; it must be " ++ TypeName(dtype) ++ " ND with " ++
                stored_columns ++ " columns, all valid, and at least " ++ Counted(stored_rows, "valid row"));
    end;
    tile.valid_rows = stored_rows as Extent;
    tile.lanes = (rows * columns) as integer{0..MaxLanes};
    if !transposed then
        return tile;
    end;

    // Scratch tiles 0 and 1 are kept for WidenedFactor. The first shared factor is transposed into 2, and the second
    // into 3.
    var transpose = ScratchLike(tile, if n == 0 then 2 else 3);
    transpose.valid_rows = tile.valid_columns;
    transpose.valid_columns = tile.valid_rows;
    TransposeLanes(transpose, tile);
    return transpose;
end;

// Faults if an element has a bit set that must be zero. The search is skipped for a type without such bits.
func RequireFactorEncodings(factor: string, tile: Tile)
begin
    if IsRealFloat(tile.dtype) && !IsValidEncoding(tile.dtype, Wrap(tile.dtype, Ones{64})) then
        let lane = FirstInvalidLane(tile);
        if lane >= 0 then
            BadTile(factor ++ "[" ++ (lane DIVRM tile.valid_columns) ++ ", " ++ (lane MOD tile.valid_columns) ++
                    "] is " ++ Hex(Lane(tile, lane)) ++ ", which is no " ++ TypeName(tile.dtype) ++ " encoding");
        end;
    end;
end;
