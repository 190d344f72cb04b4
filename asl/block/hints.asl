// What a hint says changes no result, but a block has room for only one.

func TakeHint()
begin
    EnterHeaderCommand();
    if Header.hinted then
        Repeated("a B.HINT");
    end;
    Header.hinted = TRUE;
end;

func Execute_B_HINT()
begin
    TakeHint();
end;

// B.HINT TRACE starts a block, as a BSTART does.
func StartTracedBlock()
begin
    if OpenBlock(StandardBlock, FallThrough, NextPC) then
        TakeHint();
    end;
end;

func Execute_B_HINT_TRACE()
begin
    StartTracedBlock();
end;
