// Bitwise operations and shifts. A shift takes its distance modulo the width.

func Execute_AND(width: Width, dst: Selector, left: Word, right: Word)
begin
    WriteResult(dst, width, left AND right);
end;

func Execute_OR(width: Width, dst: Selector, left: Word, right: Word)
begin
    WriteResult(dst, width, left OR right);
end;

func Execute_XOR(width: Width, dst: Selector, left: Word, right: Word)
begin
    WriteResult(dst, width, left XOR right);
end;

func Execute_SLL(width: Width, dst: Selector, value: Word, distance: Word)
begin
    WriteResult(dst, width, LSL(value, UInt(distance) MOD width));
end;

func Execute_SRL(width: Width, dst: Selector, value: Word, distance: Word)
begin
    WriteResult(dst, width, LSR(Widened(value, width, Unsigned), UInt(distance) MOD width));
end;

func Execute_SRA(width: Width, dst: Selector, value: Word, distance: Word)
begin
    R(dst) = ASR(Widened(value, width, Signed), UInt(distance) MOD width);
end;

// HL.CCAT joins two values, and shifts the pair right.
func Execute_CCAT(width: Width, low_dst: Selector, high_dst: Selector, high: Word, low: Word,
                  distance: integer{0..127})
begin
    let joined = (ValueOf(high, width, Unsigned) << width) + ValueOf(low, width, Unsigned);
    WriteHalves(width, low_dst, high_dst, joined >> distance);
end;
