// The assembler pads code with BSTOP, which does nothing when no block is open.
func StopBlock()
begin
    if Block.open then
        CommitBlock(NextPC);
    end;
end;
