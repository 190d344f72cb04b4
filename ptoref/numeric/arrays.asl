// What ptoref.numeric adds to asl/numeric: a loop over each operation, which works on the host's arrays in place.

constant ChunkLength = 262144;
type Count of integer{0..ChunkLength};
type Index of integer{-1..ChunkLength};
type ItemBytes of integer{1, 2, 4, 8};

// Where the host's arrays are. The flags take one byte for each element.
var FirstAddress: bits(64);
var SecondAddress: bits(64);
var ThirdAddress: bits(64);
var ResultAddress: bits(64);
var FlagsAddress: bits(64);

var OperandBytes: ItemBytes;
var ResultBytes: ItemBytes;

// The host replaces these two. Compiled code needs their sizes to be constants.
func PeekHostMemory(address: bits(64), size: ItemBytes) => bits(64)
begin
    return Zeros{64};
end;

func PokeHostMemory(address: bits(64), size: ItemBytes, value: bits(64))
begin
    pass;
end;

func OperandAt(address: bits(64), i: Index) => bits(64)
begin
    pragma inline;
    return if OperandBytes == 4 then PeekHostMemory(address + 4 * i, 4)
           else if OperandBytes == 2 then PeekHostMemory(address + 2 * i, 2)
           else if OperandBytes == 1 then PeekHostMemory(address + i, 1)
           else PeekHostMemory(address + 8 * i, 8);
end;

func First(i: Index) => bits(64)
begin
    return OperandAt(FirstAddress, i);
end;

func Second(i: Index) => bits(64)
begin
    return OperandAt(SecondAddress, i);
end;

func Third(i: Index) => bits(64)
begin
    return OperandAt(ThirdAddress, i);
end;

// Stores an element's result beside the flags that it alone raised.
func Deliver(i: Index, result: bits(64))
begin
    pragma inline;
    case ResultBytes of
        when 4 => PokeHostMemory(ResultAddress + 4 * i, 4, result);
        when 2 => PokeHostMemory(ResultAddress + 2 * i, 2, result);
        when 1 => PokeHostMemory(ResultAddress + i, 1, result);
        otherwise => PokeHostMemory(ResultAddress + 8 * i, 8, result);
    end;
    PokeHostMemory(FlagsAddress + i, 1, ZeroExtend{64}(Flags));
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
