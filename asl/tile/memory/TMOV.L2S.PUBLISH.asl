// TMOV.L2S.PUBLISH: each PE of the mask copies its quarter of a local tile to a shared tile, and publishes that.

func Execute_TMOV_L2S_PUBLISH()
begin
    MoveToShared(TRUE);
end;
