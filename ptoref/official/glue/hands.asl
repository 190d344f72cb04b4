// Names tiles by hand and age (E3), and keeps the newest 16 of each hand (E4).
//
// Between blocks the tiles are kept here, and the official registers are empty. For a commit, each source is copied to
// the official register whose number is the source's encoded name. The official ASL sees only the shared tiles that
// the block names.

var StreamBlank: TileInfo;

// Each hand is a circular buffer of 16 tiles. StreamWritten counts the tiles that each hand has been given.
var StreamTiles: array [[64]] of TileInfo;
var StreamOwners: array [[64]] of bits(4);
var StreamWritten: array [[4]] of integer;

var StreamSharedExists: array [[256]] of boolean;

// The index in StreamTiles of the tile with this encoded name, which is 16 * hand + age - 1.
readonly func StreamPlace(name: TileIndex) => TileIndex
begin
    let hand = name DIVRM 16;
    return (16 * hand + (StreamWritten[[hand]] - name MOD 16) MOD 16) as TileIndex;
end;

// Copies the open block's sources to the official registers, and makes its shared tiles visible.
func StreamLayOutTiles()
begin
    var named = Zeros{64};
    for n = 0 to PTO_BUNDLE_TILE_BINDING_COUNT - 1 do
        let binding = _BundleTileBindings[[n]];
        if binding.source0_valid then
            named[binding.source0] = '1';
        end;
        if binding.source1_valid then
            named[binding.source1] = '1';
        end;
    end;

    // A source that has no tile is pointed at a high register that is empty. Its own register could be the lowest free
    // one of its hand, which the official ASL would give to a destination.
    let empty_register = HighestSetBit(NOT named) as TileIndex;
    for n = 0 to PTO_BUNDLE_TILE_BINDING_COUNT - 1 do
        let binding = _BundleTileBindings[[n]];
        if binding.source0_valid && !StreamLayOut(binding.source0) then
            _BundleTileBindings[[n]].source0 = empty_register;
        end;
        if binding.source1_valid && !StreamLayOut(binding.source1) then
            _BundleTileBindings[[n]].source1 = empty_register;
        end;
    end;

    for n = 0 to 3 do
        if _BundleSharedBindings[[n]].valid then
            let name = UInt(_BundleSharedBindings[[n]].shared_id);
            _SharedTiles[[name]].descriptor_valid = StreamSharedExists[[name]];
            StreamSharedInSight[name] = '1';
        end;
    end;
end;

// The official registers that the glue has filled, and the shared tiles that it has made visible, for this commit.
var StreamLaidOut: bits(64);
var StreamSharedInSight: bits(256);

// Copies one source to its official register. Returns FALSE if no tile has that name.
func StreamLayOut(name: TileIndex) => boolean
begin
    let place = StreamPlace(name);
    if !StreamTiles[[place]].allocated then
        return FALSE;
    end;
    StreamErrata[3] = '1';
    StreamLaidOut[name] = '1';
    _Tiles[[name]] = StreamMendedSource(StreamTiles[[place]]);
    _TileAllocationMasks[[name]] = StreamOwners[[place]];
    return TRUE;
end;

// The host replaces these two functions, to learn of each tile that a block has written.
func StreamNoteTile(place: TileIndex)
begin
    pass;
end;

func StreamNoteSharedTile(name: integer{0..255})
begin
    pass;
end;

// Copies the results of a commit from the official registers to the hands. `header` is a copy from before the commit,
// which has cleared the real header except for the register that it chose for each destination.
func StreamKeepTiles(header: StreamHeader)
begin
    for n = 0 to PTO_BUNDLE_TILE_BINDING_COUNT - 1 do
        if header.tiles[[n]].source0_valid then
            StreamKeepSource(header.tiles[[n]].source0);
        end;
        if header.tiles[[n]].source1_valid then
            StreamKeepSource(header.tiles[[n]].source1);
        end;
    end;
    for n = 0 to PTO_BUNDLE_TILE_BINDING_COUNT - 1 do
        if header.tiles[[n]].destination_valid then
            let register = _BundleTileBindings[[n]].destination;
            let hand = UInt(header.tiles[[n]].destination_hand);
            if StreamWritten[[hand]] >= 16 then
                StreamErrata[4] = '1';
            end;
            StreamWritten[[hand]] = StreamWritten[[hand]] + 1;
            let place = StreamPlace(16 * hand);
            let tile = StreamMendedResult(_Tiles[[register]]);
            StreamTiles[[place]] = tile;
            StreamOwners[[place]] = _TileAllocationMasks[[register]];
            StreamNoteTile(place);
        end;
    end;
    for n = 0 to 3 do
        if header.shared[[n]].valid && header.shared[[n]].size_code != 0 then
            StreamNoteSharedTile(UInt(header.shared[[n]].shared_id));
        end;
    end;
end;

// A source that the official ASL has released leaves a gap in its hand.
func StreamKeepSource(name: TileIndex)
begin
    if !_Tiles[[name]].allocated then
        StreamTiles[[StreamPlace(name)]].allocated = FALSE;
    end;
end;

// Empties the official registers, and hides the shared tiles again.
func StreamClearTiles()
begin
    for register = 0 to PTO_TILE_REGISTER_COUNT - 1 do
        if _Tiles[[register]].allocated || StreamLaidOut[register] == '1' then
            _Tiles[[register]] = StreamBlank;
            _TileAllocationMasks[[register]] = Zeros{4};
        end;
    end;
    StreamLaidOut = Zeros{64};
    while !IsZero(StreamSharedInSight) looplimit 4 do
        let name = LowestSetBit(StreamSharedInSight);
        StreamSharedInSight[name] = '0';
        StreamSharedExists[[name]] = _SharedTiles[[name]].descriptor_valid;
        _SharedTiles[[name]].descriptor_valid = FALSE;
    end;
end;
