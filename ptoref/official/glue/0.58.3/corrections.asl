// Corrects those mistakes of 0.58.3 that the glue can reach. Only `ptoref diff` asks for the corrections.
// A plain run keeps the mistakes.

// E18: drops the bits of each element that a store and a load would drop.
func StreamMendedResult(tile: TileInfo) => TileInfo
begin
    if !StreamCorrectsErrata || tile.storage_kind != TileStorage_Numeric || TileUsesPackedCarrierRepresentation(tile) then
        return tile;
    end;
    var result = tile;
    let unused = 64 - TileElementBits(tile.data_type);
    for n = 0 to tile.rows * tile.columns - 1 do
        let stored = LSR(LSL(tile.payload[[n]], unused), unused);
        let loaded = DecodeTileMemoryElementRaw(stored, tile.data_type, FALSE);
        if loaded != tile.payload[[n]] then
            result.payload[[n]] = loaded;
            StreamErrata[18] = '1';
        end;
    end;
    return result;
end;

// E19: unpacks a tile of 4-bit indices, because the official gathers and scatters read it as if it were not packed.
func StreamMendedSource(tile: TileInfo) => TileInfo
begin
    let is_indexed = BundleMGATHERSelected() || BundleMGATHERMASKSelected() || BundleMGATHERCASSelected() ||
                     BundleMSCATTERSelected() || BundleMSCATTERMASKSelected();
    if !StreamCorrectsErrata || !is_indexed || !TileUsesPackedCarrierRepresentation(tile) ||
       tile.rows * tile.columns > PTO_MODEL_TILE_ELEMENTS then
        return tile;
    end;
    var result = tile;
    for n = 0 to tile.rows * tile.columns - 1 do
        result.payload[[n]] = TileReadLogicalElement(tile, n as PackedTileElementIndex);
    end;
    StreamErrata[19] = '1';
    return result;
end;

// E20: replaces DTYPE_NONE with the type that it stands for.
func StreamMendHeader()
begin
    if !StreamCorrectsErrata then
        return;
    end;
    if BundleCubeMatrixSelected() && _BundleDataAttributesPresent && _BundleDataAttributes.data_type == DTYPE_NONE then
        _BundleDataAttributes.data_type = _BundleOperation.data_type;
        StreamErrata[20] = '1';
    elsif BundleSharedTLSUSelected() && _BundleOperation.data_type == DTYPE_NONE then
        let shared = SharedTileRecord(_BundleSharedBindings[[0]].shared_id);
        let local = _BundleTileBindings[[0]];
        let source = if local.source0_valid then _Tiles[[local.source0]] else shared.tile;
        if source.allocated then
            _BundleOperation.data_type = TileDataTypeToEncoding(source.data_type);
            StreamErrata[20] = '1';
        end;
    end;
end;
