// In `to_code`, 0 to 3 are the unsigned integers of 64, 32, 16 and 8 bits, and 4 to 7 are the signed ones.
func ConvertToInteger(mode: RoundingMode, code: SourceType, to_code: integer{0..31}, dst: Selector, value: Word)
begin
    let dtype = FloatType(code);
    let width = (64 >> (to_code MOD 4)) as integer{1..64};
    R(dst) = ScalarToInteger(dtype, width, if to_code >= 4 then Signed else Unsigned, mode, Wrap(dtype, value));
end;

// Adds a 32-bit unsigned immediate. The compiler uses it for the low half of a constant whose high half HL.LUI set.
func Execute_L_ADDLI(RegDst: Selector, SrcL: Selector, uimm32: integer)
begin
    R(RegDst) = R(SrcL) + uimm32;
end;
