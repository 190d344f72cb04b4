// Operations on the elements in one place of tiles that have one shape.

func ElementwiseArithmetic(operator: Operator)
begin
    let dst = NewResult();
    Combine(operator, dst, SourceLike(0, dst), SourceLike(1, dst));
    Publish(dst, PadNull);
end;

func ElementwiseLogic(operator: Operator)
begin
    ElementwiseArithmetic(operator);
end;

func CombineWithScalar(operator: Operator, types: TypeSet)
begin
    let dst = NewResult();
    let src = SourceLike(0, dst);
    Combine(operator, dst, src, ScalarTile(src, IsRealOperator(operator, src)));
    Publish(dst, PadNull);
end;

func Execute_TFMA()
begin
    let dst = NewResult();
    let (a, b, addend) = (SourceLike(0, dst), SourceLike(1, dst), SourceLike(2, dst));
    if HoldsRealFloats(a) && HoldsRealFloats(b) && HoldsRealFloats(addend) then
        MulAddLanes(dst, a, b, addend);
    else
        CombineCarrierLanes(Op_Mul, dst, a, b);
        CombineCarrierLanes(Op_Add, dst, dst, addend);
    end;
    Publish(dst, PadNull);
end;

func ElementwiseUnary(operator: UnaryOperator, types: TypeSet)
begin
    ElementwiseFunction(operator);
end;

func ElementwiseFunction(operator: UnaryOperator)
begin
    let dst = NewResult();
    let src = SourceLike(0, dst);
    if operator IN {Op_Recip, Op_Rsqrt} then
        RequireNoZero(src);
    end;
    if operator != Op_Not && HoldsRealFloats(src) then
        TransformLanes(operator, dst, src);
    else
        if !(operator IN {Op_Abs, Op_Negate, Op_Not, Op_Relu}) then
            RequirePlaceholdersAllowed(src.dtype);
        end;
        TransformCarriers(operator, dst, src);
    end;
    Publish(dst, PadNull);
end;

func TransformCarriers(operator: UnaryOperator, dst: Tile, src: Tile)
begin
    pragma loop dst.lanes;
    for lane = 0 to dst.lanes - 1 do
        var x = Carrier(src.dtype, Lane(src, lane));
        case operator of
            when Op_Abs, Op_Negate, Op_Not, Op_Relu => x = ApplyUnary(operator, S64, x);
            when Op_Exp => x = x + 1;
            when Op_Recip, Op_Rsqrt => x = CombineCarriers(Op_Divide, Ones{64}, x);
            when Op_Log, Op_Sqrt => pass;
        end;
        Lane(dst, lane) = Wrap(dst.dtype, x);
    end;
end;

// There are no predicates. A comparison gives the bits 0 or 1 in the type of BSTART, and a mask is any tile.
func CompareSources(dst: Tile, a: Tile, b: Tile)
begin
    if HoldsRealFloats(a) && HoldsRealFloats(b) then
        CompareLanes(dst, a, b, StatedComparison());
    else
        CompareLanes(dst, RecastTo(S64, a, 1), RecastTo(S64, b, 2), StatedComparison());
    end;
    Publish(dst, PadNull);
end;

func Execute_TCMP()
begin
    let dst = NewResult();
    let a = SourceShapedLike(0, dst);
    CompareSources(dst, a, SourceLike(1, a));
end;

func Execute_TCMPS()
begin
    let dst = NewResult();
    let src = SourceShapedLike(0, dst);
    CompareSources(dst, src, ScalarTile(src, HoldsRealFloats(src)));
end;

func Execute_TSEL()
begin
    let dst = NewResult();
    SelectLanes(dst, SourceShapedLike(0, dst), SourceLike(1, dst), SourceLike(2, dst));
    Publish(dst, PadNull);
end;

func Execute_TSELS()
begin
    let dst = NewResult();
    let (mask, src) = (SourceShapedLike(0, dst), SourceShapedLike(1, dst));
    SelectLanes(dst, mask, RecastTo(dst.dtype, src, 1), Splat(dst, ScalarOperand(dst.dtype)));
    Publish(dst, PadNull);
end;

// BSTART gives the destination's type, and that of B.DATR is ignored. Between integers it wraps, even with sat.
func Execute_TCVT()
begin
    let dst = NewResult();
    let src = SourceShapedLike(0, dst);
    if !IsRealFloat(src.dtype) && !IsRealFloat(dst.dtype) then
        Recast(dst, src);
    elsif IsConvertible(src.dtype, dst.dtype) then
        RequireValidEncodings(src);
        ConvertLanes(dst, src, RequestedRounding(if IsInteger(dst.dtype) then RTZ else RNE));
    else
        throw NotModelled { reason = "a real conversion from " ++ TypeName(src.dtype) ++ " to E8M0" };
    end;
    Publish(dst, PadNull);
end;

// The two sources must cover the destination between them, so one of them has all of its valid region.
func CombineWhereBothValid(operator: Operator)
begin
    let dst = NewResult();
    let (a, b) = (SourceOfType(0, dst.dtype), SourceOfType(1, dst.dtype));
    let a_is_whole = a.lanes >= b.lanes;
    let (whole, part) = if a_is_whole then (a, b) else (b, a);
    RequireValidRegion(whole, dst.valid_rows, dst.valid_columns);
    RequireWithin(part, whole, 0, 0);

    let corner = InScratch(part, 0);
    Crop(corner, whole, 0, 0);
    Combine(operator, corner, if a_is_whole then corner else a, if a_is_whole then b else corner);
    CopyLanes(dst, whole);
    Paste(dst, corner, 0, 0);
    Publish(dst, PadNull);
end;
