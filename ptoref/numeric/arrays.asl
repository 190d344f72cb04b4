// What ptoref.numeric adds to asl/numeric: a loop over each operation, and buffers that the host fills and empties.

constant ChunkLength = 8192;
type Count of integer{0..ChunkLength};

var Firsts: array[[ChunkLength]] of bits(64);
var Seconds: array[[ChunkLength]] of bits(64);
var Thirds: array[[ChunkLength]] of bits(64);
var Results: array[[ChunkLength]] of bits(64);
var ResultFlags: array[[ChunkLength]] of bits(8);

// Stores an element's result beside the flags that it alone raised.
func Deliver(i: integer, result: bits(64))
begin
    Results[[i]] = result;
    ResultFlags[[i]] = ZeroExtend{8}(Flags);
end;

func EachConvert(count: Count, src: DataType, dst: DataType, rounding: Rounding)
begin
    pragma kernel count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, Convert(src, dst, Firsts[[i]], rounding));
    end;
end;

func EachAdd(count: Count, dtype: DataType, rounding: Rounding)
begin
    pragma kernel count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, FloatAdd(dtype, Firsts[[i]], Seconds[[i]], rounding));
    end;
end;

func EachSub(count: Count, dtype: DataType, rounding: Rounding)
begin
    pragma kernel count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, FloatSub(dtype, Firsts[[i]], Seconds[[i]], rounding));
    end;
end;

func EachMul(count: Count, dtype: DataType, rounding: Rounding)
begin
    pragma kernel count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, FloatMul(dtype, Firsts[[i]], Seconds[[i]], rounding));
    end;
end;

func EachDiv(count: Count, dtype: DataType, rounding: Rounding)
begin
    pragma kernel count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, FloatDiv(dtype, Firsts[[i]], Seconds[[i]], rounding));
    end;
end;

func EachRemainder(count: Count, dtype: DataType, rounding: Rounding)
begin
    pragma kernel count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, FloatRemainder(dtype, Firsts[[i]], Seconds[[i]], rounding));
    end;
end;

func EachMulAdd(count: Count, dtype: DataType, rounding: Rounding)
begin
    pragma kernel count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, FloatMulAdd(dtype, Firsts[[i]], Seconds[[i]], Thirds[[i]], rounding));
    end;
end;

func EachSqrt(count: Count, dtype: DataType, rounding: Rounding)
begin
    pragma kernel count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, FloatSqrt(dtype, Firsts[[i]], rounding));
    end;
end;

func EachRecip(count: Count, dtype: DataType, rounding: Rounding)
begin
    pragma kernel count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, FloatRecip(dtype, Firsts[[i]], rounding));
    end;
end;

func EachRsqrt(count: Count, dtype: DataType, rounding: Rounding)
begin
    pragma kernel count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, FloatRsqrt(dtype, Firsts[[i]], rounding));
    end;
end;

func EachExp(count: Count, dtype: DataType, rounding: Rounding)
begin
    pragma kernel count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, FloatExp(dtype, Firsts[[i]], rounding));
    end;
end;

func EachLog(count: Count, dtype: DataType, rounding: Rounding)
begin
    pragma kernel count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, FloatLog(dtype, Firsts[[i]], rounding));
    end;
end;

func EachExtremum(count: Count, dtype: DataType, greater: boolean, rounding: Rounding)
begin
    pragma kernel count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, Convert(dtype, dtype, Extremum(dtype, Firsts[[i]], Seconds[[i]], greater), rounding));
    end;
end;

func EachCompare(count: Count, dtype: DataType, comparison: Comparison)
begin
    pragma kernel count;
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        Deliver(i, if Compare(dtype, comparison, Firsts[[i]], Seconds[[i]]) then 1[63:0] else 0[63:0]);
    end;
end;
