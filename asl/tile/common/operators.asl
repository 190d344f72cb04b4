// The operators of two elements, which the elementwise, scalar, reducing, expanding and partial operations share.

type Operator of enumeration {
    Op_Add, Op_Sub, Op_Mul, Op_Divide, Op_Remainder, Op_Max, Op_Min, Op_And, Op_Or, Op_Xor, Op_ShiftLeft, Op_ShiftRight
};

// A shift reads only as many low bits of its count as it takes to number the bits of an element.
readonly func ElementShift(dtype: DataType, count: bits(64)) => integer{0..63}
begin
    return UInt(count[5:0] AND (ElementBits(dtype) - 1)[5:0]);
end;

func ApplyOperator(operator: Operator, dtype: DataType, a: bits(64), b: bits(64)) => bits(64)
begin
    case operator of
        when Op_Add        => return Add(dtype, a, b);
        when Op_Sub        => return Sub(dtype, a, b);
        when Op_Mul        => return Mul(dtype, a, b);
        when Op_Divide     => return Divide(dtype, a, b);
        when Op_Remainder  => return Remainder(dtype, a, b);
        when Op_Max        => return Maximum(dtype, a, b);
        when Op_Min        => return Minimum(dtype, a, b);
        when Op_And        => return a AND b;
        when Op_Or         => return a OR b;
        when Op_Xor        => return a XOR b;
        when Op_ShiftLeft  => return Wrap(dtype, LSL(a, ElementShift(dtype, b)));
        when Op_ShiftRight =>
            let count = ElementShift(dtype, b);
            return if IsSigned(dtype) then Wrap(dtype, ASR(Extend(dtype, a), count)) else LSR(a, count);
    end;
end;

func CombineLanes(operator: Operator, dst: Tile, a: Tile, b: Tile)
begin
    pragma loop dst.lanes;
    CombineEachLane(operator, dst, a, b);
end;

func CombineEachLane(operator: Operator, dst: Tile, a: Tile, b: Tile)
begin
    pragma twin;
    for lane = 0 to dst.lanes - 1 do
        Lane(dst, lane) = ApplyOperator(operator, dst.dtype, Lane(a, lane), Lane(b, lane));
    end;
end;

func DividesIntegers(operator: Operator, dtype: DataType) => boolean
begin
    return operator IN {Op_Divide, Op_Remainder} && IsInteger(dtype);
end;

// The first lane that is zero, or -1.
func FirstZeroLane(tile: Tile) => integer
begin
    pragma loop tile.lanes;
    for lane = 0 to tile.lanes - 1 do
        if IsZero(Lane(tile, lane)) then
            return lane;
        end;
    end;
    return -1;
end;

func RequireDivisors(operator: Operator, divisors: Tile)
begin
    if DividesIntegers(operator, divisors.dtype) then
        let lane = FirstZeroLane(divisors);
        if lane >= 0 then
            BadTile(LaneText(divisors, lane) ++ " is 0; an integer divisor must not be");
        end;
    end;
end;
