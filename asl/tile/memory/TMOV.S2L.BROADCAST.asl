// TMOV.S2L.BROADCAST: copies a whole, published shared tile to a new local tile on all four PEs.

func Execute_TMOV_S2L_BROADCAST()
begin
    let name = SharedOperand(FALSE, 0, 1);
    if Header.shared_mask != AllPEs then
        BadTile("the mask is " ++ MaskText(Header.shared_mask) ++ "; it must be 1111");
    elsif !Published[[name]] || SharedTiles[[name]].owners != AllPEs then
        BadTile("S" ++ name ++ " has not been published by all four PEs");
    end;
    MoveFromShared(name);
end;
