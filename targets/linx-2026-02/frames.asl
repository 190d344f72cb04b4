// A frame too small for its range holds the first registers only. FRET.STK takes any range, and returns to what ra
// holds after it.
func RunFrame(command: FrameCommand, first: Selector, last: Selector, size: integer)
begin
    if CommitsElsewhere() then
        return;
    end;
    let count = Min(FrameRegisters(first, last), size DIVRM 8);
    let (sp, ra) = (R(SP), GPR[[RA]]);
    let top = if command == Frame_Entry then sp else sp + size;
    if count > 0 then
        CheckAccess(top - 8, 8);
        CheckAccess(top - 8 * count, 8);
        R(SP) = if command == Frame_Entry then sp - size else top;
    end;
    for n = 0 to count - 1 do
        let (register, slot) = (FrameRegister(first, n), top - 8 * (n + 1));
        if command == Frame_Entry then
            Store(slot, 8, R(register));
        else
            R(register) = Load(slot, 8);
        end;
    end;
    if command IN {Frame_ReturnByAddress, Frame_ReturnByStack} then
        NextPC = if command == Frame_ReturnByAddress then ra else GPR[[RA]];
        RequireEven(NextPC);
        Block.closing = TRUE;
    end;
end;
