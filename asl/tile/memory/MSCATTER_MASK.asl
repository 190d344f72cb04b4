// MSCATTER_MASK: as MSCATTER where a predicate holds. The other lanes touch no memory.
//
//     B.IOR    [base]
//     B.IOT    source, indices
//     B.IOT    predicate

func Execute_MSCATTER_MASK()
begin
    let shape = IndexedShape();
    Scatter(shape, MaskSource(2, shape));
end;
