// One PE loads the whole of a shared tile, and each load gives the tile a new type and shape.

// The number of shared tiles that this target models. Each has fixed cells, enough for a tile of the largest size.
constant ModelledSharedTiles = SharedLanes DIV MaxLanes;

// Every block that names a shared tile is a meeting of all four PEs. The compiler has all four run the load, and relies
// on their earlier stores being done by then.
func MeetingMembers() => PESet
begin
    return if Header.shared > 0 then '1111' else '0000';
end;

func RequireFourStreams()
begin
    if StreamCount == 1 then
        throw NotModelled { reason = "the shared tiles of this target under one stream; give --pes 4" };
    end;
end;

func LoadShared()
begin
    RequireFourStreams();
    let name = SharedOperand(TRUE, 0, 0);
    if BitCount(Header.shared_mask) != 1 then
        throw NotModelled { reason = "a shared tile that several PEs assemble" };
    elsif name >= ModelledSharedTiles then
        throw NotModelled { reason = "shared tiles from S" ++ ModelledSharedTiles ++ " up on this target" };
    end;
    let view = SharedView(Block.dtype, StatedShape(), Operands.shared_capacities[[0]]);
    let rows = RowsOnPE(0, DenseStride(view.columns, view.dtype));
    NoteRows(view, rows, FALSE);
    LoadRows(view, rows);

    var tile = view;
    tile.base = (SharedBase + name * MaxLanes) as CellAddress;
    tile.owners = AllPEs;
    CopyLanes(tile, view);
    SharedTiles[[name]] = tile;
    Published[[name]] = TRUE;
    if Observed then
        NoteTile(tile);
    end;
end;

// On this target each PE has 256 KB for local tiles, and the shared tiles have storage of their own. No block that is
// modelled can fill that, so the limit on a block's footprint never applies.
func BlockFootprint() => integer
begin
    return 0;
end;
