// One tile in, one of the same type and shape out.

type UnaryOperator of enumeration { Op_Abs, Op_Negate, Op_Not, Op_Relu, Op_Exp, Op_Log, Op_Recip, Op_Sqrt, Op_Rsqrt };

func ElementwiseUnary(operator: UnaryOperator, types: TypeSet)
begin
    let shape = CheckedHeader(types);
    let dst = NewTile(0, ResultType(), shape);
    RequireTypeIn(dst.dtype, types);
    TransformSource(operator, dst);
end;

// The operations that call this make their destination before they check, and their dimensions are optional.
func ElementwiseFunction(operator: UnaryOperator)
begin
    RequireOperands();
    let dst = NewInheritingTile();
    RequireTypeIn(dst.dtype, ArithmeticFloats);
    TransformSource(operator, dst);
end;

func TransformSource(operator: UnaryOperator, dst: Tile)
begin
    let src = Source(0);
    RequireSourceLike(src, dst);
    RequireValidEncodings(src);
    TransformLanes(operator, dst, src);
    Publish(dst, StatedPadding());
end;

func TransformLanes(operator: UnaryOperator, dst: Tile, src: Tile)
begin
    pragma loop dst.lanes;
    for lane = 0 to dst.lanes - 1 do
        Lane(dst, lane) = ApplyUnary(operator, dst.dtype, Lane(src, lane));
    end;
end;

func ApplyUnary(operator: UnaryOperator, dtype: DataType, x: bits(64)) => bits(64)
begin
    case operator of
        when Op_Abs    => return if HasSignBit(dtype, x) then NegateElement(dtype, x) else x;
        when Op_Negate => return NegateElement(dtype, x);
        when Op_Not    => return Wrap(dtype, NOT x);
        when Op_Relu   => return Rectify(dtype, x);
        when Op_Exp    => return Exp(dtype, x);
        when Op_Log    => return Log(dtype, x);
        when Op_Recip  => return Recip(dtype, x);
        when Op_Sqrt   => return Sqrt(dtype, x);
        when Op_Rsqrt  => return Rsqrt(dtype, x);
    end;
end;

// A float has its sign flipped, even a NaN. An integer wraps.
readonly func NegateElement(dtype: DataType, x: bits(64)) => bits(64)
begin
    if HasNoSign(dtype, x) then
        return x;
    end;
    return if IsFloat(dtype) then x XOR Formats[[dtype]].sign else Wrap(dtype, Zeros{64} - x);
end;

func Rectify(dtype: DataType, x: bits(64)) => bits(64)
begin
    if IsNaN(dtype, x) then
        RaiseIfSignaling(dtype, x, x);
        return CanonicalNaN(dtype);
    end;
    return if HasSignBit(dtype, x) then Zeros{64} else x;
end;
