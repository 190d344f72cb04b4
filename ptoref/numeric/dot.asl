// ptoref.numeric.dot: each sum is a matrix product of one row by one column, in cells that stand in for the machine's.

type Extent of integer{0..65535};

constant DotCells = 131072;
type CellAddress of integer{0..DotCells};

var Cells8: array[[DotCells]] of bits(8);
var Cells32: array[[DotCells]] of bits(32);

// For each sum in turn, the cells have C, then `depth` elements of A, then as many of B.
func EachDot(count: Count, dtype: DataType, depth: Extent)
begin
    pragma loop count * (depth + 1);
    for i = 0 to count - 1 do
        Flags = Zeros{5};
        let sum = (i * (2 * depth + 1)) as CellAddress;
        for at = sum + 1 to sum + 2 * depth do
            Cell32(at) = WidenedInput(dtype, Cell32(at));
        end;
        let a = Factor { elements = (sum + 1) as CellAddress, is_scaled = FALSE, scales = 0 };
        let b = Factor { elements = ((sum + 1) + depth) as CellAddress, is_scaled = FALSE, scales = 0 };
        AccumulateAsChosen(dtype, dtype, sum, a, b, 1, 1, depth, 1, IsFloat(dtype));
        if ChoiceOf(Numerics_SumFlags, dtype) == Choice_False then
            Flags = Zeros{5};
        end;
        Deliver(i, WithChosenZero(dtype, Cell32(sum)));
    end;
end;
