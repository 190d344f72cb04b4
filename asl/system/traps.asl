// Entering a handler, and leaving it.

pure func TrapNumber(kind: FaultKind) => integer{0..63}
begin
    case kind of
        when Fault_ExecutionStateCheck => return 0;
        when Fault_IllegalInstruction => return 4;
        when Fault_TileLegality, Fault_TileAllocation, Fault_BundleControl, Fault_BundlePostCommit => return 5;
        when Fault_ServiceRequest => return 6;
        when Fault_InstructionPC => return 32;
        when Fault_InstructionPage => return 33;
        when Fault_DataAlignment => return 34;
        when Fault_DataPage => return 35;
        when Fault_SoftwareBreakpoint => return 50;
        when Fault_Assert => return 52;
    end;
end;

// The layout of TRAPNO. The first of `marks` says that the trap is an interrupt, the second that TRAPARG0 is valid.
pure func TrapStatus(marks: bits(2), cause: bits(24), number: integer{0..63}) => Word
begin
    return marks :: Zeros{14} :: cause :: Zeros{18} :: number[5:0];
end;

// Ring 0 handles its own faults, and ring 1 all others. Service 1 is ring 1's, and the others are ring 0's.
readonly func HandlerOf(kind: FaultKind, cause: bits(24)) => RingNumber
begin
    let to_ring_1 = if kind == Fault_ServiceRequest then UInt(cause) == 1 else Ring != 0;
    return if to_ring_1 then 1 else 0;
end;

// A ring with no vector starts at the fault's address.
func HandlerAddress(kind: FaultKind, address: Word, cause: bits(24)) => Word
begin
    let vector = Stored(HandlerOf(kind, cause), "EVBASE");
    return if IsZero(vector) then address else vector;
end;

// The interrupted block is still open when the handler starts, so the handler's first BSTART commits it. That commit
// must not branch, trap or run a tile operation: those are left for after the return (erratum E13).
func DisarmBlock()
begin
    Header = BlankHeader;
    Block.transfer = FallThrough;
    if IsTileBlock() then
        Block.has_header = TRUE;
        Header.sat_out = TRUE;  // as if no PE took part
    end;
end;

// The host calls this after a Fault, if handlers are to run. ACRE will retry the instruction at PC, or go on after an
// ACRC.
func TakeTrap(kind: FaultKind, address: Word, cause: bits(24))
begin
    let (ring, handler) = (HandlerOf(kind, cause), HandlerAddress(kind, address, cause));
    SaveContext(ring, if kind == Fault_ServiceRequest then PC + 4 else PC);
    Stored(ring, "TRAPNO") = TrapStatus('01', cause, TrapNumber(kind));
    Stored(ring, "TRAPARG0") = address;
    DisarmBlock();
    Ring = ring;
    PC = handler;
end;

// Asks a lower ring for service 0, 1 or 2.
func Execute_ACRC(RST_Type: integer{0..15})
begin
    AdmitSystem();
    if RST_Type > 2 || Ring <= (if RST_Type == 1 then 1 else 0) then
        IllegalInstruction("ring " ++ Ring ++ " may not request service " ++ RST_Type);
    end;
    Block.closing = TRUE;
    FaultWithCause(Fault_ServiceRequest, RST_Type, "ring " ++ Ring ++ " requests service " ++ RST_Type);
end;

// Commits the handler's block, and returns from the trap that this ring took last.
func Execute_ACRE()
begin
    AdmitSystem();
    if Ring > 1 || !HiddenContexts[[Ring]].valid then
        BadContext("ring " ++ Ring ++ " has no trap to return from");
    end;
    let ring = Ring;
    HiddenContexts[[ring]].returning = TRUE;
    RequireSoundContext(ring);
    CommitBlock(Block.after_start);
    RestoreContext(ring);
    ReconsiderInterrupts();
end;
