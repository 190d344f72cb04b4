// The checks that the arithmetic operations have in common.

// How the operations begin that insist on LB0 and on packed B.IOT commands. Gives the shape that the header states.
func CheckedHeader(types: TypeSet) => Shape
begin
    RequireOperands();
    RequirePackedBindings();
    RequireTypeIn(Block.dtype, types);
    return StatedShape();
end;

// Some operations refuse even a B.IOR that names only zero.
func RequireNoRegisters()
begin
    if Header.has_registers then
        BadTile("it takes no registers, so the header must have no B.IOR");
    end;
end;

// Most operations leave this to the allocation, which gives another fault.
func RequireColumnsFit(shape: Shape)
begin
    if shape.valid_columns > shape.columns then
        BadTile("LB0 is " ++ shape.valid_columns ++ ", which is more than LB2, " ++ shape.columns);
    end;
end;

// Source n, which must be row-major, of BSTART's type and of this shape, with no invalid encoding.
func CheckedSource(n: integer, shape: Shape) => Tile
begin
    let src = Source(n);
    RequireSource(src, Block.dtype);
    RequireShape(src, shape);
    RequireValidEncodings(src);
    return src;
end;

// A source that must match the destination in type and shape.
func RequireSourceLike(src: Tile, dst: Tile)
begin
    RequireSource(src, dst.dtype);
    RequireSameShape(dst, src);
end;

// The destination of an operation that keeps the type and shape of a source.
func NewTileLike(src: Tile) => Tile
begin
    let dst = NewTile(0, ResultType(), ShapeOf(src));
    RequireType(src, dst.dtype);
    RequireSameShape(dst, src);
    return dst;
end;

// The destination of an operation whose dimensions default to those of its first source.
func NewInheritingTile() => Tile
begin
    return NewTile(0, ResultType(), InheritedShape(Source(0)));
end;

// The low bits of the first register of B.IOR; zero without one.
func ScalarOperand(dtype: DataType) => bits(64)
begin
    return Wrap(dtype, RegisterOperand(0, Zeros{64}));
end;
