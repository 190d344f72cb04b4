// FENTRY saves a range of registers below the stack pointer. FEXIT, FRET.RA and FRET.STK restore one. The range may
// wrap from r23 to r2.
//
// A fault leaves the stack pointer moved and the earlier registers done. Running the instruction again finishes it.

// The official ASL moves r2, although sp is r1 (erratum E11).
let FrameSP: Selector = if Profile == PtoV0 then 2 else SP;

type FrameCommand of enumeration { Frame_Entry, Frame_Exit, Frame_ReturnByAddress, Frame_ReturnByStack };

type FrameProgress of record {
    unfinished: boolean,
    command: FrameCommand,
    pc: Word,
    first: Selector,
    count: integer,
    done: integer,
    top: Word,                    // the caller's stack pointer
    target: Word,                 // of a return
    values: array [[22]] of Word  // what FENTRY found in the registers
};

var Frame: FrameProgress;

pure func FrameRegister(first: Selector, n: integer) => Selector
begin
    return (2 + ((first - 2) + n) MOD 22) as Selector;
end;

pure func FrameRegisters(first: Selector, last: Selector) => integer{1..22}
begin
    return (last - first) MOD 22 + 1;
end;

func RequireFrameRoom(first: Selector, last: Selector, size: integer)
begin
    let count = FrameRegisters(first, last);
    if size < 8 * count then
        IllegalInstruction("a frame of " ++ size ++ " bytes cannot hold " ++ Counted(count, "register"));
    end;
end;

noreturn func Unfinished(what: string, pc: Word)
begin
    IllegalInstruction("the " ++ what ++ " at " ++ Hex(pc) ++ " faulted, and must finish first");
end;

func BeginFrame(command: FrameCommand, first: Selector, last: Selector, size: integer)
begin
    let count = FrameRegisters(first, last);
    if command == Frame_ReturnByAddress then
        RequireEven(ReturnTarget());
    end;
    Frame.unfinished = TRUE;
    Frame.command = command;
    Frame.pc = PC;
    Frame.first = first;
    Frame.count = count;
    Frame.done = 0;
    Frame.target = ReturnTarget();
    let sp = R(FrameSP);
    if command == Frame_Entry then
        for n = 0 to count - 1 do
            Frame.values[[n]] = R(FrameRegister(first, n));
        end;
        Frame.top = sp;
        R(FrameSP) = sp - size;
    else
        Frame.top = sp + size;
        R(FrameSP) = Frame.top;
    end;
end;

// FRET.STK returns to what it finds in the first slot. FRET.RA returns to the address from before the restore.
func RestoreSlot(n: integer, value: Word)
begin
    if n == 0 && Frame.command == Frame_ReturnByStack then
        RequireEven(value);
        Frame.target = value;
    end;
    let register = FrameRegister(Frame.first, n);
    R(register) = value;
    if register == RA then
        ReturnAddress = value;
    end;
end;

// Compilers end a block with a frame command, MCOPY or MSET, as with a BSTART (erratum E12). A block with nothing to
// commit stays open, as every block does in the official ASL.
func CommitsElsewhere() => boolean
begin
    return Profile == Hardware && Block.open && (Branches() || IsTileBlock()) && !CommitsHere();
end;

func RunFrame(command: FrameCommand, first: Selector, last: Selector, size: integer)
begin
    RequireFrameRoom(first, last, size);
    if CommitsElsewhere() then
        return;
    end;
    if !Frame.unfinished then
        BeginFrame(command, first, last, size);
    elsif Frame.pc != PC || Frame.command != command then
        Unfinished("frame command", Frame.pc);
    end;
    let (start, count) = (Frame.done, Frame.count);
    for n = start to count - 1 do
        let slot = Frame.top - 8 * (n + 1);
        if command == Frame_Entry then
            Store(slot, 8, Frame.values[[n]]);
        else
            RestoreSlot(n, Load(slot, 8));
        end;
        Frame.done = n + 1;
    end;
    Frame.unfinished = FALSE;
    if command IN {Frame_ReturnByAddress, Frame_ReturnByStack} then
        NextPC = Frame.target;
    end;
end;

func Execute_FENTRY(SrcBegin: Selector, SrcEnd: Selector, uimm: integer)
begin
    RunFrame(Frame_Entry, SrcBegin, SrcEnd, uimm);
end;

func Execute_FEXIT(DstBegin: Selector, DstEnd: Selector, uimm: integer)
begin
    RunFrame(Frame_Exit, DstBegin, DstEnd, uimm);
end;

func Execute_FRET_RA(DstBegin: Selector, DstEnd: Selector, uimm: integer)
begin
    RunFrame(Frame_ReturnByAddress, DstBegin, DstEnd, uimm);
end;

func Execute_FRET_STK(DstBegin: Selector, DstEnd: Selector, uimm: integer)
begin
    RunFrame(Frame_ReturnByStack, DstBegin, DstEnd, uimm);
end;
