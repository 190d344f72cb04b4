// Bitwise operations and shifts. A shift takes its distance modulo the width.

func Execute_AND(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier, shamt: integer{0..31})
begin
    R(RegDst) = R(SrcL) AND LogicOperand(R(SrcR), SrcRType, shamt);
end;

func Execute_C_AND(SrcL: Selector, SrcR: Selector)
begin
    R(PushT) = R(SrcL) AND R(SrcR);
end;

func Execute_ANDI(RegDst: Selector, SrcL: Selector, simm12: integer)
begin
    R(RegDst) = R(SrcL) AND simm12[63:0];
end;

func Execute_HL_ANDI(RegDst: Selector, SrcL: Selector, simm24: integer)
begin
    R(RegDst) = R(SrcL) AND simm24[63:0];
end;

func Execute_ANDIW(RegDst: Selector, SrcL: Selector, simm12: integer)
begin
    WriteResult(RegDst, 32, R(SrcL) AND simm12[63:0]);
end;

func Execute_HL_ANDIW(RegDst: Selector, SrcL: Selector, simm24: integer)
begin
    WriteResult(RegDst, 32, R(SrcL) AND simm24[63:0]);
end;

func Execute_ANDW(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier, shamt: integer{0..31})
begin
    WriteResult(RegDst, 32, R(SrcL) AND LogicOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_OR(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier, shamt: integer{0..31})
begin
    R(RegDst) = R(SrcL) OR LogicOperand(R(SrcR), SrcRType, shamt);
end;

func Execute_C_OR(SrcL: Selector, SrcR: Selector)
begin
    R(PushT) = R(SrcL) OR R(SrcR);
end;

func Execute_ORI(RegDst: Selector, SrcL: Selector, simm12: integer)
begin
    R(RegDst) = R(SrcL) OR simm12[63:0];
end;

func Execute_HL_ORI(RegDst: Selector, SrcL: Selector, simm24: integer)
begin
    R(RegDst) = R(SrcL) OR simm24[63:0];
end;

func Execute_ORIW(RegDst: Selector, SrcL: Selector, simm12: integer)
begin
    WriteResult(RegDst, 32, R(SrcL) OR simm12[63:0]);
end;

func Execute_HL_ORIW(RegDst: Selector, SrcL: Selector, simm24: integer)
begin
    WriteResult(RegDst, 32, R(SrcL) OR simm24[63:0]);
end;

func Execute_ORW(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier, shamt: integer{0..31})
begin
    WriteResult(RegDst, 32, R(SrcL) OR LogicOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_XOR(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier, shamt: integer{0..31})
begin
    R(RegDst) = R(SrcL) XOR LogicOperand(R(SrcR), SrcRType, shamt);
end;

func Execute_XORI(RegDst: Selector, SrcL: Selector, simm12: integer)
begin
    R(RegDst) = R(SrcL) XOR simm12[63:0];
end;

func Execute_HL_XORI(RegDst: Selector, SrcL: Selector, simm24: integer)
begin
    R(RegDst) = R(SrcL) XOR simm24[63:0];
end;

func Execute_XORIW(RegDst: Selector, SrcL: Selector, simm12: integer)
begin
    WriteResult(RegDst, 32, R(SrcL) XOR simm12[63:0]);
end;

func Execute_HL_XORIW(RegDst: Selector, SrcL: Selector, simm24: integer)
begin
    WriteResult(RegDst, 32, R(SrcL) XOR simm24[63:0]);
end;

func Execute_XORW(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier, shamt: integer{0..31})
begin
    WriteResult(RegDst, 32, R(SrcL) XOR LogicOperand(R(SrcR), SrcRType, shamt));
end;

func WriteShiftedLeft(width: Width, dst: Selector, value: Word, distance: Word)
begin
    WriteResult(dst, width, LSL(value, UInt(distance) MOD width));
end;

func Execute_SLL(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteShiftedLeft(64, RegDst, R(SrcL), R(SrcR));
end;

func Execute_SLLI(RegDst: Selector, SrcL: Selector, shamt: integer{0..63})
begin
    WriteShiftedLeft(64, RegDst, R(SrcL), shamt[63:0]);
end;

func Execute_C_SLLI(uimm5: integer)
begin
    WriteShiftedLeft(64, PushT, R(NewestT), uimm5[63:0]);
end;

func Execute_SLLIW(RegDst: Selector, SrcL: Selector, shamt: integer{0..31})
begin
    WriteShiftedLeft(32, RegDst, R(SrcL), shamt[63:0]);
end;

func Execute_SLLW(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteShiftedLeft(32, RegDst, R(SrcL), R(SrcR));
end;

func WriteShiftedRight(width: Width, dst: Selector, value: Word, distance: Word)
begin
    WriteResult(dst, width, LSR(Widened(value, width, Unsigned), UInt(distance) MOD width));
end;

func Execute_SRL(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteShiftedRight(64, RegDst, R(SrcL), R(SrcR));
end;

func Execute_SRLI(RegDst: Selector, SrcL: Selector, shamt: integer{0..63})
begin
    WriteShiftedRight(64, RegDst, R(SrcL), shamt[63:0]);
end;

func Execute_C_SRLI(uimm5: integer)
begin
    WriteShiftedRight(64, PushT, R(NewestT), uimm5[63:0]);
end;

func Execute_SRLIW(RegDst: Selector, SrcL: Selector, shamt: integer{0..31})
begin
    WriteShiftedRight(32, RegDst, R(SrcL), shamt[63:0]);
end;

func Execute_SRLW(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteShiftedRight(32, RegDst, R(SrcL), R(SrcR));
end;

func WriteShiftedRightSigned(width: Width, dst: Selector, value: Word, distance: Word)
begin
    R(dst) = ASR(Widened(value, width, Signed), UInt(distance) MOD width);
end;

func Execute_SRA(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteShiftedRightSigned(64, RegDst, R(SrcL), R(SrcR));
end;

func Execute_SRAI(RegDst: Selector, SrcL: Selector, shamt: integer{0..63})
begin
    WriteShiftedRightSigned(64, RegDst, R(SrcL), shamt[63:0]);
end;

func Execute_SRAIW(RegDst: Selector, SrcL: Selector, shamt: integer{0..31})
begin
    WriteShiftedRightSigned(32, RegDst, R(SrcL), shamt[63:0]);
end;

func Execute_SRAW(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteShiftedRightSigned(32, RegDst, R(SrcL), R(SrcR));
end;

// HL.CCAT joins two values, and shifts the pair right.
func JoinAndShift(width: Width, low_dst: Selector, high_dst: Selector, high: Word, low: Word, distance: integer{0..127})
begin
    let joined = (ValueOf(high, width, Unsigned) << width) + ValueOf(low, width, Unsigned);
    WriteHalves(width, low_dst, high_dst, joined >> distance);
end;

func Execute_HL_CCAT(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector, shamt: integer{0..127})
begin
    JoinAndShift(64, RegDst0, RegDst1, R(SrcL), R(SrcR), shamt);
end;

func Execute_HL_CCATW(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector, shamt: integer{0..127})
begin
    JoinAndShift(32, RegDst0, RegDst1, R(SrcL), R(SrcR), shamt);
end;
