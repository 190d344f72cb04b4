// Operations on the field of `length` bits that starts at bit `first`. A field may wrap from bit 63 to bit 0.

type BitNumber of integer{0..63};
type FieldLength of integer{1..64};

pure func FieldOf{N: FieldLength}(value: Word, first: BitNumber) => bits(N)
begin
    return ROR(value, first)[0 +: N];
end;

pure func WithField(value: Word, first: BitNumber, length: FieldLength, field: Word) => Word
begin
    var rotated = ROR(value, first);
    rotated[0 +: length] = field[0 +: length];
    return ROL(rotated, first);
end;

func Execute_BXS(RegDst: Selector, SrcL: Selector, imms: BitNumber, imml: BitNumber)
begin
    R(RegDst) = Widened(ROR(R(SrcL), imms), imml + 1, Signed);
end;

func Execute_BXU(RegDst: Selector, SrcL: Selector, imms: BitNumber, imml: BitNumber)
begin
    R(RegDst) = Widened(ROR(R(SrcL), imms), imml + 1, Unsigned);
end;

func Execute_BIC(RegDst: Selector, SrcL: Selector, imms: BitNumber, imml: BitNumber)
begin
    R(RegDst) = WithField(R(SrcL), imms, imml + 1, Zeros{64});
end;

func Execute_BIS(RegDst: Selector, SrcL: Selector, imms: BitNumber, imml: BitNumber)
begin
    R(RegDst) = WithField(R(SrcL), imms, imml + 1, Ones{64});
end;

func Execute_HL_BFI(RegDst: Selector, SrcL: Selector, SrcR: Selector, immr: BitNumber, imms: BitNumber)
begin
    R(RegDst) = WithField(R(SrcL), immr, (imms - immr) MOD 64 + 1, R(SrcR));
end;

func Execute_BCNT(RegDst: Selector, SrcL: Selector, imms: BitNumber, imml: BitNumber)
begin
    R(RegDst) = BitCount(FieldOf{imml + 1}(R(SrcL), imms))[63:0];
end;

func Execute_CLZ(RegDst: Selector, SrcL: Selector, imms: BitNumber, imml: BitNumber)
begin
    R(RegDst) = CountLeadingZeroBits(FieldOf{imml + 1}(R(SrcL), imms))[63:0];
end;

func Execute_CTZ(RegDst: Selector, SrcL: Selector, imms: BitNumber, imml: BitNumber)
begin
    R(RegDst) = LowestSetBit(FieldOf{imml + 1}(R(SrcL), imms))[63:0];
end;

// Reverses the field's bytes. A field that is not whole bytes gives zero.
func ReverseFieldBytes(dst: Selector, value: Word, first: BitNumber, length: FieldLength)
begin
    var reversed = Zeros{64};
    if length MOD 8 == 0 then
        for n = 0 to length DIVRM 8 - 1 do
            reversed = reversed[55:0] :: FieldOf{8}(value, (first + 8 * n) MOD 64);
        end;
    end;
    R(dst) = reversed;
end;

func Execute_REV(RegDst: Selector, SrcL: Selector, immr: BitNumber, imml: BitNumber)
begin
    ReverseFieldBytes(RegDst, R(SrcL), immr, imml + 1);
end;
