// The sorts take the valid elements of a tile, of any type, as one run (erratum T1). A destination needs only that
// many valid elements.

// Elements sort as their keys do. Among real floats the two zeros are equal, and NaNs come last in both directions.
func SortKeys(src: Tile, descending: boolean, scratch: integer{0..ScratchTiles - 1}) => Tile
begin
    var keys = InScratch(src, scratch);
    keys.dtype = U64;
    MakeKeys(keys, src, HoldsRealFloats(src), descending);
    return keys;
end;

func MakeKeys(keys: Tile, src: Tile, as_floats: boolean, descending: boolean)
begin
    pragma loop src.lanes;
    for lane = 0 to src.lanes - 1 do
        let x = Lane(src, lane);
        let key = if as_floats then OrderKey(src.dtype, x) else OrderKey(S64, Carrier(src.dtype, x));
        if as_floats && IsNaN(src.dtype, x) then
            RaiseIfSignaling(src.dtype, x, x);
            Lane(keys, lane) = Ones{64};
        else
            Lane(keys, lane) = if descending then NOT key else key;
        end;
    end;
end;

func RequireLanes(dst: Tile, lanes: integer)
begin
    if dst.lanes != lanes then
        BadTile("the dimensions give the destination " ++ Counted(dst.lanes, "valid element") ++
                "; it needs " ++ lanes);
    end;
end;

// LB0 is both the valid columns of the destinations and sort_width, which is 32 unless LB0 is 1 to 64. A group runs on
// from one row into the next.
func Execute_TSORT()
begin
    RequireOperands();
    let descending = FlagOperand(0, "descending");
    let (values, indices) = (Destination(0, Block.dtype), Destination(1, U32));
    let src = SourceOfType(0, values.dtype);
    RequireLanes(values, src.lanes);
    let sort_width = if Header.lb0 IN {1..64} then Header.lb0 as integer{1..64} else 32;
    SortRun(values, indices, src, SortKeys(src, descending, 0), sort_width);
    Publish(values, PadNull);
    Publish(indices, PadNull);
end;

// An element's new place is the number of those in its group that come before it. The old place breaks ties.
func SortRun(values: Tile, indices: Tile, src: Tile, keys: Tile, sort_width: integer{1..64})
begin
    pragma loop src.lanes * sort_width;
    for lane = 0 to src.lanes - 1 do
        let first = lane - lane MOD sort_width;
        let key = UInt(Lane(keys, lane));
        var place: integer = 0;
        for other = first to Min(first + sort_width, src.lanes) - 1 do
            if UInt(Lane(keys, other)) < key || (UInt(Lane(keys, other)) == key && other < lane) then
                place = place + 1;
            end;
        end;
        Lane(values, first + place) = Lane(src, lane);
        Lane(indices, first + place) = (lane - first)[63:0];
    end;
end;

// Nothing checks that the sources are in order.
func Execute_TMRGSORT()
begin
    RequireOperands();
    let descending = FlagOperand(0, "descending");
    let dst = Destination(0, Block.dtype);
    let (left, right) = (SourceOfType(0, dst.dtype), SourceOfType(1, dst.dtype));
    RequireLanes(dst, left.lanes + right.lanes);
    - = HoldsRealFloats(right);  // so that no flag is raised before a fault
    MergeRuns(dst, left, right, SortKeys(left, descending, 0), SortKeys(right, descending, 1));
    Publish(dst, PadNull);
end;

func MergeRuns(dst: Tile, left: Tile, right: Tile, left_keys: Tile, right_keys: Tile)
begin
    pragma loop dst.lanes;
    var from_left: integer = 0;
    for lane = 0 to dst.lanes - 1 do
        let (l, r) = (from_left, lane - from_left);
        if r == right.lanes || (l < left.lanes && UInt(Lane(left_keys, l)) <= UInt(Lane(right_keys, r))) then
            Lane(dst, lane) = Lane(left, l);
            from_left = from_left + 1;
        else
            Lane(dst, lane) = Lane(right, r);
        end;
    end;
end;

// The counts have the type of BSTART, and the dimensions must give them 256 columns. The filter has any type, of which
// only the low byte counts.
func Execute_THISTOGRAM()
begin
    let dst = NewResult();
    let (src, filter, byte) = (DefinedSource(0), DefinedSource(1), Header.data.pad);
    RequireTypeIn(src.dtype, Only(U16) OR Only(U32));
    RequireValidRegion(dst, src.valid_rows, Max(dst.valid_columns, 256));
    CountBytes(dst, src, filter, byte, FilteredBytes(src, filter, byte));
    PublishCorner(dst, dst.valid_rows, 256);
end;
