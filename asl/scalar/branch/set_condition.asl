// SETC makes a condition decide the branch of its block.

func AdmitCondition()
begin
    AdmitScalar();
    if !Block.open || Block.transfer != Conditional then
        BadControl("SETC needs a COND block");
    elsif Block.condition_set then
        Repeated("its condition");
    end;
end;

func SetCondition(condition: Condition, left: Word, right: Word)
begin
    Block.taken = Holds(condition, left, right);
    Block.condition_set = TRUE;
end;

func Execute_SETC_AND(SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    AdmitCondition();
    SetCondition(AnyInBoth, R(SrcL), TestOperand(R(SrcR), SrcRType));
end;

func Execute_SETC_ANDI(SrcL: Selector, simm12: integer, shamt: integer{0..31})
begin
    AdmitCondition();
    SetCondition(AnyInBoth, R(SrcL), LSL(simm12[63:0], shamt));
end;

func Execute_HL_SETC_ANDI(SrcL: Selector, simm24: integer, shamt: integer{0..31})
begin
    AdmitCondition();
    SetCondition(AnyInBoth, R(SrcL), LSL(simm24[63:0], shamt));
end;

func Execute_SETC_EQ(SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    AdmitCondition();
    SetCondition(Equal, R(SrcL), CompareOperand(R(SrcR), SrcRType));
end;

func Execute_C_SETC_EQ(SrcL: Selector, SrcR: Selector)
begin
    AdmitCondition();
    SetCondition(Equal, R(SrcL), R(SrcR));
end;

func Execute_SETC_EQI(SrcL: Selector, simm12: integer, shamt: integer{0..31})
begin
    AdmitCondition();
    SetCondition(Equal, R(SrcL), LSL(simm12[63:0], shamt));
end;

func Execute_HL_SETC_EQI(SrcL: Selector, simm24: integer, shamt: integer{0..31})
begin
    AdmitCondition();
    SetCondition(Equal, R(SrcL), LSL(simm24[63:0], shamt));
end;

func Execute_SETC_GE(SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    AdmitCondition();
    SetCondition(NotLess, R(SrcL), CompareOperand(R(SrcR), SrcRType));
end;

func Execute_SETC_GEI(SrcL: Selector, simm12: integer, shamt: integer{0..31})
begin
    AdmitCondition();
    SetCondition(NotLess, R(SrcL), LSL(simm12[63:0], shamt));
end;

func Execute_HL_SETC_GEI(SrcL: Selector, simm24: integer, shamt: integer{0..31})
begin
    AdmitCondition();
    SetCondition(NotLess, R(SrcL), LSL(simm24[63:0], shamt));
end;

func Execute_SETC_GEU(SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    AdmitCondition();
    SetCondition(NotBelow, R(SrcL), CompareOperand(R(SrcR), SrcRType));
end;

func Execute_SETC_GEUI(SrcL: Selector, uimm12: integer, shamt: integer{0..31})
begin
    AdmitCondition();
    SetCondition(NotBelow, R(SrcL), LSL(uimm12[63:0], shamt));
end;

func Execute_HL_SETC_GEUI(SrcL: Selector, uimm24: integer, shamt: integer{0..31})
begin
    AdmitCondition();
    SetCondition(NotBelow, R(SrcL), LSL(uimm24[63:0], shamt));
end;

func Execute_SETC_LT(SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    AdmitCondition();
    SetCondition(Less, R(SrcL), CompareOperand(R(SrcR), SrcRType));
end;

func Execute_SETC_LTI(SrcL: Selector, simm12: integer, shamt: integer{0..31})
begin
    AdmitCondition();
    SetCondition(Less, R(SrcL), LSL(simm12[63:0], shamt));
end;

func Execute_HL_SETC_LTI(SrcL: Selector, simm24: integer, shamt: integer{0..31})
begin
    AdmitCondition();
    SetCondition(Less, R(SrcL), LSL(simm24[63:0], shamt));
end;

func Execute_SETC_LTU(SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    AdmitCondition();
    SetCondition(Below, R(SrcL), CompareOperand(R(SrcR), SrcRType));
end;

func Execute_SETC_LTUI(SrcL: Selector, uimm12: integer, shamt: integer{0..31})
begin
    AdmitCondition();
    SetCondition(Below, R(SrcL), LSL(uimm12[63:0], shamt));
end;

func Execute_HL_SETC_LTUI(SrcL: Selector, uimm24: integer, shamt: integer{0..31})
begin
    AdmitCondition();
    SetCondition(Below, R(SrcL), LSL(uimm24[63:0], shamt));
end;

func Execute_SETC_NE(SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    AdmitCondition();
    SetCondition(NotEqual, R(SrcL), CompareOperand(R(SrcR), SrcRType));
end;

func Execute_C_SETC_NE(SrcL: Selector, SrcR: Selector)
begin
    AdmitCondition();
    SetCondition(NotEqual, R(SrcL), R(SrcR));
end;

func Execute_SETC_NEI(SrcL: Selector, simm12: integer, shamt: integer{0..31})
begin
    AdmitCondition();
    SetCondition(NotEqual, R(SrcL), LSL(simm12[63:0], shamt));
end;

func Execute_HL_SETC_NEI(SrcL: Selector, simm24: integer, shamt: integer{0..31})
begin
    AdmitCondition();
    SetCondition(NotEqual, R(SrcL), LSL(simm24[63:0], shamt));
end;

func Execute_SETC_OR(SrcL: Selector, SrcR: Selector, SrcRType: Modifier)
begin
    AdmitCondition();
    SetCondition(AnyInEither, R(SrcL), TestOperand(R(SrcR), SrcRType));
end;

func Execute_SETC_ORI(SrcL: Selector, simm12: integer, shamt: integer{0..31})
begin
    AdmitCondition();
    SetCondition(AnyInEither, R(SrcL), LSL(simm12[63:0], shamt));
end;

func Execute_HL_SETC_ORI(SrcL: Selector, simm24: integer, shamt: integer{0..31})
begin
    AdmitCondition();
    SetCondition(AnyInEither, R(SrcL), LSL(simm24[63:0], shamt));
end;
