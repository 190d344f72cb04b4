// Stores of the low 1, 2, 4 or 8 bytes of a value.

func StoreRegister(size: AccessSize, value: Word, address: Word)
begin
    Store(address, size, value);
end;

func Execute_SB(SrcD: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StoreRegister(1, R(SrcD), R(SrcL) + IndexOperand(R(SrcR), SrcRType, 0));
end;

func Execute_SB_PCR(SrcL: Selector, simm: integer)
begin
    StoreRegister(1, R(SrcL), NearPC(simm));
end;

func Execute_HL_SB_PCR(SrcL: Selector, simm: integer)
begin
    StoreRegister(1, R(SrcL), NearPC(simm));
end;

func Execute_SBI(SrcL: Selector, SrcR: Selector, simm12: integer)
begin
    StoreRegister(1, R(SrcL), R(SrcR) + simm12);
end;

func Execute_HL_SBI(SrcD: Selector, SrcR: Selector, simm22: integer)
begin
    StoreRegister(1, R(SrcD), R(SrcR) + simm22);
end;

func Execute_SD(SrcD: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StoreRegister(8, R(SrcD), R(SrcL) + IndexOperand(R(SrcR), SrcRType, 3));
end;

func Execute_SD_PCR(SrcL: Selector, simm: integer)
begin
    StoreRegister(8, R(SrcL), NearPC(simm));
end;

func Execute_HL_SD_PCR(SrcL: Selector, simm: integer)
begin
    StoreRegister(8, R(SrcL), NearPC(simm));
end;

func Execute_SD_U(SrcD: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StoreRegister(8, R(SrcD), R(SrcL) + IndexOperand(R(SrcR), SrcRType, 0));
end;

func Execute_SDI(SrcL: Selector, SrcR: Selector, simm12: integer)
begin
    StoreRegister(8, R(SrcL), R(SrcR) + 8 * simm12);
end;

func Execute_C_SDI(SrcL: Selector, simm5: integer)
begin
    StoreRegister(8, R(NewestT), R(SrcL) + 8 * simm5);
end;

func Execute_HL_SDI(SrcD: Selector, SrcR: Selector, simm22: integer)
begin
    StoreRegister(8, R(SrcD), R(SrcR) + 8 * simm22);
end;

func Execute_SDI_U(SrcL: Selector, SrcR: Selector, simm12: integer)
begin
    StoreRegister(8, R(SrcL), R(SrcR) + simm12);
end;

func Execute_HL_SDI_U(SrcD: Selector, SrcR: Selector, simm22: integer)
begin
    StoreRegister(8, R(SrcD), R(SrcR) + simm22);
end;

func Execute_SH(SrcD: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StoreRegister(2, R(SrcD), R(SrcL) + IndexOperand(R(SrcR), SrcRType, 1));
end;

func Execute_SH_PCR(SrcL: Selector, simm: integer)
begin
    StoreRegister(2, R(SrcL), NearPC(simm));
end;

func Execute_HL_SH_PCR(SrcL: Selector, simm: integer)
begin
    StoreRegister(2, R(SrcL), NearPC(simm));
end;

func Execute_SH_U(SrcD: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StoreRegister(2, R(SrcD), R(SrcL) + IndexOperand(R(SrcR), SrcRType, 0));
end;

func Execute_SHI(SrcL: Selector, SrcR: Selector, simm12: integer)
begin
    StoreRegister(2, R(SrcL), R(SrcR) + 2 * simm12);
end;

func Execute_HL_SHI(SrcD: Selector, SrcR: Selector, simm22: integer)
begin
    StoreRegister(2, R(SrcD), R(SrcR) + 2 * simm22);
end;

func Execute_SHI_U(SrcL: Selector, SrcR: Selector, simm12: integer)
begin
    StoreRegister(2, R(SrcL), R(SrcR) + simm12);
end;

func Execute_HL_SHI_U(SrcD: Selector, SrcR: Selector, simm22: integer)
begin
    StoreRegister(2, R(SrcD), R(SrcR) + simm22);
end;

func Execute_SW(SrcD: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StoreRegister(4, R(SrcD), R(SrcL) + IndexOperand(R(SrcR), SrcRType, 2));
end;

func Execute_SW_PCR(SrcL: Selector, simm: integer)
begin
    StoreRegister(4, R(SrcL), NearPC(simm));
end;

func Execute_HL_SW_PCR(SrcL: Selector, simm: integer)
begin
    StoreRegister(4, R(SrcL), NearPC(simm));
end;

func Execute_SW_U(SrcD: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StoreRegister(4, R(SrcD), R(SrcL) + IndexOperand(R(SrcR), SrcRType, 0));
end;

func Execute_SWI(SrcL: Selector, SrcR: Selector, simm12: integer)
begin
    StoreRegister(4, R(SrcL), R(SrcR) + 4 * simm12);
end;

func Execute_C_SWI(SrcL: Selector, simm5: integer)
begin
    StoreRegister(4, R(NewestT), R(SrcL) + 4 * simm5);
end;

func Execute_HL_SWI(SrcD: Selector, SrcR: Selector, simm22: integer)
begin
    StoreRegister(4, R(SrcD), R(SrcR) + 4 * simm22);
end;

func Execute_SWI_U(SrcL: Selector, SrcR: Selector, simm12: integer)
begin
    StoreRegister(4, R(SrcL), R(SrcR) + simm12);
end;

func Execute_HL_SWI_U(SrcD: Selector, SrcR: Selector, simm22: integer)
begin
    StoreRegister(4, R(SrcD), R(SrcR) + simm22);
end;
