// TMOV.S2L.EXTRACT: each PE of the mask copies its quarter of a shared tile to a new local tile.

func Execute_TMOV_S2L_EXTRACT()
begin
    MoveFromShared(SharedOperand(FALSE, 0, 1));
end;
