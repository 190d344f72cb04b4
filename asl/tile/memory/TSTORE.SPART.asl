// TSTORE.SPART: each PE of the mask writes its quarter of a shared tile to memory.
//
//     B.IOR    [base, row stride in bytes], read on each PE

func Execute_TSTORE_SPART()
begin
    StoreShared(SharedOperand(FALSE, 0, 0));
end;
