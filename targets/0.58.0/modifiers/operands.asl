// SrcRType has the codes of an address in sums and logic too: none, .sw, .uw, and then .neg or .not.
pure func SumOperand(value: Word, code: Modifier, shift: integer{0..31}) => Word
begin
    return IndexOperand(value, code, shift);
end;

pure func LogicOperand(value: Word, code: Modifier, shift: integer{0..31}) => Word
begin
    return LSL(TestOperand(value, code), shift);
end;
