// Products and quotients. None of them faults.

// A result of twice the width goes to two registers, low half first.
func WriteHalves(width: Width, low_dst: Selector, high_dst: Selector, value: integer)
begin
    WriteResult(low_dst, width, value[63:0]);
    WriteResult(high_dst, width, value[width +: 64]);
end;

// The low half of a product is the same whether signed or not.
func Execute_MUL(width: Width, dst: Selector, left: Word, right: Word)
begin
    WriteResult(dst, width, LowProduct(left, right));
end;

func Execute_MADD(width: Width, dst: Selector, left: Word, right: Word, addend: Word)
begin
    WriteResult(dst, width, LowProduct(left, right) + addend);
end;

// HL.MIADD, and HL.MISUB with the factor negated.
func Execute_MIADD(dst: Selector, left: Word, right: Word, factor: integer)
begin
    R(dst) = left + UInt(right) * factor;
end;

func Execute_HL_MUL(sign: Signedness, low_dst: Selector, high_dst: Selector, left: Word, right: Word)
begin
    WriteHalves(64, low_dst, high_dst, ValueOf(left, 64, sign) * ValueOf(right, 64, sign));
end;

func Execute_HL_MADD(width: Width, low_dst: Selector, high_dst: Selector, left: Word, right: Word, addend: Word)
begin
    let product = ValueOf(left, width, Signed) * ValueOf(right, width, Signed);
    WriteHalves(width, low_dst, high_dst, product + ValueOf(addend, width, Signed));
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

func Execute_DIV(width: Width, sign: Signedness, dst: Selector, left: Word, right: Word)
begin
    let (quotient, -) = QuotientAndRest(width, sign, left, right);
    WriteResult(dst, width, quotient);
end;

func Execute_REM(width: Width, sign: Signedness, dst: Selector, left: Word, right: Word)
begin
    let (-, rest) = QuotientAndRest(width, sign, left, right);
    WriteResult(dst, width, rest);
end;

// The long forms give both results, the one that they are named for first.
func Execute_HL_DIV(width: Width, sign: Signedness, first: Selector, second: Selector, left: Word, right: Word)
begin
    Execute_DIV(width, sign, first, left, right);
    Execute_REM(width, sign, second, left, right);
end;

func Execute_HL_REM(width: Width, sign: Signedness, first: Selector, second: Selector, left: Word, right: Word)
begin
    Execute_REM(width, sign, first, left, right);
    Execute_DIV(width, sign, second, left, right);
end;
