// CMP writes a condition to a register.

// The operand of C.CMP. Unlike every other reader of t#1, it does not fault when the queue is empty.
func UncheckedNewestT() => Word
begin
    return if QueueT.depth == 0 then QueueT.values[[0]] else R(NewestT);
end;

func Execute_CMP_AND(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    WriteTruth(RegDst, Holds(AnyInBoth, R(SrcL), TestOperand(R(SrcR), SrcRType)));
end;

func Execute_CMP_ANDI(RegDst: Selector, SrcL: Selector, simm12: integer)
begin
    WriteTruth(RegDst, Holds(AnyInBoth, R(SrcL), simm12[63:0]));
end;

func Execute_HL_CMP_ANDI(RegDst: Selector, SrcL: Selector, simm24: integer)
begin
    WriteTruth(RegDst, Holds(AnyInBoth, R(SrcL), simm24[63:0]));
end;

func Execute_CMP_EQ(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    WriteTruth(RegDst, Holds(Equal, R(SrcL), CompareOperand(R(SrcR), SrcRType)));
end;

func Execute_CMP_EQI(RegDst: Selector, SrcL: Selector, simm12: integer)
begin
    WriteTruth(RegDst, Holds(Equal, R(SrcL), simm12[63:0]));
end;

func Execute_C_CMP_EQI(simm5: integer)
begin
    WriteTruth(PushT, Holds(Equal, UncheckedNewestT(), simm5[63:0]));
end;

func Execute_HL_CMP_EQI(RegDst: Selector, SrcL: Selector, simm24: integer)
begin
    WriteTruth(RegDst, Holds(Equal, R(SrcL), simm24[63:0]));
end;

func Execute_CMP_GE(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    WriteTruth(RegDst, Holds(NotLess, R(SrcL), CompareOperand(R(SrcR), SrcRType)));
end;

func Execute_CMP_GEI(RegDst: Selector, SrcL: Selector, simm12: integer)
begin
    WriteTruth(RegDst, Holds(NotLess, R(SrcL), simm12[63:0]));
end;

func Execute_HL_CMP_GEI(RegDst: Selector, SrcL: Selector, simm24: integer)
begin
    WriteTruth(RegDst, Holds(NotLess, R(SrcL), simm24[63:0]));
end;

func Execute_CMP_GEU(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    WriteTruth(RegDst, Holds(NotBelow, R(SrcL), CompareOperand(R(SrcR), SrcRType)));
end;

func Execute_CMP_GEUI(RegDst: Selector, SrcL: Selector, uimm12: integer)
begin
    WriteTruth(RegDst, Holds(NotBelow, R(SrcL), uimm12[63:0]));
end;

func Execute_HL_CMP_GEUI(RegDst: Selector, SrcL: Selector, uimm24: integer)
begin
    WriteTruth(RegDst, Holds(NotBelow, R(SrcL), uimm24[63:0]));
end;

func Execute_CMP_LT(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    WriteTruth(RegDst, Holds(Less, R(SrcL), CompareOperand(R(SrcR), SrcRType)));
end;

func Execute_CMP_LTI(RegDst: Selector, SrcL: Selector, simm12: integer)
begin
    WriteTruth(RegDst, Holds(Less, R(SrcL), simm12[63:0]));
end;

func Execute_HL_CMP_LTI(RegDst: Selector, SrcL: Selector, simm24: integer)
begin
    WriteTruth(RegDst, Holds(Less, R(SrcL), simm24[63:0]));
end;

func Execute_CMP_LTU(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    WriteTruth(RegDst, Holds(Below, R(SrcL), CompareOperand(R(SrcR), SrcRType)));
end;

func Execute_CMP_LTUI(RegDst: Selector, SrcL: Selector, uimm12: integer)
begin
    WriteTruth(RegDst, Holds(Below, R(SrcL), uimm12[63:0]));
end;

func Execute_HL_CMP_LTUI(RegDst: Selector, SrcL: Selector, uimm24: integer)
begin
    WriteTruth(RegDst, Holds(Below, R(SrcL), uimm24[63:0]));
end;

func Execute_CMP_NE(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    WriteTruth(RegDst, Holds(NotEqual, R(SrcL), CompareOperand(R(SrcR), SrcRType)));
end;

func Execute_CMP_NEI(RegDst: Selector, SrcL: Selector, simm12: integer)
begin
    WriteTruth(RegDst, Holds(NotEqual, R(SrcL), simm12[63:0]));
end;

func Execute_C_CMP_NEI(simm5: integer)
begin
    WriteTruth(PushT, Holds(NotEqual, UncheckedNewestT(), simm5[63:0]));
end;

func Execute_HL_CMP_NEI(RegDst: Selector, SrcL: Selector, simm24: integer)
begin
    WriteTruth(RegDst, Holds(NotEqual, R(SrcL), simm24[63:0]));
end;

func Execute_CMP_OR(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    WriteTruth(RegDst, Holds(AnyInEither, R(SrcL), TestOperand(R(SrcR), SrcRType)));
end;

func Execute_CMP_ORI(RegDst: Selector, SrcL: Selector, simm12: integer)
begin
    WriteTruth(RegDst, Holds(AnyInEither, R(SrcL), simm12[63:0]));
end;

func Execute_HL_CMP_ORI(RegDst: Selector, SrcL: Selector, simm24: integer)
begin
    WriteTruth(RegDst, Holds(AnyInEither, R(SrcL), simm24[63:0]));
end;
