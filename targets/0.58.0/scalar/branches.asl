// Branches that act at once, as J does, and leave their block open.

func BranchIf(condition: Condition, left: Word, right: Word, halfwords: integer)
begin
    if Holds(condition, left, right) then
        NextPC = PC + 2 * halfwords;
    end;
end;

func Execute_B_EQ(SrcL: Selector, SrcR: Selector, simm12: integer)
begin
    BranchIf(Equal, R(SrcL), R(SrcR), simm12);
end;

func Execute_B_NE(SrcL: Selector, SrcR: Selector, simm12: integer)
begin
    BranchIf(NotEqual, R(SrcL), R(SrcR), simm12);
end;

func Execute_B_LT(SrcL: Selector, SrcR: Selector, simm12: integer)
begin
    BranchIf(Less, R(SrcL), R(SrcR), simm12);
end;

func Execute_B_GE(SrcL: Selector, SrcR: Selector, simm12: integer)
begin
    BranchIf(NotLess, R(SrcL), R(SrcR), simm12);
end;

func Execute_B_LTU(SrcL: Selector, SrcR: Selector, simm12: integer)
begin
    BranchIf(Below, R(SrcL), R(SrcR), simm12);
end;

func Execute_B_GEU(SrcL: Selector, SrcR: Selector, simm12: integer)
begin
    BranchIf(NotBelow, R(SrcL), R(SrcR), simm12);
end;

func Execute_B_Z(simm22: integer)
begin
    BranchIf(Equal, CommitArgument, Zeros{64}, simm22);
end;

func Execute_B_NZ(simm22: integer)
begin
    BranchIf(NotEqual, CommitArgument, Zeros{64}, simm22);
end;
