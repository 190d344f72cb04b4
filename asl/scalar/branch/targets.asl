// Jumps, and the instructions that make addresses of code.

// J and JR act at once, and leave their block open.
func Execute_J(halfwords: integer)
begin
    NextPC = PC + 2 * halfwords;
end;

func Execute_JR(base: Word, halfwords: integer)
begin
    let target = base + 2 * halfwords;
    RequireEven(target);
    NextPC = target;
end;

// The low 12 bits of the pc stay.
func Execute_ADDTPC(dst: Selector, pages: integer)
begin
    R(dst) = PC + 4096 * pages;
end;

func Execute_SETRET(halfwords: integer)
begin
    ReturnAddress = PC + 2 * halfwords;
    R(RA) = ReturnAddress;
end;

func AdmitTarget(length: integer{2, 4, 6, 8})
begin
    AdmitScalar(length);
    if !Block.open || !(Block.kind IN {StandardBlock, FloatBlock}) then
        BadControl("SETC.TGT needs a STD or FP block");
    end;
end;

// An odd target faults only when the block goes there.
func Execute_SETC_TGT(target: Word)
begin
    Block.target = target;
end;

// A block may have any number of SETC.TGT, but only one C.SETC.TGT.
func AdmitCompressedTarget(length: integer{2, 4, 6, 8})
begin
    AdmitTarget(length);
    if Block.target_set then
        Repeated("a C.SETC.TGT");
    end;
end;

func Execute_C_SETC_TGT(target: Word)
begin
    Block.target = target;
    Block.target_set = TRUE;
end;
