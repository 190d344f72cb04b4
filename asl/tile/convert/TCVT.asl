// TCVT: dst[r, c] = src[r, c] in another type, and perhaps another layout. Any type converts to any other, but only
// FP32, FP16 and BF16 to E8M0. Rounding mode 0 is toward zero from a float to an integer, and otherwise to nearest
// even (C13).
//
//     BSTART    the source's type
//     B.IOT     src, ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    the layouts of both tiles, the destination's type, pad, rmode, sat, canonicalize
//
// Both tiles have the same physical rows and columns, so their sizes are in the ratio of their elements' widths.
// canonicalize changes no value: it says that the source is in the matrix unit, as the tiles of TIMG2COL are.

func Execute_TCVT()
begin
    let shape = CheckedHeader(NOT Only(DTYPE_NONE));
    RequireNoRegisters();
    let src = SourceBytes(0);
    RequireType(src, Block.dtype);
    RequireLayout(src, SourceLayout());
    RequireValidEncodings(src);
    RequireCanonicalizeIfNeeded();
    if !IsConvertible(src.dtype, ResultType()) then
        BadTile("only FP32, FP16 and BF16 convert to E8M0, not " ++ TypeName(src.dtype));
    end;

    let dst = NewTile(0, ResultType(), shape);
    RequireShape(src, shape);
    if dst.rows != src.rows then
        BadTile(NameOf(src) ++ " has " ++ src.rows ++ " physical rows, but the destination's size gives " ++ dst.rows);
    end;
    ConvertLanes(dst, src, RequestedRounding(if IsFloat(src.dtype) && IsInteger(dst.dtype) then RTZ else RNE));
    Publish(dst, StatedPadding());
end;

func RequireCanonicalizeIfNeeded()
begin
    if AnnotationOf(Source(0)).in_matrix_unit != Header.data.canonicalize then
        BadTile("canonicalize must be set for a source in the matrix unit, and only then; " ++ NameOf(Source(0)) ++
                (if Header.data.canonicalize then " is not there" else " is there"));
    elsif Header.data.canonicalize && Header.data.layout != 0 then
        BadTile("with canonicalize the layout field of B.DATR must be 0, not " ++ Header.data.layout);
    end;
end;

func ConvertLanes(dst: Tile, src: Tile, rounding: Rounding)
begin
    pragma loop dst.lanes;
    for lane = 0 to dst.lanes - 1 do
        Lane(dst, lane) = ConvertElement(src.dtype, dst.dtype, Lane(src, lane), rounding);
    end;
end;
