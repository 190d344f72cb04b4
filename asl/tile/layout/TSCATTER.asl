// TSCATTER: dst[indices[r, c], c] = src[r, c], in a tile of zeros. Every index must name a valid row of the
// destination, and no two in a column the same one. Elements are whole bytes; indices are integers of 16 to 64 bits.
//
//     B.IOT     src, indices, ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows, LB2 physical columns of dst; each as the first source's if absent
//     B.DATR    the layout of the destination

func Execute_TSCATTER()
begin
    let dst = NewMovedTile(NOT NibbleTypes);
    let src = MovedSource(0, dst);
    let indices = RowIndices(src);
    RequireValidRegion(dst, dst.valid_rows, src.valid_columns);
    FillLanes(dst, Zeros{64});
    let bad_lane = ScatterRows(dst, Splat(dst, Zeros{64}), src, indices);
    if bad_lane >= 0 then
        BadRowIndex(indices, bad_lane, dst, "so is an earlier index in that column");
    end;
    Publish(dst, PadZero);
end;

// Gives the first lane whose index is at fault, or -1. `taken` marks the elements that have been written.
func ScatterRows(dst: Tile, taken: Tile, src: Tile, indices: Tile) => integer
begin
    pragma loop src.lanes;
    for row = 0 to src.valid_rows - 1 do
        for column = 0 to src.valid_columns - 1 do
            let index = Element(indices, row, column);
            let target = UInt(index[15:0]);
            if !IsRowOf(dst, indices.dtype, index) || !IsZero(Element(taken, target, column)) then
                return row * src.valid_columns + column;
            end;
            Element(taken, target, column) = Ones{64};
            Element(dst, target, column) = Element(src, row, column);
        end;
    end;
    return -1;
end;
