// TTRANS: dst[r, c] = src[c, r].
//
//     B.IOT     src, ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows, LB2 physical columns of dst; each as the first source's if absent
//     B.DATR    the layout of the destination

func Result_TTRANS(src: Tile) => TileResult
begin
    let shape = LeastShape(src.valid_columns, src.valid_rows);
    return TileResult { dtype = src.dtype, shape = shape, dimensions = Dimensions_OfResult };
end;

func Execute_TTRANS()
begin
    let dst = NewMovedTile(MovableTypes);
    let src = MovedSource(0, dst);
    RequireResultRegion(dst, Result_TTRANS(src));
    TransposeLanes(dst, src);
    Publish(dst, PadNull);
end;

func TransposeLanes(dst: Tile, src: Tile)
begin
    pragma loop dst.lanes;
    for row = 0 to dst.valid_rows - 1 do
        for column = 0 to dst.valid_columns - 1 do
            Element(dst, row, column) = Element(src, column, row);
        end;
    end;
end;
