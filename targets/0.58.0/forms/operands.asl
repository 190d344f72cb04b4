// B.IOT and B.IOS hold the mask itself, and a size of three bits. Bit n of the mask is PE n.

pure func HasPE(mask: PEMask, pe: integer) => boolean
begin
    return mask[pe] == '1';
end;

func Execute_B_IOT_DST(PE_MASK: integer, L: integer{0..1}, DstTile: Hand, TSize: integer{0..7})
begin
    BindTiles(NoSource, NoSource, PE_MASK[3:0], L == 1, DstTile, TSize);
end;

func Execute_B_IOT_SRC1(SrcTile0: TileName, PE_MASK: integer, L: integer{0..1})
begin
    BindTiles(SrcTile0, NoSource, PE_MASK[3:0], L == 1, 0, 0);
end;

func Execute_B_IOT_SRC1_DST(SrcTile0: TileName, PE_MASK: integer, L: integer{0..1}, DstTile: Hand,
                            TSize: integer{0..7})
begin
    BindTiles(SrcTile0, NoSource, PE_MASK[3:0], L == 1, DstTile, TSize);
end;

func Execute_B_IOT_SRC2(SrcTile0: TileName, SrcTile1: TileName, PE_MASK: integer, L: integer{0..1})
begin
    BindTiles(SrcTile0, SrcTile1, PE_MASK[3:0], L == 1, 0, 0);
end;

func Execute_B_IOT_SRC2_DST(SrcTile0: TileName, SrcTile1: TileName, PE_MASK: integer, L: integer{0..1}, DstTile: Hand,
                            TSize: integer{0..7})
begin
    BindTiles(SrcTile0, SrcTile1, PE_MASK[3:0], L == 1, DstTile, TSize);
end;

func Execute_B_IOS(SharedTID: SharedName, PE_MASK: integer, TSize: integer{0..7})
begin
    BindShared(SharedTID, PE_MASK[3:0], TSize);
end;
