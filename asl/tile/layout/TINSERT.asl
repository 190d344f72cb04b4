// TINSERT: dst is a copy of the old tile, except that dst[top + r, left + c] = patch[r, c]. The patch must lie in the
// old tile's valid region.
//
//     B.IOT     old, patch, ->dst
//     B.IOR     [top, left], in the low 16 bits of registers
//     B.DIM     LB0 valid columns, LB1 valid rows, LB2 physical columns of dst; each as the first source's if absent
//     B.DATR    the layout of the destination, which must be the old tile's

func Execute_TINSERT()
begin
    let dst = NewMovedTile(MovableTypes);
    let (old, patch) = (MovedSource(0, dst), MovedSource(1, dst));
    let (top, left) = (OffsetOperand(0), OffsetOperand(1));
    RequireSameShape(dst, old);
    RequireWithin(patch, old, top, left);
    CopyLanes(dst, old);
    Paste(dst, patch, top, left);
    Publish(dst, old.padding);
end;
