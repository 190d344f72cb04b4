// Sums, moves and choices. Sums wrap.

func Execute_ADD(width: Width, dst: Selector, left: Word, right: Word)
begin
    WriteResult(dst, width, left + right);
end;

func Execute_SUB(width: Width, dst: Selector, left: Word, right: Word)
begin
    WriteResult(dst, width, left - right);
end;

func Execute_MIN(sign: Signedness, dst: Selector, left: Word, right: Word)
begin
    R(dst) = if ValueOf(left, 64, sign) < ValueOf(right, 64, sign) then left else right;
end;

func Execute_MAX(sign: Signedness, dst: Selector, left: Word, right: Word)
begin
    R(dst) = if ValueOf(left, 64, sign) > ValueOf(right, 64, sign) then left else right;
end;

func Execute_CSEL(dst: Selector, predicate: Word, if_set: Word, if_zero: Word)
begin
    R(dst) = if IsZero(predicate) then if_zero else if_set;
end;

func Execute_MOV(dst: Selector, value: Word)
begin
    R(dst) = value;
end;

func Execute_LUI(dst: Selector, upper: integer)
begin
    R(dst) = SignExtend{64}(upper[19:0] :: Zeros{12});
end;

func Execute_HL_LUI(dst: Selector, upper: integer)
begin
    R(dst) = upper[31:0] :: Zeros{32};
end;

// C.SEXT and C.ZEXT.
func Execute_EXT(width: integer{8, 16, 32}, sign: Signedness, value: Word)
begin
    R(PushT) = Widened(value, width, sign);
end;
