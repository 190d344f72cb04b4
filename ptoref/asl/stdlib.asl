// ASL's standard library.

// The translator turns these into primitive operations (check/primitives.py), and reads only their headings.

pure func UInt{N}(x: bits(N)) => integer{0..2^N - 1} begin unreachable; end;
pure func SInt{N}(x: bits(N)) => integer{(if N == 0 then 0 else -(2^(N-1)))..(if N == 0 then 0 else 2^(N-1) - 1)}
    begin unreachable; end;
pure func Len{N}(x: bits(N)) => integer{N} begin unreachable; end;
pure func Zeros{N}() => bits(N) begin unreachable; end;
pure func Ones{N}() => bits(N) begin unreachable; end;
pure func IsZero{N}(x: bits(N)) => boolean begin unreachable; end;
pure func IsOnes{N}(x: bits(N)) => boolean begin unreachable; end;
pure func ZeroExtend{N, M}(x: bits(M)) => bits(N) begin unreachable; end;
pure func SignExtend{N, M}(x: bits(M)) => bits(N) begin unreachable; end;
pure func LSL{N}(x: bits(N), shift: integer) => bits(N) begin unreachable; end;
pure func LSR{N}(x: bits(N), shift: integer) => bits(N) begin unreachable; end;
pure func ASR{N}(x: bits(N), shift: integer) => bits(N) begin unreachable; end;
pure func BitCount{N}(x: bits(N)) => integer{0..N} begin unreachable; end;
pure func HighestSetBit{N}(x: bits(N)) => integer{-1..N - 1} begin unreachable; end;
pure func CountLeadingZeroBits{N}(x: bits(N)) => integer{0..N} begin unreachable; end;
pure func Min(a: integer, b: integer) => integer begin unreachable; end;
pure func Min(a: real, b: real) => real begin unreachable; end;
pure func Max(a: integer, b: integer) => integer begin unreachable; end;
pure func Max(a: real, b: real) => real begin unreachable; end;
pure func Abs(x: integer) => integer begin unreachable; end;
pure func Abs(x: real) => real begin unreachable; end;
pure func FloorLog2(x: integer) => integer begin unreachable; end;
pure func CeilLog2(x: integer) => integer begin unreachable; end;
pure func Real(x: integer) => real begin unreachable; end;
pure func RoundDown(x: real) => integer begin unreachable; end;
pure func RoundUp(x: real) => integer begin unreachable; end;

// Integers

pure func IsEven(n: integer) => boolean begin return n[0] == '0'; end;
pure func IsOdd(n: integer) => boolean begin return n[0] == '1'; end;
pure func FloorPow2(n: integer) => integer begin return 1 << FloorLog2(n); end;
pure func IsPow2(n: integer) => boolean begin return n >= 1 && n == FloorPow2(n); end;

pure func CeilPow2(n: integer) => integer
begin
    return 1 << CeilLog2(if n == 0 then 1 else n);
end;

pure func AlignDownSize(n: integer, size: integer) => integer
begin
    assert n >= 0;
    return n - n MOD size;
end;

pure func AlignUpSize(n: integer, size: integer) => integer
begin
    assert n >= 0;
    return n + (-n) MOD size;
end;

pure func IsAlignedSize(n: integer, size: integer) => boolean begin return n MOD size == 0; end;
pure func AlignDownP2(n: integer, log: integer) => integer begin return AlignDownSize(n, 1 << log); end;
pure func AlignUpP2(n: integer, log: integer) => integer begin return AlignUpSize(n, 1 << log); end;
pure func IsAlignedP2(n: integer, log: integer) => boolean begin return n MOD (1 << log) == 0; end;

// Reals

pure func RoundTowardsZero(x: real) => integer
begin
    return if x < 0.0 then RoundUp(x) else RoundDown(x);
end;

// The exponent of the leading bit of |x|.
pure func ILog2(x: real) => integer
begin
    assert x != 0.0;
    let size = Abs(x);
    return if size >= 1.0 then FloorLog2(RoundDown(size)) else -CeilLog2(RoundUp(1.0 / size));
end;

// The square root cut to `precision` significant bits, with one more bit set if that was inexact.
pure func SqrtRounded(x: real, precision: integer) => real
begin
    assert x >= 0.0 && precision >= 1;
    if x == 0.0 then return x; end;
    let unit = 2.0 ^ ((ILog2(x) DIVRM 2) - (precision - 1));
    let square = x / (unit * unit);
    var digits: integer = 0;
    for place = precision - 1 downto 0 do
        let trial = digits + (1 << place);
        if Real(trial * trial) <= square then digits = trial; end;
    end;
    let sticky = if Real(digits * digits) == square then 0.0 else 0.5;
    return (Real(digits) + sticky) * unit;
