// MSCATTER: memory[base + indices[r, c]] = src[r, c]. If any access would fault, it writes nothing.
//
//     B.IOR    [base]
//     B.IOT    source, indices

func Execute_MSCATTER()
begin
    Scatter(IndexedShape(), NoTile);
end;
