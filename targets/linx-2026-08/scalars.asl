// Codes 0 to 3 are unsigned integers of 64, 32, 16 and 8 bits, and 4 to 7 the signed ones.
func ConvertToInteger(mode: RoundingMode, code: SourceType, to_code: integer{0..31}, dst: Selector, value: Word)
begin
    let dtype = FloatType(code);
    let width = (64 >> (to_code MOD 4)) as integer{1..64};
    R(dst) = ScalarToInteger(dtype, width, if to_code >= 4 then Signed else Unsigned, mode, Wrap(dtype, value));
end;

// Gives a constant its low half, after HL.LUI has given the high one.
func Execute_L_ADDLI(RegDst: Selector, SrcL: Selector, uimm32: integer)
begin
    R(RegDst) = R(SrcL) + uimm32;
end;
