// The TLSU operations on rows of memory, and the moves. Without a B.IOR the base is 0 and the stride is LB2, or 0.

func Execute_TLOAD()
begin
    if Header.shared > 0 then
        LoadShared();
        return;
    end;
    let dst = NewResult();
    let rows = RowsOnPE(0, MoreHeader.lb2);
    NoteRows(dst, rows, FALSE);
    LoadRows(dst, rows);
    Publish(dst, PadNull);
end;

func Execute_TSTORE()
begin
    if Header.shared > 0 then
        let name = SharedOperand(FALSE, 0, 0);
        if Header.shared_mask != AllPEs then
            BadTile("the mask is " ++ MaskText(Header.shared_mask) ++ "; it must be 1111, or else use TSTORE.SPART");
        end;
        StoreShared(name);
        return;
    end;
    RequireOperands();
    let (src, rows) = (DefinedSource(0), RowsOnPE(0, MoreHeader.lb2));
    StoreRows(src, rows);
    NoteRows(src, rows, TRUE);
end;

constant LongestPrefetch = 262144;

// It touches LB0 bytes, or none if those are too many.
func Execute_TPREFETCH()
begin
    RequireOperands();
    if UInt(MoreHeader.lb0) <= LongestPrefetch then
        CheckBytes(RegisterOperand(0, Zeros{64}), UInt(MoreHeader.lb0[18:0]));
    end;
end;

func CheckBytes(base: Word, count: integer{0..2 ^ 19 - 1})
begin
    pragma loop count;
    for n = 0 to count - 1 do
        CheckAccess(base + n, 1);
    end;
end;

func Execute_TMOV()
begin
    let dst = NewResult();
    CopyLanes(dst, SourceLike(0, dst));
    Publish(dst, PadNull);
end;

func Execute_GMOV()
begin
    let dst = NewResult();
    let peer = UInt(RegisterOperand(0, Zeros{64}));
    if peer > 3 then
        BadTile("the peer is " ++ peer ++ "; it must be 0 to 3");
    end;
    let src = SourceLike(0, dst);
    if AnnotationOf(src).in_matrix_unit then
        BadTile(NameOf(src) ++ " is in the matrix unit; a TMOV takes it out");
    end;
    CopyLanes(dst, PeerSource(src));
    Publish(dst, PadNull);
end;

// A shared tile must have been written before it is read, and any write publishes it.
func WrittenSharedTile(name: SharedName) => Tile
begin
    if !SharedTiles[[name]].allocated then
        BadTile("S" ++ name ++ " has not been written");
    end;
    return SharedTiles[[name]];
end;

// The tile keeps its own type and shape, whatever the header says.
func StoreShared(name: SharedName)
begin
    let tile = WrittenSharedTile(name);
    var view = InScratch(tile, 0);
    view.owners = Header.shared_mask;
    var rows: RowsOnEachPE;
    for pe = 0 to 3 do
        rows[[pe]] = RowsOnPE(pe, MoreHeader.lb2);
    end;
    ReadShared(view, name, tile);
    StoreQuarters(view, rows);
    NoteQuarters(view, rows, TRUE);
end;

func RequireMaskOfShared()
begin
    if Header.mask != Header.shared_mask then
        BadTile("B.IOT has the mask " ++ MaskText(Header.mask) ++ ", but B.IOS " ++ MaskText(Header.shared_mask));
    end;
end;

func Execute_TMOV_L2S_INSERT()
begin
    Execute_TMOV_L2S_PUBLISH();
end;

func Execute_TMOV_L2S_PUBLISH()
begin
    - = SharedOperand(TRUE, 1, 0);
    RequireMaskOfShared();
    MoveToShared(TRUE);
end;

func Execute_TMOV_S2L_BROADCAST()
begin
    Execute_TMOV_S2L_EXTRACT();
end;

// The dimensions must state the shared tile's shape.
func MoveFromShared(name: SharedName)
begin
    RequireMaskOfShared();
    let tile = WrittenSharedTile(name);
    if Operands.capacities[[0]] != tile.capacity then
        BadTile("S" ++ name ++ " has " ++ tile.capacity ++ " bytes, but the destination " ++ Operands.capacities[[0]]);
    end;
    var dst = Destination(0, Block.dtype);
    if !SameShape(dst, tile) || dst.dtype != tile.dtype then
        BadTile("S" ++ name ++ " is " ++ Description(tile) ++ "; it cannot be read as " ++ Description(dst));
    end;
    dst.defined = Header.mask;
    ReadShared(dst, name, tile);
    Publish(dst, PadNull);
end;
