// Jumps, and the instructions that make addresses of code.

// J and JR act at once, and leave their block open.
func Execute_J(simm22: integer)
begin
    NextPC = PC + 2 * simm22;
end;

func JumpToRegister(base: Word, halfwords: integer)
begin
    let target = base + 2 * halfwords;
    RequireEven(target);
    NextPC = target;
end;

func Execute_JR(SrcL: Selector, simm12: integer)
begin
    JumpToRegister(R(SrcL), simm12);
end;

// The low 12 bits of the pc stay.
func WritePageAddress(dst: Selector, pages: integer)
begin
    R(dst) = PC + 4096 * pages;
end;

func Execute_ADDTPC(RegDst: Selector, imm20: integer)
begin
    WritePageAddress(RegDst, SInt(imm20[19:0]));
end;

func Execute_HL_ADDTPC(RegDst: Selector, imm32: integer)
begin
    WritePageAddress(RegDst, SInt(imm32[31:0]));
end;

func SetReturnAddress(halfwords: integer)
begin
    ReturnAddress = PC + 2 * halfwords;
    R(RA) = ReturnAddress;
end;

func Execute_SETRET(imm20: integer)
begin
    SetReturnAddress(imm20);
end;

func Execute_C_SETRET(uimm5: integer)
begin
    SetReturnAddress(uimm5);
end;

func Execute_HL_SETRET(imm32: integer)
begin
    SetReturnAddress(imm32);
end;

func AdmitTarget()
begin
    AdmitScalar();
    if !Block.open || !(Block.kind IN {StandardBlock, FloatBlock}) then
        BadControl("SETC.TGT needs a STD or FP block");
    end;
end;

// An odd target faults only when the block goes there.
func Execute_SETC_TGT(SrcL: Selector)
begin
    AdmitTarget();
    Block.target = R(SrcL);
end;

// A block may have any number of SETC.TGT, but only one C.SETC.TGT.
func AdmitCompressedTarget()
begin
    AdmitTarget();
    if Block.target_set then
        Repeated("a C.SETC.TGT");
    end;
end;

func Execute_C_SETC_TGT(SrcL: Selector)
begin
    AdmitCompressedTarget();
    Block.target = R(SrcL);
    Block.target_set = TRUE;
end;
