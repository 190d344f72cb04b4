// How the host reads the state of 0.58.3.

readonly func StreamBlockNow() => StreamBlock
begin
    return StreamBlock {
        open = _BundleActive, in_body = _BundleBodyActive, kind = StreamKindNumber(_BARG.block_type), start = _BPC,
        transfer = _BARG.transfer_type, target = _BARG.bpcn, taken = _BARG.taken, condition_set = _BundleConditionSet,
        dtype = _BundleOperation.data_type
    };
end;

readonly func StreamQueueDepth(of_t: boolean) => integer
begin
    var depth: integer = 0;
    for age = 0 to PTO_TEMPORARY_QUEUE_DEPTH - 1 do
        if TemporaryQueueSourceAvailable(of_t, age) then
            depth = depth + 1;
        end;
    end;
    return depth;
end;

readonly func StreamHasDimension(index: BundleDimensionIndex) => boolean
begin
    return _BundleDimensionPresent[[index]];
end;

readonly func StreamIsPublished(shared: SharedTileInfo) => boolean
begin
    return shared.published;
end;

pure func StreamTypeCode(dtype: TileDataType) => bits(5)
begin
    return TileDataTypeToEncoding(dtype);
end;

readonly func StreamIsPredicate(tile: TileInfo) => boolean
begin
    return tile.storage_kind == TileStorage_Predicate;
end;

func StreamElement(tile: TileInfo, row: integer{0..65535}, column: integer{0..65535}) => Word
begin
    if StreamIsPredicate(tile) then
        return Zeros{64} + (if TilePredicateBitFromInfo(tile, row, column) then 1 else 0);
    end;
    return TileReadLogicalElement(tile, TileLogicalLinearIndex(tile, row, column));
end;

func StreamIsDefined(tile: TileInfo, row: integer{0..65535}, column: integer{0..65535}) => boolean
begin
    let index: integer = if StreamIsPredicate(tile) then row * tile.columns + column
                         else TileLogicalLinearIndex(tile, row, column);
    return TileLogicalElementDefined(tile, index as PackedTileElementIndex);
end;

// The bit of a mask that stands for the quarter in which this element of a shared tile lies.
func StreamQuarterBit(tile: TileInfo, row: integer{0..65535}, column: integer{0..65535}) => integer
begin
    return PTOPEMaskBitOfPEIdentity(SharedTileElementRegion(tile, TileLogicalLinearIndex(tile, row, column)));
end;
