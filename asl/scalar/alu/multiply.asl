// Products and quotients. None of them faults.

// A result of twice the width goes to two registers, low half first.
func WriteHalves(width: Width, low_dst: Selector, high_dst: Selector, value: integer)
begin
    WriteResult(low_dst, width, value[63:0]);
    WriteResult(high_dst, width, value[width +: 64]);
end;

// The low half of a product is the same whether signed or not.
func Execute_MUL(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    R(RegDst) = LowProduct(R(SrcL), R(SrcR));
end;

func Execute_MULU(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    R(RegDst) = LowProduct(R(SrcL), R(SrcR));
end;

func Execute_MULUW(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteResult(RegDst, 32, LowProduct(R(SrcL), R(SrcR)));
end;

func Execute_MULW(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteResult(RegDst, 32, LowProduct(R(SrcL), R(SrcR)));
end;

func Execute_MADD(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcD: Selector)
begin
    R(RegDst) = LowProduct(R(SrcL), R(SrcR)) + R(SrcD);
end;

func Execute_MADDW(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcD: Selector)
begin
    WriteResult(RegDst, 32, LowProduct(R(SrcL), R(SrcR)) + R(SrcD));
end;

func Execute_HL_MIADD(RegDst: Selector, SrcL: Selector, SrcR: Selector, uimm19: integer)
begin
    R(RegDst) = R(SrcL) + UInt(R(SrcR)) * uimm19;
end;

func Execute_HL_MISUB(RegDst: Selector, SrcL: Selector, SrcR: Selector, uimm19: integer)
begin
    R(RegDst) = R(SrcL) - UInt(R(SrcR)) * uimm19;
end;

func WriteFullProduct(sign: Signedness, low_dst: Selector, high_dst: Selector, left: Word, right: Word)
begin
    WriteHalves(64, low_dst, high_dst, ValueOf(left, 64, sign) * ValueOf(right, 64, sign));
end;

func Execute_HL_MUL(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteFullProduct(Signed, RegDst0, RegDst1, R(SrcL), R(SrcR));
end;

func Execute_HL_MULU(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteFullProduct(Unsigned, RegDst0, RegDst1, R(SrcL), R(SrcR));
end;

func WriteFullProductSum(width: Width, low_dst: Selector, high_dst: Selector, left: Word, right: Word, addend: Word)
begin
    let product = ValueOf(left, width, Signed) * ValueOf(right, width, Signed);
    WriteHalves(width, low_dst, high_dst, product + ValueOf(addend, width, Signed));
end;

func Execute_HL_MADD(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector, SrcD: Selector)
begin
    WriteFullProductSum(64, RegDst0, RegDst1, R(SrcL), R(SrcR), R(SrcD));
end;

func Execute_HL_MADDW(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector, SrcD: Selector)
begin
    WriteFullProductSum(32, RegDst0, RegDst1, R(SrcL), R(SrcR), R(SrcD));
end;

// Rounds toward zero. Division by zero gives zero, and leaves the whole dividend as the remainder.
pure func QuotientAndRest(width: Width, sign: Signedness, left: Word, right: Word) => (Word, Word)
begin
    let dividend = ValueOf(left, width, sign);
    let divisor = ValueOf(right, width, sign);
    let magnitude = if divisor == 0 then 0 else Abs(dividend) DIVRM Abs(divisor);
    let quotient = if (dividend < 0) == (divisor < 0) then magnitude else -magnitude;
    return (quotient[63:0], (dividend - quotient * divisor)[63:0]);
end;

func WriteQuotient(width: Width, sign: Signedness, dst: Selector, left: Word, right: Word)
begin
    let (quotient, -) = QuotientAndRest(width, sign, left, right);
    WriteResult(dst, width, quotient);
end;

func Execute_DIV(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteQuotient(64, Signed, RegDst, R(SrcL), R(SrcR));
end;

func Execute_DIVU(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteQuotient(64, Unsigned, RegDst, R(SrcL), R(SrcR));
end;

func Execute_DIVUW(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteQuotient(32, Unsigned, RegDst, R(SrcL), R(SrcR));
end;

func Execute_DIVW(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteQuotient(32, Signed, RegDst, R(SrcL), R(SrcR));
end;

func WriteRemainder(width: Width, sign: Signedness, dst: Selector, left: Word, right: Word)
begin
    let (-, rest) = QuotientAndRest(width, sign, left, right);
    WriteResult(dst, width, rest);
end;

func Execute_REM(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteRemainder(64, Signed, RegDst, R(SrcL), R(SrcR));
end;

func Execute_REMU(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteRemainder(64, Unsigned, RegDst, R(SrcL), R(SrcR));
end;

func Execute_REMUW(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteRemainder(32, Unsigned, RegDst, R(SrcL), R(SrcR));
end;

func Execute_REMW(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteRemainder(32, Signed, RegDst, R(SrcL), R(SrcR));
end;

// The long forms give both results, the one that they are named for first.
func WriteQuotientAndRemainder(width: Width, sign: Signedness, first: Selector, second: Selector, left: Word,
                               right: Word)
begin
    WriteQuotient(width, sign, first, left, right);
    WriteRemainder(width, sign, second, left, right);
end;

func Execute_HL_DIV(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteQuotientAndRemainder(64, Signed, RegDst0, RegDst1, R(SrcL), R(SrcR));
end;

func Execute_HL_DIVU(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteQuotientAndRemainder(64, Unsigned, RegDst0, RegDst1, R(SrcL), R(SrcR));
end;

func Execute_HL_DIVUW(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteQuotientAndRemainder(32, Unsigned, RegDst0, RegDst1, R(SrcL), R(SrcR));
end;

func Execute_HL_DIVW(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteQuotientAndRemainder(32, Signed, RegDst0, RegDst1, R(SrcL), R(SrcR));
end;

func WriteRemainderAndQuotient(width: Width, sign: Signedness, first: Selector, second: Selector, left: Word,
                               right: Word)
begin
    WriteRemainder(width, sign, first, left, right);
    WriteQuotient(width, sign, second, left, right);
end;

func Execute_HL_REM(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteRemainderAndQuotient(64, Signed, RegDst0, RegDst1, R(SrcL), R(SrcR));
end;

func Execute_HL_REMU(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteRemainderAndQuotient(64, Unsigned, RegDst0, RegDst1, R(SrcL), R(SrcR));
end;

func Execute_HL_REMUW(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteRemainderAndQuotient(32, Unsigned, RegDst0, RegDst1, R(SrcL), R(SrcR));
end;

func Execute_HL_REMW(RegDst0: Selector, RegDst1: Selector, SrcL: Selector, SrcR: Selector)
begin
    WriteRemainderAndQuotient(32, Signed, RegDst0, RegDst1, R(SrcL), R(SrcR));
end;
