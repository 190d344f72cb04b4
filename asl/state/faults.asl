// A fault is an exception. Instructions make all their checks before any effect, so throwing one leaves nothing
// half done.

type FaultKind of enumeration {
    Fault_ExecutionStateCheck,
    Fault_IllegalInstruction,
    Fault_InstructionPC,
    Fault_InstructionPage,
    Fault_DataAlignment,
    Fault_DataPage,
    Fault_SoftwareBreakpoint,
    Fault_Assert,
    Fault_TileLegality,
    Fault_TileAllocation,
    Fault_BundleControl,
    Fault_BundlePostCommit,
    Fault_ServiceRequest
};

type Fault of exception {
    kind: FaultKind,
    address: Word,
    cause: bits(24),    // what a handler reads beside the trap number
    operation: string,  // the tile operation at fault, or "" when it is the instruction at PC itself
    rule: string        // the rule that was broken, and the values that broke it
};

// Not a fault: the program is legal, but it is beyond this model.
type NotModelled of exception { reason: string };

// Not a fault of the program: the ASL of this tile operation has published too few or too many tiles.
type Unpublished of exception { operation: string, published: integer, destinations: integer };

// The name of the tile operation that is running, or "". The host clears it after a fault.
var RunningOperation: string;

noreturn func FaultAt(kind: FaultKind, address: Word, rule: string)
begin
    throw Fault { kind = kind, address = address, cause = Zeros{24}, operation = RunningOperation, rule = rule };
end;

noreturn func FaultWithCause(kind: FaultKind, cause: integer, rule: string)
begin
    throw Fault { kind = kind, address = PC, cause = cause[23:0], operation = RunningOperation, rule = rule };
end;

noreturn func IllegalInstruction(rule: string)
begin
    FaultAt(Fault_IllegalInstruction, PC, rule);
end;

// What ESAVE, ERCOV and XB do.
func RefuseCommand()
begin
    IllegalInstruction("this release encodes the command, but does not let it run");
end;

func Execute_ERCOV()
begin
    RefuseCommand();
end;

func Execute_ESAVE()
begin
    RefuseCommand();
end;

func Execute_XB()
begin
    RefuseCommand();
end;

// A command in the wrong place, or a header with the wrong commands.
noreturn func BadControl(rule: string)
begin
    FaultAt(Fault_BundleControl, PC, rule);
end;

// Operands that the tile operation does not accept.
noreturn func BadTile(rule: string)
begin
    FaultAt(Fault_TileLegality, PC, rule);
end;

// A destination that cannot be given storage.
noreturn func BadAllocation(rule: string)
begin
    FaultAt(Fault_TileAllocation, PC, rule);
end;
