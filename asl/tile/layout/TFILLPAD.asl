// TFILLPAD: copies the source to the top left of a tile that is at least as large, and fills the rest with a scalar.
// Elements are of one, two or four bytes.
//
//     B.IOT     src, ->dst
//     B.IOR     [scalar], in the low bits of a register
//     B.DIM     LB0 valid columns, LB1 valid rows, LB2 physical columns of dst; each as the first source's if absent
//     B.DATR    the layout of the destination

func Execute_TFILLPAD()
begin
    let dst = NewMovedTile(NarrowByteTypes);
    let src = MovedSource(0, dst);
    if dst.rows < src.rows || dst.columns < src.columns then
        BadTile("the destination is " ++ Description(dst) ++ ", which is smaller than " ++ NameOf(src) ++ ", " ++
                Description(src));
    end;
    RequireWithin(src, dst, 0, 0);
    let scalar = ScalarOperand(dst.dtype);
    FillLanes(dst, scalar);
    Paste(dst, src, 0, 0);
    var annotation = AnnotationOf(dst);
    annotation.is_filled = TRUE;
    annotation.fill = scalar;
    Annotate(dst, annotation);
    Publish(dst, PadNull);
end;
