// Sums, moves and choices. Sums wrap.

func Execute_ADD(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier, shamt: integer{0..31})
begin
    R(RegDst) = R(SrcL) + SumOperand(R(SrcR), SrcRType, shamt);
end;

func Execute_C_ADD(SrcL: Selector, SrcR: Selector)
begin
    R(PushT) = R(SrcL) + R(SrcR);
end;

func Execute_ADDI(RegDst: Selector, SrcL: Selector, uimm12: integer)
begin
    R(RegDst) = R(SrcL) + uimm12;
end;

func Execute_C_ADDI(SrcL: Selector, simm5: integer)
begin
    R(PushT) = R(SrcL) + simm5;
end;

func Execute_HL_ADDI(RegDst: Selector, SrcL: Selector, uimm24: integer)
begin
    R(RegDst) = R(SrcL) + uimm24;
end;

func Execute_ADDIW(RegDst: Selector, SrcL: Selector, uimm12: integer)
begin
    WriteResult(RegDst, 32, R(SrcL) + uimm12);
end;

func Execute_HL_ADDIW(RegDst: Selector, SrcL: Selector, uimm24: integer)
begin
    WriteResult(RegDst, 32, R(SrcL) + uimm24);
end;

func Execute_ADDW(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier, shamt: integer{0..31})
begin
    WriteResult(RegDst, 32, R(SrcL) + SumOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_SUB(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier, shamt: integer{0..31})
begin
    R(RegDst) = R(SrcL) - SumOperand(R(SrcR), SrcRType, shamt);
end;

func Execute_C_SUB(SrcL: Selector, SrcR: Selector)
begin
    R(PushT) = R(SrcL) - R(SrcR);
end;

func Execute_SUBI(RegDst: Selector, SrcL: Selector, uimm12: integer)
begin
    R(RegDst) = R(SrcL) - uimm12;
end;

func Execute_HL_SUBI(RegDst: Selector, SrcL: Selector, uimm24: integer)
begin
    R(RegDst) = R(SrcL) - uimm24;
end;

func Execute_SUBIW(RegDst: Selector, SrcL: Selector, uimm12: integer)
begin
    WriteResult(RegDst, 32, R(SrcL) - uimm12);
end;

func Execute_HL_SUBIW(RegDst: Selector, SrcL: Selector, uimm24: integer)
begin
    WriteResult(RegDst, 32, R(SrcL) - uimm24);
end;

func Execute_SUBW(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier, shamt: integer{0..31})
begin
    WriteResult(RegDst, 32, R(SrcL) - SumOperand(R(SrcR), SrcRType, shamt));
end;

func WriteLesser(sign: Signedness, dst: Selector, left: Word, right: Word)
begin
    R(dst) = if ValueOf(left, 64, sign) < ValueOf(right, 64, sign) then left else right;
end;

func Execute_MIN(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteLesser(Signed, RegDst, R(SrcL), R(SrcR));
end;

func Execute_MINU(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteLesser(Unsigned, RegDst, R(SrcL), R(SrcR));
end;

func WriteGreater(sign: Signedness, dst: Selector, left: Word, right: Word)
begin
    R(dst) = if ValueOf(left, 64, sign) > ValueOf(right, 64, sign) then left else right;
end;

func Execute_MAX(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteGreater(Signed, RegDst, R(SrcL), R(SrcR));
end;

func Execute_MAXU(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteGreater(Unsigned, RegDst, R(SrcL), R(SrcR));
end;

func Execute_CSEL(RegDst: Selector, SrcP: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    let (predicate, if_set, if_zero) = (R(SrcP), R(SrcL), SelectOperand(R(SrcR), SrcRType));
    R(RegDst) = if IsZero(predicate) then if_zero else if_set;
end;

func Execute_HL_LIS(RegDst: Selector, simm32: integer)
begin
    R(RegDst) = simm32[63:0];
end;

func Execute_HL_LIU(RegDst: Selector, uimm32: integer)
begin
    R(RegDst) = uimm32[63:0];
end;

func Execute_C_MOVI(RegDst: Selector, simm5: integer)
begin
    R(RegDst) = simm5[63:0];
end;

func Execute_C_MOVR(RegDst: Selector, SrcL: Selector)
begin
    R(RegDst) = R(SrcL);
end;

func Execute_LUI(RegDst: Selector, imm20: integer)
begin
    R(RegDst) = SignExtend{64}(imm20[19:0] :: Zeros{12});
end;

func Execute_HL_LUI(RegDst: Selector, imm: integer)
begin
    R(RegDst) = imm[31:0] :: Zeros{32};
end;

func Execute_C_SEXT_B(SrcL: Selector)
begin
    R(PushT) = Widened(R(SrcL), 8, Signed);
end;

func Execute_C_SEXT_H(SrcL: Selector)
begin
    R(PushT) = Widened(R(SrcL), 16, Signed);
end;

func Execute_C_SEXT_W(SrcL: Selector)
begin
    R(PushT) = Widened(R(SrcL), 32, Signed);
end;

func Execute_C_ZEXT_B(SrcL: Selector)
begin
    R(PushT) = Widened(R(SrcL), 8, Unsigned);
end;

func Execute_C_ZEXT_H(SrcL: Selector)
begin
    R(PushT) = Widened(R(SrcL), 16, Unsigned);
end;

func Execute_C_ZEXT_W(SrcL: Selector)
begin
    R(PushT) = Widened(R(SrcL), 32, Unsigned);
end;
