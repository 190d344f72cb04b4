// MGATHER: dst[r, c] = memory[base + indices[r, c]].
//
//     B.IOR    [base]
//     B.IOT    indices, ->destination

func Execute_MGATHER()
begin
    let shape = IndexedShape();
    Gather(shape, IndexSource(0, shape), NoTile);
end;
