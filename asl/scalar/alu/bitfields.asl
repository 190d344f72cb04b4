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

// BXS and BXU.
func Execute_BX(sign: Signedness, dst: Selector, value: Word, first: BitNumber, length: FieldLength)
begin
    R(dst) = Widened(ROR(value, first), length, sign);
end;

func Execute_BIC(dst: Selector, value: Word, first: BitNumber, length: FieldLength)
begin
    R(dst) = WithField(value, first, length, Zeros{64});
end;

func Execute_BIS(dst: Selector, value: Word, first: BitNumber, length: FieldLength)
begin
    R(dst) = WithField(value, first, length, Ones{64});
end;

func Execute_BFI(dst: Selector, value: Word, field: Word, first: BitNumber, last: BitNumber)
begin
    R(dst) = WithField(value, first, (last - first) MOD 64 + 1, field);
end;

func Execute_BCNT(dst: Selector, value: Word, first: BitNumber, length: FieldLength)
begin
    R(dst) = BitCount(FieldOf{length}(value, first))[63:0];
end;

func Execute_CLZ(dst: Selector, value: Word, first: BitNumber, length: FieldLength)
begin
    R(dst) = CountLeadingZeroBits(FieldOf{length}(value, first))[63:0];
end;

func Execute_CTZ(dst: Selector, value: Word, first: BitNumber, length: FieldLength)
begin
    R(dst) = LowestSetBit(FieldOf{length}(value, first))[63:0];
end;

// Reverses the field's bytes. A field that is not whole bytes gives zero.
func Execute_REV(dst: Selector, value: Word, first: BitNumber, length: FieldLength)
begin
    var reversed = Zeros{64};
    if length MOD 8 == 0 then
        for n = 0 to length DIVRM 8 - 1 do
            reversed = reversed[55:0] :: FieldOf{8}(value, (first + 8 * n) MOD 64);
        end;
    end;
    R(dst) = reversed;
end;
