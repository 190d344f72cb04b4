// TQUANT: dst[r, c] = src[r, c] * scale + zero_point, from FP32 to S8 or U8, rounded once. A result out of range
// wraps, or clamps with sat. An infinity always clamps, and a NaN gives 0 (C18).
//
//     BSTART    FP32
//     B.IOT     src, ->dst
//     B.IOR     [scale, zero_point]: a positive FP32 number and an integer; without it, 1.0 and 0
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    S8 or U8, rmode (0 is to nearest even), sat

func Execute_TQUANT()
begin
    let shape = CheckedHeader(Only(FP32));
    RequireStatedResult(QuantizedTypes);
    let (scale, zero_point) = (ScaleOperand(), ZeroPointOperand(ResultType()));
    let src = CheckedSource(0, shape);

    let dst = NewTile(0, ResultType(), shape);
    QuantizeLanes(dst, src, scale, zero_point, RequestedRounding(RNE));
    Publish(dst, PadNull);
end;

func QuantizeLanes(dst: Tile, src: Tile, scale: bits(64), zero_point: bits(64), rounding: Rounding)
begin
    pragma loop dst.lanes;
    for lane = 0 to dst.lanes - 1 do
        Lane(dst, lane) = QuantizeAffine(dst.dtype, Lane(src, lane), scale, zero_point, rounding);
    end;
end;
