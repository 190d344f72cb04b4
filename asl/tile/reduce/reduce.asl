// Folding each row, or each column, into one value.

type Axis of enumeration { EachRow, EachColumn };

// The tile with one element for each row, or for each column, of this shape.
func VectorShape(axis: Axis, shape: Shape) => Shape
begin
    if axis == EachRow then
        return Shape { valid_rows = shape.valid_rows, valid_columns = 1, columns = 1 };
    end;
    return Shape { valid_rows = 1, valid_columns = shape.valid_columns, columns = shape.columns };
end;

func ReductionResult(axis: Axis, dtype: DataType, src: Tile) => TileResult
begin
    return TileResult { dtype = dtype, shape = VectorShape(axis, ShapeOf(src)), dimensions = Dimensions_OfSource };
end;

func ReducedSource() => Tile
begin
    let shape = CheckedHeader(ArithmeticTypes);
    RequireNoRegisters();
    return CheckedSource(0, shape);
end;

func Reduce(operator: Operator, axis: Axis)
begin
    let src = ReducedSource();
    let dst = NewResultTile(ReductionResult(axis, src.dtype, src));
    let order = ChoiceOf(Numerics_ReductionOrder, src.dtype);
    if order != Choice_Ascending && operator IN {Op_Add, Op_Mul} then
        CopyLanes(ScratchLike(src, 0), src);
        FoldInOrder(operator, axis, order as integer{0..31}, dst, ScratchLike(src, 0));
    else
        Fold(operator, axis, dst, NoTile, src);
    end;
    Publish(dst, StatedPadding());
end;

func ReduceToIndex(operator: Operator, axis: Axis)
begin
    let src = ReducedSource();
    let dst = NewResultTile(ReductionResult(axis, U32, src));
    RequireTypeIn(src.dtype, BasicTypes);
    Fold(operator, axis, InScratch(dst, 0), dst, src);
    Publish(dst, StatedPadding());
end;

// How many rows or columns are folded side by side, so that no step has to wait for the one before.
constant FoldsAtOnce = 64;

// A sum starts at +0 and a product at 1; an extremum starts at the first element. `places`, unless it is NoTile, gets
// the index of the last element that displaced the running value.
func Fold(operator: Operator, axis: Axis, values: Tile, places: Tile, src: Tile)
begin
    pragma loop src.lanes;
    let length = if axis == EachRow then src.valid_columns else src.valid_rows;
    let along: Extent = if axis == EachRow then 1 else src.valid_columns;
    let across: Extent = if axis == EachRow then src.valid_columns else 1;
    let is_extremum = operator IN {Op_Max, Op_Min};
    let identity = if operator == Op_Mul then One(src.dtype) else Zeros{64};

    var running: array [[FoldsAtOnce]] of bits(64);
    var place: array [[FoldsAtOnce]] of Extent;
    for batch = 0 to Groups(values.lanes, FoldsAtOnce) - 1 do
        let first = batch * FoldsAtOnce;
        let last = (Min(values.lanes - first, FoldsAtOnce) - 1) as integer{0..FoldsAtOnce - 1};

        // Start each fold of the batch.
        for at = 0 to last do
            running[[at]] = if is_extremum then Lane(src, (first + at) * across) else identity;
            place[[at]] = 0;
        end;

        // Take element n into each of them.
        for n = (if is_extremum then 1 else 0) to length - 1 do
            for at = 0 to last do
                let element = Lane(src, (first + at) * across + n * along);
                let next = ApplyOperator(operator, src.dtype, running[[at]], element);
                if places.allocated && next == element && next != running[[at]] then
                    place[[at]] = n as Extent;
                end;
                running[[at]] = next;
            end;
        end;

        // Write the results.
        for at = 0 to last do
            Lane(values, first + at) = running[[at]];
            if places.allocated then
                Lane(places, first + at) = place[[at]][63:0];
            end;
        end;
    end;
end;

// A sum or a product in another order that the numerics can choose. It overwrites `work`, a copy of the source.
func FoldInOrder(operator: Operator, axis: Axis, order: integer{0..31}, values: Tile, work: Tile)
begin
    pragma loop work.lanes;
    let length = if axis == EachRow then work.valid_columns else work.valid_rows;
    let stride: Extent = if axis == EachRow then 1 else work.valid_columns;
    let rounds = if order == Choice_Descending then 0 else HighestSetBit((length - 1)[15:0]) + 1;

    for lane = 0 to values.lanes - 1 do
        let first: integer = if axis == EachRow then lane * work.valid_columns else lane;

        // The rounds of a tree. In each, some elements are combined with those that lie `distance` further on.
        for round = 0 to rounds - 1 do
            let level = (if order == Choice_Pairwise then round else (rounds - 1) - round) as integer{0..15};
            let distance = 1 << level;
            let spacing = if order == Choice_Pairwise then 2 * distance else 1;
            let limit = if order == Choice_Pairwise then length - distance else Min(length - distance, distance);
            for taker = 0 to Groups(limit, spacing) - 1 do
                let at = first + taker * spacing * stride;
                let other = Lane(work, at + distance * stride);
                Lane(work, at) = ApplyOperator(operator, work.dtype, Lane(work, at), other);
            end;
        end;

        // A tree has left its result in element 0. The descending order folds all the elements here.
        var running = if operator == Op_Mul then One(work.dtype) else Zeros{64};
        for n = (if order == Choice_Descending then length - 1 else 0) downto 0 do
            running = ApplyOperator(operator, work.dtype, running, Lane(work, first + n * stride));
        end;
        Lane(values, lane) = running;
    end;
end;
