// Loads of two neighbouring values.

func LoadPair(size: AccessSize, sign: Signedness, first: Selector, second: Selector, address: Word)
begin
    CheckPair(address, size);
    LoadRegister(size, sign, first, address);
    LoadRegister(size, sign, second, address + size);
end;

func Execute_HL_LBIP(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadPair(1, Signed, RegDst0, RegDst1, R(SrcL) + simm17);
end;

func Execute_HL_LBP(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier,
                    shamt: integer{0..31})
begin
    LoadPair(1, Signed, RegDst0, RegDst1, R(SrcL) + IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_HL_LBUIP(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadPair(1, Unsigned, RegDst0, RegDst1, R(SrcL) + simm17);
end;

func Execute_HL_LBUP(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier,
                     shamt: integer{0..31})
begin
    LoadPair(1, Unsigned, RegDst0, RegDst1, R(SrcL) + IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_HL_LDIP(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadPair(8, Unsigned, RegDst0, RegDst1, R(SrcL) + 8 * simm17);
end;

func Execute_HL_LDIP_U(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadPair(8, Unsigned, RegDst0, RegDst1, R(SrcL) + simm17);
end;

func Execute_HL_LDP(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier,
                    shamt: integer{0..31})
begin
    LoadPair(8, Unsigned, RegDst0, RegDst1, R(SrcL) + IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_HL_LHIP(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadPair(2, Signed, RegDst0, RegDst1, R(SrcL) + 2 * simm17);
end;

func Execute_HL_LHIP_U(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadPair(2, Signed, RegDst0, RegDst1, R(SrcL) + simm17);
end;

func Execute_HL_LHP(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier,
                    shamt: integer{0..31})
begin
    LoadPair(2, Signed, RegDst0, RegDst1, R(SrcL) + IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_HL_LHUIP(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadPair(2, Unsigned, RegDst0, RegDst1, R(SrcL) + 2 * simm17);
end;

func Execute_HL_LHUIP_U(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadPair(2, Unsigned, RegDst0, RegDst1, R(SrcL) + simm17);
end;

func Execute_HL_LHUP(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier,
                     shamt: integer{0..31})
begin
    LoadPair(2, Unsigned, RegDst0, RegDst1, R(SrcL) + IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_HL_LWIP(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadPair(4, Signed, RegDst0, RegDst1, R(SrcL) + 4 * simm17);
end;

func Execute_HL_LWIP_U(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadPair(4, Signed, RegDst0, RegDst1, R(SrcL) + simm17);
end;

func Execute_HL_LWP(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier,
                    shamt: integer{0..31})
begin
    LoadPair(4, Signed, RegDst0, RegDst1, R(SrcL) + IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_HL_LWUIP(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadPair(4, Unsigned, RegDst0, RegDst1, R(SrcL) + 4 * simm17);
end;

func Execute_HL_LWUIP_U(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, simm17: integer)
begin
    LoadPair(4, Unsigned, RegDst0, RegDst1, R(SrcL) + simm17);
end;

func Execute_HL_LWUP(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier,
                     shamt: integer{0..31})
begin
    LoadPair(4, Unsigned, RegDst0, RegDst1, R(SrcL) + IndexOperand(R(SrcR), SrcRType, shamt));
end;
