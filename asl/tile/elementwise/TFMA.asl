// TFMA: dst[r, c] = a[r, c] * b[r, c] + addend[r, c]. Integers wrap. Floats round once, to nearest even.
//
//     B.IOT     a, b
//     B.IOT     addend, ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Execute_TFMA()
begin
    let shape = CheckedHeader(ArithmeticTypes);
    RequireNoRegisters();
    let dst = NewTile(0, ResultType(), shape);
    let (a, b, addend) = (FusedOperand(0, dst), FusedOperand(1, dst), FusedOperand(2, dst));
    MulAddLanes(dst, a, b, addend);
    Publish(dst, StatedPadding());
end;

func FusedOperand(n: integer{0..2}, dst: Tile) => Tile
begin
    let src = SourceBytes(n);
    RequireSourceLike(src, dst);
    RequireValidEncodings(src);
    return src;
end;

func MulAddLanes(dst: Tile, a: Tile, b: Tile, addend: Tile)
begin
    pragma loop dst.lanes;
    for lane = 0 to dst.lanes - 1 do
        Lane(dst, lane) = MulAdd(dst.dtype, Lane(a, lane), Lane(b, lane), Lane(addend, lane));
    end;
end;
