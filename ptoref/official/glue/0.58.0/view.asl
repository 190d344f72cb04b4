// How the host reads the state of 0.58.0.

readonly func StreamBlockNow() => StreamBlock
begin
    return StreamBlock {
        open = _BundleActive, in_body = _BundleBodyActive, kind = StreamKindNumber(_BundleKind),
        start = StreamBlockStart(), transfer = _BundleTransfer, target = _BundleTarget, taken = _BundleCondition,
        condition_set = _BundleTransfer == BundleTransfer_Conditional, dtype = _BundleOperation.data_type
    };
end;

// In 0.58.0 the queues start full of zeros, so they are always full.
pure func StreamQueueDepth(of_t: boolean) => integer
begin
    return PTO_TEMPORARY_QUEUE_DEPTH;
end;

readonly func StreamHasDimension(index: BundleDimensionIndex) => boolean
begin
    return !IsZero(_BundleDimensions[[index]]);
end;

// In 0.58.0 any write to a shared tile publishes it.
readonly func StreamIsPublished(shared: SharedTileInfo) => boolean
begin
    return !IsZero(shared.allocation_mask);
end;

pure func StreamTypeCode(dtype: TileDataType) => bits(5)
begin
    for code = 0 to 31 do
        if TileDataTypeEncodingValid(code[63:0]) && TileDataTypeFromEncoding(code[63:0]) == dtype then
            return code[4:0];
        end;
    end;
    unreachable;
end;

readonly func StreamIsPredicate(tile: TileInfo) => boolean
begin
    return FALSE;
end;

func StreamElement(tile: TileInfo, row: integer{0..65535}, column: integer{0..65535}) => Word
begin
    return tile.payload[[TileLinearIndex(tile, row, column)]];
end;

func StreamIsDefined(tile: TileInfo, row: integer{0..65535}, column: integer{0..65535}) => boolean
begin
    return tile.defined_elements[TileLinearIndex(tile, row, column)] == '1';
end;

// The bit of a mask that stands for the quarter in which this element of a shared tile lies.
func StreamQuarterBit(tile: TileInfo, row: integer{0..65535}, column: integer{0..65535}) => integer
begin
    return SharedTileElementRegion(tile, TileLinearIndex(tile, row, column));
end;
