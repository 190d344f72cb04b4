// System instructions need no SYS block.

func AdmitSystem()
begin
    AdmitScalar();
end;

// A block has no registers of its own to read.
func Execute_LSRGET(RegDst: Selector, LSR_ID: integer)
begin
    GetSystemRegister(RegDst, LSR_ID);
end;

// A handler cannot read the tag.
func Breakpoint(tag: integer)
begin
    FaultWithCause(Fault_SoftwareBreakpoint, 0, "breakpoint " ++ tag);
end;

// Any instruction may follow ACRC.
func AdmitCommand()
begin
    pass;
end;

// A trap saves these too, for rings 0 and 1.
var SavedCommitArguments: array [[2]] of Word;
var SavedHeaderRests: array [[2]] of HeaderRest;

func TakeTrap(kind: FaultKind, address: Word, cause: bits(24))
begin
    let (ring, handler) = (HandlerOf(kind, cause), HandlerAddress(kind, address, cause));
    SaveContext(ring, if kind == Fault_ServiceRequest then PC + 4 else PC);
    SavedCommitArguments[[ring]] = CommitArgument;
    SavedHeaderRests[[ring]] = MoreHeader;
    Stored(ring, "EBARG_BPC_CUR") = BodyPC;
    Stored(ring, "TRAPNO") = TrapStatus('01', cause, TrapNumber(kind));
    Stored(ring, "TRAPARG0") = address;

    // The handler's first BSTART must not branch or run a tile operation (erratum E13).
    ForgetHeader();
    EnterHeaderCommand();
    Header.sat_out = TRUE;
    Block.transfer = FallThrough;
    Ring = ring;
    PC = handler;
end;

// The handler's block is dropped, not committed. A fault of ACRE replaces the context that it was to restore.
func Execute_ACRE(RRA_Type: integer)
begin
    if RRA_Type > 1 then
        IllegalInstruction("there is no return of type " ++ RRA_Type);
    elsif Ring > 1 || !HiddenContexts[[Ring]].valid then
        BadContext("ring " ++ Ring ++ " has no trap to return from");
    end;
    let ring = Ring;
    if UInt(Stored(ring, "EBARG0")[10:7]) IN {3, 4} then
        throw NotModelled { reason = "a return to an MPAR or MSEQ block" };
    end;
    RequireSoundContext(ring);
    RestoreContext(ring);
    BodyPC = Block.start;
    Block.start = HiddenContexts[[ring]].block.start;
    CommitArgument = SavedCommitArguments[[ring]];
    MoreHeader = SavedHeaderRests[[ring]];
    ReconsiderInterrupts();
end;
