// Corrects those mistakes of 0.58.0 that the glue can reach. Only `ptoref diff` asks for the corrections.
// A plain run keeps the mistakes.

// Set while T1 applies to the results of the operation that is running.
var StreamCountsElements: boolean;

readonly func StreamIsSort() => boolean
begin
    return TileOperationOfIndex(StreamOperationIndex()) IN {TileOperation_TSORT, TileOperation_TMRGSORT};
end;

// T1: the official TSORT, TMRGSORT and TGATHER expect the valid elements of a source at the start of its storage, so
// the glue moves them there.
func StreamPrepareOperation()
begin
    StreamCountsElements = StreamCorrectsErrata && StreamIsSort();
    if StreamCorrectsErrata && TileOperationOfIndex(StreamOperationIndex()) == TileOperation_TGATHER &&
       BundleOperationBindingsComplete(StreamOperationIndex()) then
        StreamCloseUpTable();
    end;
end;

// Removes the gaps between the rows of TGATHER's table, which is its first source. If the same tile also holds the
// indices, the table is copied to a free register, so that the indices stay as they are.
func StreamCloseUpTable()
begin
    let operands = BundleTileInstructionOperands(StreamOperationIndex());
    var register = operands.source0;
    if register == operands.source1 then
        register = HighestSetBit(NOT StreamLaidOut) as TileIndex;
        StreamLaidOut[register] = '1';
        var n: integer = 0;
        while !_BundleTileBindings[[n]].source0_valid looplimit PTO_BUNDLE_TILE_BINDING_COUNT do
            n = n + 1;
        end;
        _BundleTileBindings[[n]].source0 = register;
    end;
    _Tiles[[register]] = StreamClosedUp(_Tiles[[operands.source0]]);
end;

readonly func StreamHasGaps(tile: TileInfo) => boolean
begin
    return tile.valid_rows > 1 && tile.valid_columns < tile.columns;
end;

readonly func StreamPlaceOfElement(tile: TileInfo, n: integer) => integer
begin
    return (n DIVRM tile.valid_columns) * tile.columns + n MOD tile.valid_columns;
end;

// The same tile with no gaps between its rows.
func StreamClosedUp(tile: TileInfo) => TileInfo
begin
    if !StreamHasGaps(tile) then
        return tile;
    end;
    var result = tile;
    for n = 0 to tile.valid_rows * tile.valid_columns - 1 do
        result.payload[[n]] = tile.payload[[StreamPlaceOfElement(tile, n)]];
    end;
    StreamTargetErrata[1] = '1';
    return result;
end;

func StreamMendedSource(tile: TileInfo) => TileInfo
begin
    return if StreamCorrectsErrata && StreamIsSort() then StreamClosedUp(tile) else tile;
end;

// E18: drops the bits of each element that a store and a load would drop. T1: moves each sorted element from the start
// of the storage to its row and column.
func StreamMendedResult(tile: TileInfo) => TileInfo
begin
    if !StreamCorrectsErrata then
        return tile;
    end;
    var result = tile;
    let unused = 64 - TileElementBits(tile.data_type);
    for n = 0 to tile.valid_rows * tile.valid_columns - 1 do
        let place = StreamPlaceOfElement(tile, n);
        let written = tile.payload[[if StreamCountsElements then n else place]];
        result.payload[[place]] = NormalizeTileInteger(LSR(LSL(written, unused), unused), tile.data_type);
        if result.payload[[place]] != written then
            StreamErrata[18] = '1';
        end;
    end;
    if StreamCountsElements && StreamHasGaps(tile) then
        StreamTargetErrata[1] = '1';
    end;
    return result;
end;