end;

// Bit vectors

pure func ReplicateBit{N}(zero: boolean) => bits(N) begin return (if zero then 0 else -1)[0 +: N]; end;

pure func Replicate{N, M}(x: bits(M)) => bits(N)
begin
    // 0...01 repeated, which exists only if M divides N.
    let copies: integer = N DIV M;
    let ones: integer = UInt(Ones{N}) DIVRM UInt(Ones{M});
    return (UInt(x) * ones)[0 +: N];
end;

pure func Extend{N, M}(x: bits(M), unsigned: boolean) => bits(N)
begin
    if unsigned then return ZeroExtend{N}(x); end;
    return SignExtend{N}(x);
end;

pure func LowestSetBit{N}(x: bits(N)) => integer{0..N}
begin
    return BitCount((x - 1) AND NOT x);
end;

pure func LowestSetBitNZ{N}(x: bits(N)) => integer{0..N - 1} begin return LowestSetBit(x) as {0..N - 1}; end;
pure func HighestSetBitNZ{N}(x: bits(N)) => integer{0..N - 1} begin return HighestSetBit(x) as {0..N - 1}; end;

pure func CountLeadingSignBits{N}(x: bits(N)) => integer{0..N - 1}
begin
    return (CountLeadingZeroBits(if x[N - 1] == '1' then NOT x else x) - 1) as {0..N - 1};
end;

pure func AlignDown{N}(x: bits(N), log: integer{1..N}) => bits(N) begin return LSL(LSR(x, log), log); end;
pure func AlignUp{N}(x: bits(N), log: integer{1..N}) => bits(N) begin return AlignUpP2(UInt(x), log)[0 +: N]; end;
pure func AlignDownP2{N}(x: bits(N), log: integer{0..N}) => bits(N) begin return LSL(LSR(x, log), log); end;
pure func AlignUpP2{N}(x: bits(N), log: integer{0..N}) => bits(N) begin return AlignUpP2(UInt(x), log)[0 +: N]; end;
pure func IsAlignedP2{N}(x: bits(N), log: integer{0..N}) => boolean begin return IsAlignedP2(UInt(x), log); end;
pure func AlignDownSize{N}(x: bits(N), size: integer{1..2^N}) => bits(N) begin return x - UInt(x) MOD size; end;
pure func AlignUpSize{N}(x: bits(N), size: integer{1..2^N}) => bits(N) begin return x + (-UInt(x)) MOD size; end;
pure func IsAlignedSize{N}(x: bits(N), size: integer{1..2^N}) => boolean begin return UInt(x) MOD size == 0; end;

pure func ROR{N}(x: bits(N), amount: integer) => bits(N)
begin
    assert amount >= 0;
    let turn: integer = amount MOD Max(N, 1);
    return LSR(x, turn) OR LSL(x, N - turn);
end;

pure func ROL{N}(x: bits(N), amount: integer) => bits(N)
begin
    assert amount >= 0;
    let turn: integer = amount MOD Max(N, 1);
    return LSL(x, turn) OR LSR(x, N - turn);
end;

// These also give the last bit that left the vector.

pure func LSL_C{N}(x: bits(N), amount: integer) => (bits(N), bit)
begin
    assert amount >= 1;
    return (LSL(x, amount), LSL('0' :: x, amount)[N]);
end;

pure func LSR_C{N}(x: bits(N), amount: integer) => (bits(N), bit)
begin
    return (LSR(x, amount), UInt(x)[amount - 1]);
end;

pure func ASR_C{N}(x: bits(N), amount: integer) => (bits(N), bit)
begin
    return (ASR(x, amount), SInt(x)[amount - 1]);
end;

pure func ROR_C{N}(x: bits(N), amount: integer) => (bits(N), bit)
begin
    assert amount >= 1;
    let turned = ROR(x, amount);
    return (turned, (turned :: '0')[N]);
end;

pure func ROL_C{N}(x: bits(N), amount: integer) => (bits(N), bit)
begin
    assert amount >= 1;
    let turned = ROL(x, amount);
    return (turned, UInt(turned)[0]);
end;
