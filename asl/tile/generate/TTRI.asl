// TTRI: a triangle of ones in a tile of zeros. dst[r, c] = 1 where c <= r + diagonal or, if upper, where c >= r +
// diagonal. The type is FP32, FP16 or an integer of 16 or 32 bits.
//
//     B.IOT     ->dst
//     B.IOR     [diagonal, upper]; the diagonal is -65535 to 65535
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)

func Execute_TTRI()
begin
    let types = IndexPatternTypes OR Only(FP32) OR Only(FP16);
    let shape = CheckedHeader(types);
    let (diagonal, upper) = (DiagonalOperand(), FlagOperand(1, "upper"));
    let dst = NewPatternTile(shape, types);
    DrawTriangle(dst, diagonal, upper, One(dst.dtype));
    Publish(dst, PadNull);
end;

func DiagonalOperand() => integer{-65535..65535}
begin
    let diagonal = SInt(RegisterOperand(0, Zeros{64}));
    if Abs(diagonal) > 65535 then
        BadTile("the diagonal is " ++ diagonal ++ "; it must be -65535 to 65535");
    end;
    return diagonal as integer{-65535..65535};
end;

func DrawTriangle(dst: Tile, diagonal: integer{-65535..65535}, upper: boolean, one: bits(64))
begin
    pragma loop dst.lanes;
    for row = 0 to dst.valid_rows - 1 do
        for column = 0 to dst.valid_columns - 1 do
            let inside = if upper then column >= row + diagonal else column <= row + diagonal;
            Element(dst, row, column) = if inside then one else Zeros{64};
        end;
    end;
end;
