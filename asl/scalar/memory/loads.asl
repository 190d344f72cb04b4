// Loads of 1, 2, 4 or 8 bytes.

func LoadRegister(size: AccessSize, sign: Signedness, dst: Selector, address: Word)
begin
    let value = Load(address, size);
    R(dst) = if sign == Signed then Widened(value, 8 * size, Signed) else value;
end;

func Execute_LB(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier, shamt: integer{0..31})
begin
    LoadRegister(1, Signed, RegDst, R(SrcL) + IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_LB_PCR(RegDst: Selector, simm17: integer)
begin
    LoadRegister(1, Signed, RegDst, NearPC(simm17));
end;

func Execute_HL_LB_PCR(RegDst: Selector, simm: integer)
begin
    LoadRegister(1, Signed, RegDst, NearPC(simm));
end;

func Execute_LBI(RegDst: Selector, SrcL: Selector, simm12: integer)
begin
    LoadRegister(1, Signed, RegDst, R(SrcL) + simm12);
end;

func Execute_HL_LBI(RegDst: Selector, SrcL: Selector, simm22: integer)
begin
    LoadRegister(1, Signed, RegDst, R(SrcL) + simm22);
end;

func Execute_LBU(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier, shamt: integer{0..31})
begin
    LoadRegister(1, Unsigned, RegDst, R(SrcL) + IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_LBU_PCR(RegDst: Selector, simm17: integer)
begin
    LoadRegister(1, Unsigned, RegDst, NearPC(simm17));
end;

func Execute_HL_LBU_PCR(RegDst: Selector, simm: integer)
begin
    LoadRegister(1, Unsigned, RegDst, NearPC(simm));
end;

func Execute_LBUI(RegDst: Selector, SrcL: Selector, simm12: integer)
begin
    LoadRegister(1, Unsigned, RegDst, R(SrcL) + simm12);
end;

func Execute_HL_LBUI(RegDst: Selector, SrcL: Selector, simm22: integer)
begin
    LoadRegister(1, Unsigned, RegDst, R(SrcL) + simm22);
end;

func Execute_LD(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier, shamt: integer{0..31})
begin
    LoadRegister(8, Unsigned, RegDst, R(SrcL) + IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_LD_PCR(RegDst: Selector, simm17: integer)
begin
    LoadRegister(8, Unsigned, RegDst, NearPC(simm17));
end;

func Execute_HL_LD_PCR(RegDst: Selector, simm: integer)
begin
    LoadRegister(8, Unsigned, RegDst, NearPC(simm));
end;

func Execute_LDI(RegDst: Selector, SrcL: Selector, simm12: integer)
begin
    LoadRegister(8, Unsigned, RegDst, R(SrcL) + 8 * simm12);
end;

func Execute_C_LDI(SrcL: Selector, simm5: integer)
begin
    LoadRegister(8, Unsigned, PushT, R(SrcL) + 8 * simm5);
end;

func Execute_HL_LDI(RegDst: Selector, SrcL: Selector, simm22: integer)
begin
    LoadRegister(8, Unsigned, RegDst, R(SrcL) + 8 * simm22);
end;

func Execute_LDI_U(RegDst: Selector, SrcL: Selector, simm12: integer)
begin
    LoadRegister(8, Unsigned, RegDst, R(SrcL) + simm12);
end;

func Execute_HL_LDI_U(RegDst: Selector, SrcL: Selector, simm22: integer)
begin
    LoadRegister(8, Unsigned, RegDst, R(SrcL) + simm22);
end;

func Execute_LH(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier, shamt: integer{0..31})
begin
    LoadRegister(2, Signed, RegDst, R(SrcL) + IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_LH_PCR(RegDst: Selector, simm17: integer)
begin
    LoadRegister(2, Signed, RegDst, NearPC(simm17));
end;

func Execute_HL_LH_PCR(RegDst: Selector, simm: integer)
begin
    LoadRegister(2, Signed, RegDst, NearPC(simm));
end;

func Execute_LHI(RegDst: Selector, SrcL: Selector, simm12: integer)
begin
    LoadRegister(2, Signed, RegDst, R(SrcL) + 2 * simm12);
end;

func Execute_HL_LHI(RegDst: Selector, SrcL: Selector, simm22: integer)
begin
    LoadRegister(2, Signed, RegDst, R(SrcL) + 2 * simm22);
end;

func Execute_LHI_U(RegDst: Selector, SrcL: Selector, simm12: integer)
begin
    LoadRegister(2, Signed, RegDst, R(SrcL) + simm12);
end;

func Execute_HL_LHI_U(RegDst: Selector, SrcL: Selector, simm22: integer)
begin
    LoadRegister(2, Signed, RegDst, R(SrcL) + simm22);
end;

func Execute_LHU(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier, shamt: integer{0..31})
begin
    LoadRegister(2, Unsigned, RegDst, R(SrcL) + IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_LHU_PCR(RegDst: Selector, simm17: integer)
begin
    LoadRegister(2, Unsigned, RegDst, NearPC(simm17));
end;

func Execute_HL_LHU_PCR(RegDst: Selector, simm: integer)
begin
    LoadRegister(2, Unsigned, RegDst, NearPC(simm));
end;

func Execute_LHUI(RegDst: Selector, SrcL: Selector, simm12: integer)
begin
    LoadRegister(2, Unsigned, RegDst, R(SrcL) + 2 * simm12);
end;

func Execute_HL_LHUI(RegDst: Selector, SrcL: Selector, simm22: integer)
begin
    LoadRegister(2, Unsigned, RegDst, R(SrcL) + 2 * simm22);
end;

func Execute_LHUI_U(RegDst: Selector, SrcL: Selector, simm12: integer)
begin
    LoadRegister(2, Unsigned, RegDst, R(SrcL) + simm12);
end;

func Execute_HL_LHUI_U(RegDst: Selector, SrcL: Selector, simm22: integer)
begin
    LoadRegister(2, Unsigned, RegDst, R(SrcL) + simm22);
end;

func Execute_LW(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier, shamt: integer{0..31})
begin
    LoadRegister(4, Signed, RegDst, R(SrcL) + IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_LW_PCR(RegDst: Selector, simm17: integer)
begin
    LoadRegister(4, Signed, RegDst, NearPC(simm17));
end;

func Execute_HL_LW_PCR(RegDst: Selector, simm: integer)
begin
    LoadRegister(4, Signed, RegDst, NearPC(simm));
end;

func Execute_LWI(RegDst: Selector, SrcL: Selector, simm12: integer)
begin
    LoadRegister(4, Signed, RegDst, R(SrcL) + 4 * simm12);
end;

func Execute_C_LWI(SrcL: Selector, simm5: integer)
begin
    LoadRegister(4, Signed, PushT, R(SrcL) + 4 * simm5);
end;

func Execute_HL_LWI(RegDst: Selector, SrcL: Selector, simm22: integer)
begin
    LoadRegister(4, Signed, RegDst, R(SrcL) + 4 * simm22);
end;

func Execute_LWI_U(RegDst: Selector, SrcL: Selector, simm12: integer)
begin
    LoadRegister(4, Signed, RegDst, R(SrcL) + simm12);
end;

func Execute_HL_LWI_U(RegDst: Selector, SrcL: Selector, simm22: integer)
begin
    LoadRegister(4, Signed, RegDst, R(SrcL) + simm22);
end;

func Execute_LWU(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier, shamt: integer{0..31})
begin
    LoadRegister(4, Unsigned, RegDst, R(SrcL) + IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_LWU_PCR(RegDst: Selector, simm17: integer)
begin
    LoadRegister(4, Unsigned, RegDst, NearPC(simm17));
end;

func Execute_HL_LWU_PCR(RegDst: Selector, simm: integer)
begin
    LoadRegister(4, Unsigned, RegDst, NearPC(simm));
end;

func Execute_LWUI(RegDst: Selector, SrcL: Selector, simm12: integer)
begin
    LoadRegister(4, Unsigned, RegDst, R(SrcL) + 4 * simm12);
end;

func Execute_HL_LWUI(RegDst: Selector, SrcL: Selector, simm22: integer)
begin
    LoadRegister(4, Unsigned, RegDst, R(SrcL) + 4 * simm22);
end;

func Execute_LWUI_U(RegDst: Selector, SrcL: Selector, simm12: integer)
begin
    LoadRegister(4, Unsigned, RegDst, R(SrcL) + simm12);
end;

func Execute_HL_LWUI_U(RegDst: Selector, SrcL: Selector, simm22: integer)
begin
    LoadRegister(4, Unsigned, RegDst, R(SrcL) + simm22);
end;

// Neither half of a pair happens unless both can.
func CheckPair(address: Word, size: AccessSize)
begin
    CheckAccess(address, size);
    CheckAccess(address + size, size);
end;
