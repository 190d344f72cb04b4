// The 256 shared tiles, S0 to S255. The first write to one fixes its descriptor and its owners for good.

type SharedName of integer{0..255};

var SharedTiles: array [[256]] of Tile;

// A broadcast or a matrix operation reads only a tile that has been published.
var Published: array [[256]] of boolean;

var SharedLanesUsed: integer{0..SharedLanes};

// May the PEs in src.owners write src to this shared tile? `others` is the storage of the block's local tiles.
func RequireSharedWrite(name: SharedName, src: Tile, others: integer)
begin
    let old = SharedTiles[[name]];
    if !old.allocated then
        if others + Footprint(src) > CoreCapacity then
            BadTile(OverCapacity(others + Footprint(src)));
        end;
    elsif !IsZero(src.owners AND NOT old.owners) then
        BadTile("S" ++ name ++ " belongs to mask " ++ MaskText(old.owners) ++ ", not " ++ MaskText(src.owners));
    elsif !SameShape(old, src) || old.dtype != src.dtype then
        BadTile("S" ++ name ++ " is " ++ Description(old) ++ "; it cannot become " ++ Description(src));
    end;
end;

func CopyQuarters(dst: Tile, src: Tile, quarters: PEMask)
begin
    pragma loop dst.lanes;
    for row = 0 to dst.valid_rows - 1 do
        for column = 0 to dst.valid_columns - 1 do
            if HasPE(quarters, Quarter(dst, row, column)) then
                Element(dst, row, column) = Element(src, row, column);
            end;
        end;
    end;
end;

// Each PE in src.owners writes its quarter.
func WriteShared(name: SharedName, src: Tile, publish: boolean)
begin
    var tile = SharedTiles[[name]];
    if !tile.allocated then
        if SharedLanesUsed + src.lanes > SharedLanes then
            throw NotModelled { reason = "shared tiles with more than " ++ SharedLanes ++ " valid elements in all" };
        end;
        tile = src;
        tile.base = SharedBase + SharedLanesUsed;
        tile.cell_bits = CellBitsOf(src.dtype);
        tile.defined = '0000';
        SharedLanesUsed = (SharedLanesUsed + src.lanes) as integer{0..SharedLanes};
    end;
    CopyQuarters(tile, src, ActingPEs(src.owners));
    tile.defined = tile.defined OR ActingPEs(src.owners);
    SharedTiles[[name]] = tile;
    Published[[name]] = Published[[name]] || publish;
    if Observed then
        NoteTile(tile);
    end;
end;

// A reader must describe the tile as it is, except that it may take a smaller valid region.
func RequireSharedRead(name: SharedName, view: Tile)
begin
    let tile = SharedTiles[[name]];
    if tile.allocated && (view.capacity != tile.capacity || view.columns != tile.columns ||
                          view.dtype != tile.dtype || view.layout != tile.layout ||
                          view.valid_rows > tile.valid_rows || view.valid_columns > tile.valid_columns) then
        BadTile("S" ++ name ++ " is " ++ Description(tile) ++ "; it cannot be read as " ++ Description(view));
    end;
end;

// Reading a quarter that was never written is no fault. It gives the tile's number XOR the element's place.
func ReadShared(dst: Tile, name: SharedName, src: Tile)
begin
    pragma loop dst.lanes;
    for row = 0 to dst.valid_rows - 1 do
        for column = 0 to dst.valid_columns - 1 do
            if HasPE(src.defined, Quarter(dst, row, column)) then
                Element(dst, row, column) = Element(src, row, column);
            else
                Element(dst, row, column) = Wrap(dst.dtype, name[63:0] XOR StorageIndex(dst, row, column)[63:0]);
            end;
        end;
    end;
end;
