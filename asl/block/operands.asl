// The header commands that name operands: B.IOR, B.IOT and B.IOS. Nothing is read until the block commits.

// A source that a B.IOT does not have. Likewise, size code 0 is no destination.
constant NoSource = -1;

pure func MaskOfMode(mode: integer{0..7}) => PEMask
begin
    case mode of
        when 0 => return '0000';
        when 1 => return '1000';
        when 2 => return '0100';
        when 3 => return '0010';
        when 4 => return '0001';
        when 5 => return '1100';
        when 6 => return '1110';
        when 7 => return '1111';
    end;
end;

pure func MaskText(mask: PEMask) => string
begin
    return UInt(mask[3]) ++ UInt(mask[2]) ++ UInt(mask[1]) ++ UInt(mask[0]);
end;

pure func CapacityOfCode(size_code: integer{0..15}) => integer{0..262144}
begin
    return (if size_code == 0 then 0 else 64 << size_code) as integer{0..262144};
end;

// With no PE taking part, B.IOT and B.IOS bind nothing, and are legal anywhere.
func SitOut()
begin
    if Block.open && !Block.in_body then
        Block.has_header = TRUE;
        Header.sat_out = TRUE;
    end;
end;

func RequireSameMask(mask: PEMask, earlier: PEMask)
begin
    if !IsZero(earlier) && mask != earlier then
        BadTile("the mask is " ++ MaskText(mask) ++ ", but this block has already used " ++ MaskText(earlier));
    end;
end;

func BindRegisters(first: Selector, second: Selector, third: Selector, result: Selector)
begin
    EnterHeaderCommand();
    if Header.has_registers then
        Repeated("a B.IOR");
    end;
    Header.has_registers = TRUE;
    Operands.registers[[0]] = first as integer{0..23};
    Operands.registers[[1]] = second as integer{0..23};
    Operands.registers[[2]] = third as integer{0..23};
    Operands.result_register = result as integer{0..23};
end;

func Execute_B_IOR(RegSrc0: Selector, RegSrc1: Selector, RegSrc2: Selector, RegDst: Selector)
begin
    BindRegisters(RegSrc0, RegSrc1, RegSrc2, RegDst);
end;

func AddSource(name: integer{NoSource..63})
begin
    if name != NoSource then
        Operands.sources[[Header.sources]] = name as TileName;
        Header.sources = Header.sources + 1;
    end;
end;

func AddDestination(hand: Hand, size_code: integer{0..15})
begin
    if size_code != 0 then
        Operands.hands[[Header.destinations]] = hand;
        Operands.capacities[[Header.destinations]] = CapacityOfCode(size_code);
        Header.destinations = Header.destinations + 1;
    end;
end;

func BindTiles(first: integer{NoSource..63}, second: integer{NoSource..63}, mask: PEMask, last: boolean, hand: Hand,
               size_code: integer{0..15})
begin
    if IsZero(mask) then
        SitOut();
        return;
    end;
    EnterHeaderCommand();
    if Header.ended then
        Repeated("its last B.IOT");
    end;
    RequireSameMask(mask, Header.mask);
    if size_code != 0 && Block.kind == MemoryBlock &&
       DescribeTileOperation(MemoryBlock, Block.selector).name IN {"TMOV.L2S.INSERT", "TMOV.L2S.PUBLISH"} then
        BadTile("a move to a shared tile has no local destination");
    end;
    if Header.tile_commands == 16 then
        BadTile("a block has at most 16 B.IOT commands");
    end;

    if Header.tile_commands > 0 then
        let all_pairs = Header.sources == 2 * Header.tile_commands && Header.destinations == 0;
        Header.packed = all_pairs && first != NoSource;
    end;
    Header.tile_commands = Header.tile_commands + 1;
    Header.mask = mask;
    Header.ended = last;
    AddSource(first);
    AddSource(second);
    AddDestination(hand, size_code);
end;

func Execute_B_IOT_DST(PEMode: integer{0..7}, L: integer{0..1}, DstTile: Hand, SizeCode: integer{0..15})
begin
    BindTiles(NoSource, NoSource, MaskOfMode(PEMode), L == 1, DstTile, SizeCode);
end;

func Execute_B_IOT_SRC1(SrcTile0: TileName, PEMode: integer{0..7}, L: integer{0..1})
begin
    BindTiles(SrcTile0, NoSource, MaskOfMode(PEMode), L == 1, 0, 0);
end;

func Execute_B_IOT_SRC1_DST(SrcTile0: TileName, PEMode: integer{0..7}, L: integer{0..1}, DstTile: Hand,
                            SizeCode: integer{0..15})
begin
    BindTiles(SrcTile0, NoSource, MaskOfMode(PEMode), L == 1, DstTile, SizeCode);
end;

func Execute_B_IOT_SRC2(SrcTile0: TileName, SrcTile1: TileName, PEMode: integer{0..7}, L: integer{0..1})
begin
    BindTiles(SrcTile0, SrcTile1, MaskOfMode(PEMode), L == 1, 0, 0);
end;

func Execute_B_IOT_SRC2_DST(SrcTile0: TileName, SrcTile1: TileName, PEMode: integer{0..7}, L: integer{0..1},
                            DstTile: Hand, SizeCode: integer{0..15})
begin
    BindTiles(SrcTile0, SrcTile1, MaskOfMode(PEMode), L == 1, DstTile, SizeCode);
end;

func BindShared(name: SharedName, mask: PEMask, size_code: integer{0..15})
begin
    if IsZero(mask) then
        SitOut();
        return;
    end;
    EnterHeaderCommand();
    RequireSameMask(mask, Header.mask);
    RequireSameMask(mask, Header.shared_mask);
    for n = 0 to Header.shared - 1 do
        if Operands.shared[[n]] == name then
            Repeated("a B.IOS for S" ++ name);
        end;
    end;
    if Header.shared == 4 then
        Repeated("four B.IOS commands");
    end;

    Operands.shared[[Header.shared]] = name;
    Operands.shared_capacities[[Header.shared]] = CapacityOfCode(size_code);
    Header.shared_mask = mask;
    Header.shared = Header.shared + 1;
end;

func Execute_B_IOS(SharedTID: SharedName, PEMode: integer{0..7}, SizeCode: integer{0..15})
begin
    BindShared(SharedTID, MaskOfMode(PEMode), SizeCode);
end;
