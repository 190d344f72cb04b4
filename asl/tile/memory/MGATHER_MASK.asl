// MGATHER_MASK: as MGATHER where a predicate holds. The other lanes touch no memory, and get the pad value.
//
//     B.IOR    [base]
//     B.IOT    indices, predicate, ->destination

func Execute_MGATHER_MASK()
begin
    let shape = IndexedShape();
    let indices = IndexSource(0, shape);
    RequireLayout(indices, ResultLayout());
    Gather(shape, indices, MaskSource(1, shape));
end;
