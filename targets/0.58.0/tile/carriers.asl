// 0.58.0 computes on carriers: elements widened to 64 bits, whatever their type. Order is signed, but division and
// right shifts are not, and a scalar is its whole register. A result is cut to the destination's type (erratum E18).
//
// Under hardware, floats have their real arithmetic instead (erratum E7).

// Only integers of whole bytes extend their sign.
pure func Carrier(dtype: DataType, x: bits(64)) => bits(64)
begin
    return if dtype == S4X2 then x else Extend(dtype, x);
end;

pure func CombineCarriers(operator: Operator, a: bits(64), b: bits(64)) => bits(64)
begin
    case operator of
        when Op_Add        => return a + b;
        when Op_Sub        => return a - b;
        when Op_Mul        => return LowProduct(a, b);
        when Op_Divide     => return (UInt(a) DIVRM AsDivisor(b))[63:0];
        when Op_Remainder  => return (UInt(a) MOD AsDivisor(b))[63:0];
        when Op_Max        => return if SInt(b) > SInt(a) then b else a;
        when Op_Min        => return if SInt(b) < SInt(a) then b else a;
        when Op_And        => return a AND b;
        when Op_Or         => return a OR b;
        when Op_Xor        => return a XOR b;
        when Op_ShiftLeft  => return LSL(a, UInt(b[5:0]));
        when Op_ShiftRight => return LSR(a, UInt(b[5:0]));
    end;
end;

// Whether this source is to be computed on as floats.
func HoldsRealFloats(tile: Tile) => boolean
begin
    if !IsRealFloat(tile.dtype) then
        return FALSE;
    elsif ArithmeticFloats[tile.dtype] == '0' then
        throw NotModelled { reason = "real arithmetic on " ++ TypeName(tile.dtype) };
    end;
    RequireValidEncodings(tile);
    return TRUE;
end;

// The elementary functions have only placeholders for integers.
func RequirePlaceholdersAllowed(dtype: DataType)
begin
    if Profile == Hardware then
        throw NotModelled { reason = "an elementary function of " ++ TypeName(dtype) };
    end;
end;

// A scratch tile with the first register of B.IOR in each element.
func ScalarTile(like: Tile, as_floats: boolean) => Tile
begin
    var tile = like;
    tile.dtype = if as_floats then like.dtype else U64;
    if as_floats then
        RequireValidScalar(tile.dtype, ScalarOperand(tile.dtype));
    end;
    return Splat(tile, ScalarOperand(tile.dtype));
end;

// The two tiles have the same number of lanes.
func Recast(dst: Tile, src: Tile)
begin
    pragma loop dst.lanes;
    for lane = 0 to dst.lanes - 1 do
        Lane(dst, lane) = Wrap(dst.dtype, Carrier(src.dtype, Lane(src, lane)));
    end;
end;

// A scratch copy of a tile, in another type.
func RecastTo(dtype: DataType, src: Tile, scratch: integer{0..ScratchTiles - 1}) => Tile
begin
    var copy = InScratch(src, scratch);
    copy.dtype = dtype;
    Recast(copy, src);
    return copy;
end;

// Even a float divisor must not be all zeros.
func RequireNoZero(divisors: Tile)
begin
    if FirstZeroLane(divisors) >= 0 then
        BadTile("a divisor is 0");
    end;
end;

func IsRealOperator(operator: Operator, src: Tile) => boolean
begin
    return !(operator IN {Op_And, Op_Or, Op_Xor, Op_ShiftLeft, Op_ShiftRight}) && HoldsRealFloats(src);
end;

func Combine(operator: Operator, dst: Tile, a: Tile, b: Tile)
begin
    if operator IN {Op_Divide, Op_Remainder} then
        RequireNoZero(b);
    end;
    if IsRealOperator(operator, a) && HoldsRealFloats(b) then
        CombineLanes(operator, dst, a, b);
    else
        CombineCarrierLanes(operator, dst, a, b);
    end;
end;

func CombineCarrierLanes(operator: Operator, dst: Tile, a: Tile, b: Tile)
begin
    pragma loop dst.lanes;
    for lane = 0 to dst.lanes - 1 do
        let (x, y) = (Carrier(a.dtype, Lane(a, lane)), Carrier(b.dtype, Lane(b, lane)));
        Lane(dst, lane) = Wrap(dst.dtype, CombineCarriers(operator, x, y));
    end;
end;
