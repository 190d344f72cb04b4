// One step. The decoder finds the form at PC, and the catalog's bindings turn it into three calls:
//
//     Admit...(length);     may this kind of instruction run here?
//     <the form's own call>
//     Retire();
//
// Bytes that decode to nothing get AdmitAnywhere, and a form with a reserved field value gets its own admission.
// Either is followed by IllegalInstruction.

var PC: Word;
var NextPC: Word;

// Counts attempts, so an instruction that faults takes time too.
var Cycle: integer;

// For BSTART and BSTOP, the only commands that may follow a request to close the context.
func AdmitAnywhere(length: integer{2, 4, 6, 8})
begin
    Cycle = Cycle + 1;
    NextPC = PC + length;
end;

func AdmitCommand(length: integer{2, 4, 6, 8})
begin
    AdmitAnywhere(length);
    if Block.closing then
        BadControl("only BSTOP or BSTART may follow ACRC");
    end;
end;

// The first scalar instruction of a block ends its header (erratum E2).
func AdmitScalar(length: integer{2, 4, 6, 8})
begin
    AdmitCommand(length);
    Block.in_body = Block.open;
end;

func Retire()
begin
    PC = NextPC;
end;
