// TDEQUANT: dst[r, c] = (src[r, c] - zero_point) * scale, from S8 or U8 to FP32, rounded once (C18).
//
//     BSTART    S8 or U8
//     B.IOT     src, ->dst
//     B.IOR     [scale, zero_point]: a positive FP32 number and an integer; without it, 1.0 and 0
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    FP32, rmode (0 is to nearest even)

func Result_TDEQUANT(src: Tile) => TileResult
begin
    return TileResult { dtype = FP32, shape = ShapeOf(src), dimensions = Dimensions_OfResult };
end;

func Execute_TDEQUANT()
begin
    let shape = CheckedHeader(QuantizedTypes);
    RequireStatedResult(Only(FP32));
    let (scale, zero_point) = (ScaleOperand(), ZeroPointOperand(Block.dtype));
    let src = SourceBytes(0);
    RequireSource(src, Block.dtype);
    RequireShape(src, shape);

    let dst = NewResultTile(Result_TDEQUANT(src));
    RequireNumbers(Source(0));
    DequantizeLanes(dst, src, scale, zero_point, RequestedRounding(RNE).mode);
    Publish(dst, PadNull);
end;

func DequantizeLanes(dst: Tile, src: Tile, scale: bits(64), zero_point: bits(64), mode: RoundingMode)
begin
    pragma loop dst.lanes;
    for lane = 0 to dst.lanes - 1 do
        Lane(dst, lane) = DequantizeAffine(src.dtype, Lane(src, lane), scale, zero_point, mode);
    end;
end;
