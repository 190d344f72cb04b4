// Stores that also give the sum of their base and offset.

func StoreAndUpdate(size: AccessSize, indexing: Indexing, address_dst: Selector, value: Word, base: Word, offset: Word)
begin
    Store(IndexedAddress(indexing, base, offset), size, value);
    R(address_dst) = base + offset;
end;

func Execute_HL_SB_PO(RegDst: Selector, SrcD: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StoreAndUpdate(1, PostIndex, RegDst, R(SrcD), R(SrcL), IndexOperand(R(SrcR), SrcRType, 0));
end;

func Execute_HL_SB_PR(RegDst: Selector, SrcD: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StoreAndUpdate(1, PreIndex, RegDst, R(SrcD), R(SrcL), IndexOperand(R(SrcR), SrcRType, 0));
end;

func Execute_HL_SBI_PO(RegDst: Selector, SrcD: Selector, SrcR: Selector, simm17: integer)
begin
    StoreAndUpdate(1, PostIndex, RegDst, R(SrcD), R(SrcR), simm17[63:0]);
end;

func Execute_HL_SBI_PR(RegDst: Selector, SrcD: Selector, SrcR: Selector, simm17: integer)
begin
    StoreAndUpdate(1, PreIndex, RegDst, R(SrcD), R(SrcR), simm17[63:0]);
end;

func Execute_HL_SD_PO(RegDst: Selector, SrcD: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StoreAndUpdate(8, PostIndex, RegDst, R(SrcD), R(SrcL), IndexOperand(R(SrcR), SrcRType, 3));
end;

func Execute_HL_SD_PR(RegDst: Selector, SrcD: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StoreAndUpdate(8, PreIndex, RegDst, R(SrcD), R(SrcL), IndexOperand(R(SrcR), SrcRType, 3));
end;

func Execute_HL_SD_UPO(RegDst: Selector, SrcD: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StoreAndUpdate(8, PostIndex, RegDst, R(SrcD), R(SrcL), IndexOperand(R(SrcR), SrcRType, 0));
end;

func Execute_HL_SD_UPR(RegDst: Selector, SrcD: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StoreAndUpdate(8, PreIndex, RegDst, R(SrcD), R(SrcL), IndexOperand(R(SrcR), SrcRType, 0));
end;

func Execute_HL_SDI_PO(RegDst: Selector, SrcD: Selector, SrcR: Selector, simm17: integer)
begin
    StoreAndUpdate(8, PostIndex, RegDst, R(SrcD), R(SrcR), (8 * simm17)[63:0]);
end;

func Execute_HL_SDI_PR(RegDst: Selector, SrcD: Selector, SrcR: Selector, simm17: integer)
begin
    StoreAndUpdate(8, PreIndex, RegDst, R(SrcD), R(SrcR), (8 * simm17)[63:0]);
end;

func Execute_HL_SDI_UPO(RegDst: Selector, SrcD: Selector, SrcR: Selector, simm17: integer)
begin
    StoreAndUpdate(8, PostIndex, RegDst, R(SrcD), R(SrcR), simm17[63:0]);
end;

func Execute_HL_SDI_UPR(RegDst: Selector, SrcD: Selector, SrcR: Selector, simm17: integer)
begin
    StoreAndUpdate(8, PreIndex, RegDst, R(SrcD), R(SrcR), simm17[63:0]);
end;

func Execute_HL_SH_PO(RegDst: Selector, SrcD: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StoreAndUpdate(2, PostIndex, RegDst, R(SrcD), R(SrcL), IndexOperand(R(SrcR), SrcRType, 1));
end;

func Execute_HL_SH_PR(RegDst: Selector, SrcD: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StoreAndUpdate(2, PreIndex, RegDst, R(SrcD), R(SrcL), IndexOperand(R(SrcR), SrcRType, 1));
end;

func Execute_HL_SH_UPO(RegDst: Selector, SrcD: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StoreAndUpdate(2, PostIndex, RegDst, R(SrcD), R(SrcL), IndexOperand(R(SrcR), SrcRType, 0));
end;

func Execute_HL_SH_UPR(RegDst: Selector, SrcD: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StoreAndUpdate(2, PreIndex, RegDst, R(SrcD), R(SrcL), IndexOperand(R(SrcR), SrcRType, 0));
end;

func Execute_HL_SHI_PO(RegDst: Selector, SrcD: Selector, SrcR: Selector, simm17: integer)
begin
    StoreAndUpdate(2, PostIndex, RegDst, R(SrcD), R(SrcR), (2 * simm17)[63:0]);
end;

func Execute_HL_SHI_PR(RegDst: Selector, SrcD: Selector, SrcR: Selector, simm17: integer)
begin
    StoreAndUpdate(2, PreIndex, RegDst, R(SrcD), R(SrcR), (2 * simm17)[63:0]);
end;

func Execute_HL_SHI_UPO(RegDst: Selector, SrcD: Selector, SrcR: Selector, simm17: integer)
begin
    StoreAndUpdate(2, PostIndex, RegDst, R(SrcD), R(SrcR), simm17[63:0]);
end;

func Execute_HL_SHI_UPR(RegDst: Selector, SrcD: Selector, SrcR: Selector, simm17: integer)
begin
    StoreAndUpdate(2, PreIndex, RegDst, R(SrcD), R(SrcR), simm17[63:0]);
end;

func Execute_HL_SW_PO(RegDst: Selector, SrcD: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StoreAndUpdate(4, PostIndex, RegDst, R(SrcD), R(SrcL), IndexOperand(R(SrcR), SrcRType, 2));
end;

func Execute_HL_SW_PR(RegDst: Selector, SrcD: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StoreAndUpdate(4, PreIndex, RegDst, R(SrcD), R(SrcL), IndexOperand(R(SrcR), SrcRType, 2));
end;

func Execute_HL_SW_UPO(RegDst: Selector, SrcD: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StoreAndUpdate(4, PostIndex, RegDst, R(SrcD), R(SrcL), IndexOperand(R(SrcR), SrcRType, 0));
end;

func Execute_HL_SW_UPR(RegDst: Selector, SrcD: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StoreAndUpdate(4, PreIndex, RegDst, R(SrcD), R(SrcL), IndexOperand(R(SrcR), SrcRType, 0));
end;

func Execute_HL_SWI_PO(RegDst: Selector, SrcD: Selector, SrcR: Selector, simm17: integer)
begin
    StoreAndUpdate(4, PostIndex, RegDst, R(SrcD), R(SrcR), (4 * simm17)[63:0]);
end;

func Execute_HL_SWI_PR(RegDst: Selector, SrcD: Selector, SrcR: Selector, simm17: integer)
begin
    StoreAndUpdate(4, PreIndex, RegDst, R(SrcD), R(SrcR), (4 * simm17)[63:0]);
end;

func Execute_HL_SWI_UPO(RegDst: Selector, SrcD: Selector, SrcR: Selector, simm17: integer)
begin
    StoreAndUpdate(4, PostIndex, RegDst, R(SrcD), R(SrcR), simm17[63:0]);
end;

func Execute_HL_SWI_UPR(RegDst: Selector, SrcD: Selector, SrcR: Selector, simm17: integer)
begin
    StoreAndUpdate(4, PreIndex, RegDst, R(SrcD), R(SrcR), simm17[63:0]);
end;
