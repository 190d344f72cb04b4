// TEXTRACT: dst[r, c] = src[top + r, left + c]. The window must lie in the source's valid region.
//
//     B.IOT     src, ->dst
//     B.IOR     [top, left], in the low 16 bits of registers
//     B.DIM     LB0 valid columns, LB1 valid rows, LB2 physical columns of dst; each as the first source's if absent
//     B.DATR    the layout of the destination

func Execute_TEXTRACT()
begin
    let dst = NewMovedTile(MovableTypes);
    let src = MovedSource(0, dst);
    let (top, left) = (OffsetOperand(0), OffsetOperand(1));
    RequireWithin(dst, src, top, left);
    Crop(dst, src, top, left);
    Publish(dst, StatedPadding());
end;
