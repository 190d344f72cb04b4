// What ptoref.numeric adds to asl/numeric: a loop over each operation, and buffers that the host fills and empties.

constant ChunkLength = 16384;
type Count of integer{0..ChunkLength};

var Firsts: array[[ChunkLength]] of bits(64);
var Seconds: array[[ChunkLength]] of bits(64);
var Thirds: array[[ChunkLength]] of bits(64);
var Results: array[[ChunkLength]] of bits(64);
var ResultFlags: array[[ChunkLength]] of bits(8);

// These serve instead while no type has more than 32 bits.
var IsNarrow: boolean;
var NarrowFirsts: array[[ChunkLength]] of bits(32);
var NarrowSeconds: array[[ChunkLength]] of bits(32);
var NarrowThirds: array[[ChunkLength]] of bits(32);
var NarrowResults: array[[ChunkLength]] of bits(32);

func First(i: integer) => bits(64)
begin
    return if IsNarrow then ZeroExtend{64}(NarrowFirsts[[i]]) else Firsts[[i]];
end;

func Second(i: integer) => bits(64)
begin
    return if IsNarrow then ZeroExtend{64}(NarrowSeconds[[i]]) else Seconds[[i]];
end;

func Third(i: integer) => bits(64)
begin
    return if IsNarrow then ZeroExtend{64}(NarrowThirds[[i]]) else Thirds[[i]];
end;

// Stores an element's result beside the flags that it alone raised.
func Deliver(i: integer, result: bits(64))
begin
    if IsNarrow then
        NarrowResults[[i]] = result[31:0];
    else
        Results[[i]] = result;
    end;
    ResultFlags[[i]] = ZeroExtend{8}(Flags);
end;

func EachConvert(count: Count, src: DataType, dst: DataType, rounding: Rounding)
begin
    pragma loop count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, Convert(src, dst, First(i), rounding));
    end;
end;

func EachAdd(count: Count, dtype: DataType, rounding: Rounding)
begin
    pragma loop count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, FloatAdd(dtype, First(i), Second(i), rounding));
    end;
end;

func EachSub(count: Count, dtype: DataType, rounding: Rounding)
begin
    pragma loop count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, FloatSub(dtype, First(i), Second(i), rounding));
    end;
end;

func EachMul(count: Count, dtype: DataType, rounding: Rounding)
begin
    pragma loop count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, FloatMul(dtype, First(i), Second(i), rounding));
    end;
end;

func EachDiv(count: Count, dtype: DataType, rounding: Rounding)
begin
    pragma loop count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, FloatDiv(dtype, First(i), Second(i), rounding));
    end;
end;

func EachRemainder(count: Count, dtype: DataType, rounding: Rounding)
begin
    pragma loop count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, FloatRemainder(dtype, First(i), Second(i), rounding));
    end;
end;

func EachMulAdd(count: Count, dtype: DataType, rounding: Rounding)
begin
    pragma loop count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, FloatMulAdd(dtype, First(i), Second(i), Third(i), rounding));
    end;
end;

func EachSqrt(count: Count, dtype: DataType, rounding: Rounding)
begin
    pragma loop count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, FloatSqrt(dtype, First(i), rounding));
    end;
end;

func EachRecip(count: Count, dtype: DataType, rounding: Rounding)
begin
    pragma loop count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, FloatRecip(dtype, First(i), rounding));
    end;
end;

func EachRsqrt(count: Count, dtype: DataType, rounding: Rounding)
begin
    pragma loop count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, FloatRsqrt(dtype, First(i), rounding));
    end;
end;

func EachExp(count: Count, dtype: DataType, rounding: Rounding)
begin
    pragma loop count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, FloatExp(dtype, First(i), rounding));
    end;
end;

func EachLog(count: Count, dtype: DataType, rounding: Rounding)
begin
    pragma loop count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, FloatLog(dtype, First(i), rounding));
    end;
end;

func EachExtremum(count: Count, dtype: DataType, greater: boolean, rounding: Rounding)
begin
    pragma loop count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, Convert(dtype, dtype, Extremum(dtype, First(i), Second(i), greater), rounding));
    end;
end;

func EachCompare(count: Count, dtype: DataType, comparison: Comparison)
begin
    pragma loop count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, if Compare(dtype, comparison, First(i), Second(i)) then 1[63:0] else 0[63:0]);
    end;
end;
