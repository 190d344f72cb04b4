// B.IOT and B.IOS. One with the mask 0000 is counted like any other, but escapes the checks. Operands may be spread
// over the commands in any way, and any of them may say `last`.

// Whether the block that began last runs this TLSU operation.
func Moves(name: string) => boolean
begin
    return Block.kind == MemoryBlock && !Header.sat_out &&
           DescribeTileOperation(MemoryBlock, Block.selector).name == name;
end;

func MovesToShared() => boolean
begin
    return Moves("TMOV.L2S.INSERT") || Moves("TMOV.L2S.PUBLISH");
end;

func NeedsSharedTile() => boolean
begin
    return MovesToShared() || Moves("TMOV.S2L.BROADCAST") || Moves("TMOV.S2L.EXTRACT") || Moves("TSTORE.SPART");
end;

func BindTiles(first: integer{NoSource..63}, second: integer{NoSource..63}, mask: PEMask, last: boolean, hand: Hand,
               size_code: integer{0..15})
begin
    let differs = Header.tile_commands > 0 && (mask != Header.mask || MoreHeader.masks_differ);
    if Header.tile_commands == 16 then
        BadTile("a block has at most 16 B.IOT commands");
    elsif IsZero(mask) then
        pass;
    elsif differs then
        BadTile("the mask is " ++ MaskText(mask) ++ ", but this block has already used another");
    elsif size_code != 0 && MovesToShared() then
        BadTile("a move to a shared tile has no local destination");
    elsif mask != AllPEs && Moves("GMOV") then
        BadTile("the mask is " ++ MaskText(mask) ++ "; GMOV needs 1111");
    end;

    EnterHeaderCommand();
    if Header.tile_commands == 0 then
        Header.mask = mask;
    end;
    MoreHeader.masks_differ = differs;
    Header.tile_commands = Header.tile_commands + 1;
    MoreHeader.last_repeated = MoreHeader.last_repeated || (Header.ended && last);
    Header.ended = Header.ended || last;
    AddSource(first);
    AddSource(second);
    if size_code != 0 then
        Operands.hands[[Header.destinations]] = hand;
        Operands.capacities[[Header.destinations]] = CapacityOfCode(size_code);
        Header.destinations = Header.destinations + 1;
    end;
end;

func BindShared(name: SharedName, mask: PEMask, size_code: integer{0..15})
begin
    for n = MoreHeader.shared_consumed to Header.shared - 1 do
        if Operands.shared[[n]] == name then
            BadTile("this block already has a B.IOS for S" ++ name);
        end;
    end;
    if Header.shared == 4 then
        BadTile("a block has at most four B.IOS commands");
    end;
    EnterHeaderCommand();
    Operands.shared[[Header.shared]] = name;
    Operands.shared_capacities[[Header.shared]] = CapacityOfCode(size_code);
    if Header.shared > 0 && mask != Header.shared_mask then
        MoreHeader.shared_masks_differ = TRUE;
    end;
    Header.shared_mask = Header.shared_mask OR mask;
    Header.shared = Header.shared + 1;
end;

// No PE takes part, or a trap has disarmed the block.
func HasNoWork() => boolean
begin
    let no_local_pe = Header.tile_commands > 0 && IsZero(Header.mask);
    if Header.sat_out then
        return TRUE;
    elsif Header.shared == 0 then
        return no_local_pe && !NeedsSharedTile();
    end;
    return IsZero(Header.shared_mask) &&
           (if Block.kind == MemoryBlock then Header.shared == 1 else Block.kind == MatrixBlock && no_local_pe);
end;
