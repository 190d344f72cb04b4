// Loads that also give the sum of their base and offset.

func LoadAndUpdate(size: AccessSize, sign: Signedness, indexing: Indexing, dst: Selector, address_dst: Selector,
                   base: Word, offset: Word)
begin
    LoadRegister(size, sign, dst, IndexedAddress(indexing, base, offset));
    R(address_dst) = base + offset;
end;

func Execute_HL_LB_PO(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier,
                      shamt: integer{0..31})
begin
    LoadAndUpdate(1, Signed, PostIndex, RegDst0, RegDst1, R(SrcL), IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_HL_LB_PR(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier,
                      shamt: integer{0..31})
begin
    LoadAndUpdate(1, Signed, PreIndex, RegDst0, RegDst1, R(SrcL), IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_HL_LBI_PO(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadAndUpdate(1, Signed, PostIndex, RegDst0, RegDst1, R(SrcL), simm17[63:0]);
end;

func Execute_HL_LBI_PR(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadAndUpdate(1, Signed, PreIndex, RegDst0, RegDst1, R(SrcL), simm17[63:0]);
end;

func Execute_HL_LBU_PO(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier,
                       shamt: integer{0..31})
begin
    LoadAndUpdate(1, Unsigned, PostIndex, RegDst0, RegDst1, R(SrcL), IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_HL_LBU_PR(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier,
                       shamt: integer{0..31})
begin
    LoadAndUpdate(1, Unsigned, PreIndex, RegDst0, RegDst1, R(SrcL), IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_HL_LBUI_PO(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadAndUpdate(1, Unsigned, PostIndex, RegDst0, RegDst1, R(SrcL), simm17[63:0]);
end;

func Execute_HL_LBUI_PR(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadAndUpdate(1, Unsigned, PreIndex, RegDst0, RegDst1, R(SrcL), simm17[63:0]);
end;

func Execute_HL_LD_PO(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier,
                      shamt: integer{0..31})
begin
    LoadAndUpdate(8, Unsigned, PostIndex, RegDst0, RegDst1, R(SrcL), IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_HL_LD_PR(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier,
                      shamt: integer{0..31})
begin
    LoadAndUpdate(8, Unsigned, PreIndex, RegDst0, RegDst1, R(SrcL), IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_HL_LDI_PO(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadAndUpdate(8, Unsigned, PostIndex, RegDst0, RegDst1, R(SrcL), (8 * simm17)[63:0]);
end;

func Execute_HL_LDI_PR(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadAndUpdate(8, Unsigned, PreIndex, RegDst0, RegDst1, R(SrcL), (8 * simm17)[63:0]);
end;

func Execute_HL_LDI_UPO(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadAndUpdate(8, Unsigned, PostIndex, RegDst0, RegDst1, R(SrcL), simm17[63:0]);
end;

func Execute_HL_LDI_UPR(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadAndUpdate(8, Unsigned, PreIndex, RegDst0, RegDst1, R(SrcL), simm17[63:0]);
end;

func Execute_HL_LH_PO(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier,
                      shamt: integer{0..31})
begin
    LoadAndUpdate(2, Signed, PostIndex, RegDst0, RegDst1, R(SrcL), IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_HL_LH_PR(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier,
                      shamt: integer{0..31})
begin
    LoadAndUpdate(2, Signed, PreIndex, RegDst0, RegDst1, R(SrcL), IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_HL_LHI_PO(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadAndUpdate(2, Signed, PostIndex, RegDst0, RegDst1, R(SrcL), (2 * simm17)[63:0]);
end;

func Execute_HL_LHI_PR(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadAndUpdate(2, Signed, PreIndex, RegDst0, RegDst1, R(SrcL), (2 * simm17)[63:0]);
end;

func Execute_HL_LHI_UPO(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadAndUpdate(2, Signed, PostIndex, RegDst0, RegDst1, R(SrcL), simm17[63:0]);
end;

func Execute_HL_LHI_UPR(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadAndUpdate(2, Signed, PreIndex, RegDst0, RegDst1, R(SrcL), simm17[63:0]);
end;

func Execute_HL_LHU_PO(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier,
                       shamt: integer{0..31})
begin
    LoadAndUpdate(2, Unsigned, PostIndex, RegDst0, RegDst1, R(SrcL), IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_HL_LHU_PR(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier,
                       shamt: integer{0..31})
begin
    LoadAndUpdate(2, Unsigned, PreIndex, RegDst0, RegDst1, R(SrcL), IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_HL_LHUI_PO(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadAndUpdate(2, Unsigned, PostIndex, RegDst0, RegDst1, R(SrcL), (2 * simm17)[63:0]);
end;

func Execute_HL_LHUI_PR(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadAndUpdate(2, Unsigned, PreIndex, RegDst0, RegDst1, R(SrcL), (2 * simm17)[63:0]);
end;

func Execute_HL_LHUI_UPO(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadAndUpdate(2, Unsigned, PostIndex, RegDst0, RegDst1, R(SrcL), simm17[63:0]);
end;

func Execute_HL_LHUI_UPR(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadAndUpdate(2, Unsigned, PreIndex, RegDst0, RegDst1, R(SrcL), simm17[63:0]);
end;

func Execute_HL_LW_PO(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier,
                      shamt: integer{0..31})
begin
    LoadAndUpdate(4, Signed, PostIndex, RegDst0, RegDst1, R(SrcL), IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_HL_LW_PR(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier,
                      shamt: integer{0..31})
begin
    LoadAndUpdate(4, Signed, PreIndex, RegDst0, RegDst1, R(SrcL), IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_HL_LWI_PO(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadAndUpdate(4, Signed, PostIndex, RegDst0, RegDst1, R(SrcL), (4 * simm17)[63:0]);
end;

func Execute_HL_LWI_PR(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadAndUpdate(4, Signed, PreIndex, RegDst0, RegDst1, R(SrcL), (4 * simm17)[63:0]);
end;

func Execute_HL_LWI_UPO(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadAndUpdate(4, Signed, PostIndex, RegDst0, RegDst1, R(SrcL), simm17[63:0]);
end;

func Execute_HL_LWI_UPR(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadAndUpdate(4, Signed, PreIndex, RegDst0, RegDst1, R(SrcL), simm17[63:0]);
end;

func Execute_HL_LWU_PO(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier,
                       shamt: integer{0..31})
begin
    LoadAndUpdate(4, Unsigned, PostIndex, RegDst0, RegDst1, R(SrcL), IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_HL_LWU_PR(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier,
                       shamt: integer{0..31})
begin
    LoadAndUpdate(4, Unsigned, PreIndex, RegDst0, RegDst1, R(SrcL), IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_HL_LWUI_PO(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadAndUpdate(4, Unsigned, PostIndex, RegDst0, RegDst1, R(SrcL), (4 * simm17)[63:0]);
end;

func Execute_HL_LWUI_PR(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadAndUpdate(4, Unsigned, PreIndex, RegDst0, RegDst1, R(SrcL), (4 * simm17)[63:0]);
end;

func Execute_HL_LWUI_UPO(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadAndUpdate(4, Unsigned, PostIndex, RegDst0, RegDst1, R(SrcL), simm17[63:0]);
end;

func Execute_HL_LWUI_UPR(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadAndUpdate(4, Unsigned, PreIndex, RegDst0, RegDst1, R(SrcL), simm17[63:0]);
end;
