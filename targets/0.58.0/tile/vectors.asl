// Reductions and expansions. Their vector is the first column, or the first row, of a tile that may be larger.

// A scratch tile for the vector of src.
func VectorOf(src: Tile, axis: Axis, dtype: DataType, scratch: integer{0..ScratchTiles - 1}) => Tile
begin
    let shape = VectorShape(axis, ShapeOf(src));
    return InScratch(Descriptor(dtype, RowMajor, src.capacity, shape.valid_rows, shape, src.owners, 0), scratch);
end;

func Reduce(operator: Operator, axis: Axis)
begin
    ReduceSource(operator, axis, FALSE);
end;

func ReduceToIndex(operator: Operator, axis: Axis)
begin
    ReduceSource(operator, axis, TRUE);
end;

// The dimensions are the destination's. Values and indices alike are cut to the type of BSTART.
func ReduceSource(operator: Operator, axis: Axis, gives_index: boolean)
begin
    let dst = NewResult();
    let src = DefinedSource(0);
    let terms = if HoldsRealFloats(src) then src else RecastTo(S64, src, 2);
    let (values, places) = (VectorOf(src, axis, terms.dtype, 0), VectorOf(src, axis, U32, 1));
    RequireAtLeast(dst, values.valid_rows, values.valid_columns);
    let order = ChoiceOf(Numerics_ReductionOrder, terms.dtype);
    if order != Choice_Ascending && operator IN {Op_Add, Op_Mul} then
        FoldInOrder(operator, axis, order as integer{0..31}, values, RecastTo(terms.dtype, src, 2));
    else
        Fold(operator, axis, values, places, terms);
    end;
    Paste(dst, RecastTo(dst.dtype, if gives_index then places else values, 3), 0, 0);
    PublishCorner(dst, values.valid_rows, values.valid_columns);
end;

// Checks both sources, and gives a scratch tile in which the second is spread over the shape of dst.
func SpreadVector(dst: Tile, axis: Axis) => Tile
begin
    let vector = VectorOf(SourceLike(0, dst), axis, dst.dtype, 1);
    RequireAtLeast(SourceOfType(1, dst.dtype), vector.valid_rows, vector.valid_columns);
    Crop(vector, Source(1), 0, 0);
    Spread(InScratch(dst, 0), vector, axis);
    return InScratch(dst, 0);
end;

// Even a plain expansion has a first source, of which it takes only the shape.
func Expand(axis: Axis)
begin
    let dst = NewResult();
    CopyLanes(dst, SpreadVector(dst, axis));
    Publish(dst, PadNull);
end;

func CombineWithVector(operator: Operator, axis: Axis)
begin
    let dst = NewResult();
    let spread = SpreadVector(dst, axis);
    Combine(operator, dst, Source(0), spread);
    Publish(dst, PadNull);
end;

// The placeholder is the difference itself.
func ExpOfDifferenceWithVector(axis: Axis)
begin
    let dst = NewResult();
    let spread = SpreadVector(dst, axis);
    if HoldsRealFloats(Source(0)) && HoldsRealFloats(spread) then
        ExpOfDifferenceLanes(dst, Source(0), spread);
    else
        RequirePlaceholdersAllowed(dst.dtype);
        CombineCarrierLanes(Op_Sub, dst, Source(0), spread);
    end;
    Publish(dst, PadNull);
end;
