// One step. The decoder finds the form at PC, and three calls follow:
//
//     BeginStep(length);
//     Execute_<FORM>(fields);     each parameter is named after a field of the encoding
//     Retire();
//
// A form must first be admitted: may this kind of instruction run here? Most need AdmitScalar or AdmitCommand, which
// is called for them. Any other names its own admission in its first statement.
//
// A form with a reserved field value is admitted, and is then an IllegalInstruction. So are bytes that are no form.

var PC: Word;
var NextPC: Word;

// Counts attempts, so an instruction that faults takes time too.
var Cycle: integer;

func BeginStep(length: integer{2, 4, 6, 8})
begin
    Cycle = Cycle + 1;
    NextPC = PC + length;
end;

// For BSTART and BSTOP, the only commands that may follow a request to close the context.
func AdmitAnywhere()
begin
    pass;
end;

func AdmitCommand()
begin
    if Block.closing then
        BadControl("only BSTOP or BSTART may follow ACRC");
    end;
end;

// The first scalar instruction of a block ends its header (erratum E2).
func AdmitScalar()
begin
    AdmitCommand();
    Block.in_body = Block.open;
end;

func Retire()
begin
    PC = NextPC;
end;
