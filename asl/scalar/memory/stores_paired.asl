// Stores of two neighbouring values.

func StorePair(size: AccessSize, first: Word, second: Word, address: Word)
begin
    CheckPair(address, size);
    Store(address, size, first);
    Store(address + size, size, second);
end;

func Execute_HL_SBIP(SrcD: Selector, SrcD1: Selector, SrcR: Selector, simm17: integer)
begin
    StorePair(1, R(SrcD), R(SrcD1), R(SrcR) + simm17);
end;

func Execute_HL_SBP(SrcD: Selector, SrcD1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StorePair(1, R(SrcD), R(SrcD1), R(SrcL) + IndexOperand(R(SrcR), SrcRType, 0));
end;

func Execute_HL_SDIP(SrcD: Selector, SrcD1: Selector, SrcR: Selector, simm17: integer)
begin
    StorePair(8, R(SrcD), R(SrcD1), R(SrcR) + 8 * simm17);
end;

func Execute_HL_SDIP_U(SrcD: Selector, SrcD1: Selector, SrcR: Selector, simm17: integer)
begin
    StorePair(8, R(SrcD), R(SrcD1), R(SrcR) + simm17);
end;

func Execute_HL_SDP(SrcD: Selector, SrcD1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StorePair(8, R(SrcD), R(SrcD1), R(SrcL) + IndexOperand(R(SrcR), SrcRType, 3));
end;

func Execute_HL_SDP_U(SrcD: Selector, SrcD1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StorePair(8, R(SrcD), R(SrcD1), R(SrcL) + IndexOperand(R(SrcR), SrcRType, 0));
end;

func Execute_HL_SHIP(SrcD: Selector, SrcD1: Selector, SrcR: Selector, simm17: integer)
begin
    StorePair(2, R(SrcD), R(SrcD1), R(SrcR) + 2 * simm17);
end;

func Execute_HL_SHIP_U(SrcD: Selector, SrcD1: Selector, SrcR: Selector, simm17: integer)
begin
    StorePair(2, R(SrcD), R(SrcD1), R(SrcR) + simm17);
end;

func Execute_HL_SHP(SrcD: Selector, SrcD1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StorePair(2, R(SrcD), R(SrcD1), R(SrcL) + IndexOperand(R(SrcR), SrcRType, 1));
end;

func Execute_HL_SHP_U(SrcD: Selector, SrcD1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StorePair(2, R(SrcD), R(SrcD1), R(SrcL) + IndexOperand(R(SrcR), SrcRType, 0));
end;

func Execute_HL_SWIP(SrcD: Selector, SrcD1: Selector, SrcR: Selector, simm17: integer)
begin
    StorePair(4, R(SrcD), R(SrcD1), R(SrcR) + 4 * simm17);
end;

func Execute_HL_SWIP_U(SrcD: Selector, SrcD1: Selector, SrcR: Selector, simm17: integer)
begin
    StorePair(4, R(SrcD), R(SrcD1), R(SrcR) + simm17);
end;

func Execute_HL_SWP(SrcD: Selector, SrcD1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StorePair(4, R(SrcD), R(SrcD1), R(SrcL) + IndexOperand(R(SrcR), SrcRType, 2));
end;

func Execute_HL_SWP_U(SrcD: Selector, SrcD1: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    StorePair(4, R(SrcD), R(SrcD1), R(SrcL) + IndexOperand(R(SrcR), SrcRType, 0));
end;
