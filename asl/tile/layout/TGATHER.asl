// TGATHER: dst[r, c] = src[indices[r, c], c]. Every index must name a valid row of the source. Elements are whole
// bytes; indices are integers of 16 to 64 bits.
//
//     B.IOT     src, indices, ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows, LB2 physical columns of dst; each as the first source's if absent
//     B.DATR    the layout of the destination

func Result_TGATHER(src: Tile, indices: Tile) => TileResult
begin
    return TileResult { dtype = src.dtype, shape = ShapeOf(indices), dimensions = Dimensions_OfResult };
end;

func Execute_TGATHER()
begin
    let dst = NewMovedTile(NOT NibbleTypes);
    let src = Source(0);
    RequireIndexable(src);
    RequireType(src, dst.dtype);
    let indices = RowIndices(dst);
    if src.valid_columns < dst.valid_columns then
        BadTile(NameOf(src) ++ " has " ++ src.valid_columns ++ " valid columns; it needs " ++ dst.valid_columns);
    end;
    let bad_lane = GatherRows(dst, src, indices);
    if bad_lane >= 0 then
        BadRowIndex(indices, bad_lane, src, "that element of the source is not defined");
    end;
    Publish(dst, PadNull);
end;

// Gives the first lane whose index is at fault, or -1.
func GatherRows(dst: Tile, src: Tile, indices: Tile) => integer
begin
    pragma loop dst.lanes;
    for row = 0 to dst.valid_rows - 1 do
        for column = 0 to dst.valid_columns - 1 do
            let index = Element(indices, row, column);
            if !IsRowOf(src, indices.dtype, index) || !IsDefined(src, UInt(index[15:0]), column) then
                return row * dst.valid_columns + column;
            end;
            Element(dst, row, column) = Element(src, UInt(index[15:0]), column);
        end;
    end;
    return -1;
end;
