// Two tiles in, one out, all of one type and shape.

func ElementwiseArithmetic(operator: Operator)
begin
    let shape = CheckedHeader(ArithmeticTypes);
    CombineSources(operator, NewTile(0, ResultType(), shape));
end;

// The operations that call this make their destination before they check, and their dimensions are optional.
func ElementwiseLogic(operator: Operator)
begin
    RequireOperands();
    let dst = NewInheritingTile();
    RequireTypeIn(dst.dtype, WholeByteIntegers);
    CombineSources(operator, dst);
end;

func CombineSources(operator: Operator, dst: Tile)
begin
    let (a, b) = (Source(0), Source(1));
    RequireSourceLike(a, dst);
    RequireSourceLike(b, dst);
    RequireComputable(operator, a);
    RequireComputable(operator, b);
    RequireDivisors(operator, b);

    let before = Flags;
    CombineLanes(operator, dst, a, b);
    DiscardFlagsInPtoV0(before);
    Publish(dst, StatedPadding());
end;
