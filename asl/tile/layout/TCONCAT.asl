// TCONCAT: each row of dst is that row of the left source followed by that row of the right one.
//
//     B.IOT     left, right, ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows, LB2 physical columns of dst; each as the first source's if absent
//     B.DATR    the layout of the destination

func Result_TCONCAT(left: Tile, right: Tile) => TileResult
begin
    let shape = LeastShape(left.valid_rows, left.valid_columns + right.valid_columns);
    return TileResult { dtype = left.dtype, shape = shape, dimensions = Dimensions_OfResult };
end;

func Execute_TCONCAT()
begin
    let dst = NewMovedTile(MovableTypes);
    let (left, right) = (MovedSource(0, dst), MovedSource(1, dst));
    RequireValidRegion(right, left.valid_rows, right.valid_columns);
    RequireResultRegion(dst, Result_TCONCAT(left, right));
    Paste(dst, left, 0, 0);
    Paste(dst, right, 0, left.valid_columns);
    Publish(dst, PadNull);
end;
