// What a hint says changes no result, but a block has room for only one.

func Execute_HINT()
begin
    EnterHeaderCommand();
    if Header.hinted then
        Repeated("a B.HINT");
    end;
    Header.hinted = TRUE;
end;

// B.HINT TRACE starts a block, as a BSTART does.
func Execute_HINT_TRACE()
begin
    if OpenBlock(StandardBlock, FallThrough, NextPC) then
        Execute_HINT();
    end;
end;
