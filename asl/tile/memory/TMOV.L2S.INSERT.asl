// TMOV.L2S.INSERT: each PE of the mask copies its quarter of a local tile to a shared tile, without publishing it.

func Execute_TMOV_L2S_INSERT()
begin
    MoveToShared(FALSE);
end;
