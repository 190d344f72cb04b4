// The forms of BSTART.

// An indirect block goes where the block before it pointed.
func InheritedTarget() => Word
begin
    if !Block.open || !(Block.kind IN {StandardBlock, FloatBlock}) then
        BadControl("an indirect block must follow an open STD or FP block, which holds its target");
    end;
    return Block.target;
end;

// For DIRECT and COND, `offset` counts halfwords from the BSTART.
func StartBlock(kind: BlockKind, transfer: Transfer, offset: integer)
begin
    var target: Word;
    case transfer of
        when Direct, Conditional => target = PC + 2 * offset;
        when FallThrough => target = if kind == SystemBlock then Zeros{64} else NextPC;
        when Return => target = ReturnTarget();
        when Indirect => target = InheritedTarget();
    end;
    - = OpenBlock(kind, transfer, target);
end;

func Execute_BSTART_COND(simm25: integer)
begin
    AdmitAnywhere();
    StartBlock(StandardBlock, Conditional, simm25);
end;

func Execute_C_BSTART_COND(simm12: integer)
begin
    AdmitAnywhere();
    StartBlock(StandardBlock, Conditional, simm12);
end;

func Execute_BSTART_DIRECT(simm25: integer)
begin
    AdmitAnywhere();
    StartBlock(StandardBlock, Direct, simm25);
end;

func Execute_C_BSTART_DIRECT(simm12: integer)
begin
    AdmitAnywhere();
    StartBlock(StandardBlock, Direct, simm12);
end;

func Execute_C_BSTART_FP(BrType: integer{0..7})
begin
    AdmitAnywhere();
    StartBlock(FloatBlock, CompressedTransfer(BrType), 0);
end;

func Execute_BSTART_FP_COND(simm17: integer)
begin
    AdmitAnywhere();
    StartBlock(FloatBlock, Conditional, simm17);
end;

func Execute_BSTART_FP_DIRECT(simm17: integer)
begin
    AdmitAnywhere();
    StartBlock(FloatBlock, Direct, simm17);
end;

func Execute_BSTART_FP_FALL()
begin
    AdmitAnywhere();
    StartBlock(FloatBlock, FallThrough, 0);
end;

func Execute_BSTART_FP_IND()
begin
    AdmitAnywhere();
    StartBlock(FloatBlock, Indirect, 0);
end;

func Execute_BSTART_FP_RET()
begin
    AdmitAnywhere();
    StartBlock(FloatBlock, Return, 0);
end;

func Execute_C_BSTART_STD(BrType: integer{0..7})
begin
    AdmitAnywhere();
    StartBlock(StandardBlock, CompressedTransfer(BrType), 0);
end;

func Execute_BSTART_STD_COND(simm17: integer)
begin
    AdmitAnywhere();
    StartBlock(StandardBlock, Conditional, simm17);
end;

func Execute_BSTART_STD_DIRECT(simm17: integer)
begin
    AdmitAnywhere();
    StartBlock(StandardBlock, Direct, simm17);
end;

func Execute_BSTART_STD_FALL()
begin
    AdmitAnywhere();
    StartBlock(StandardBlock, FallThrough, 0);
end;

func Execute_BSTART_STD_IND()
begin
    AdmitAnywhere();
    StartBlock(StandardBlock, Indirect, 0);
end;

func Execute_BSTART_STD_RET()
begin
    AdmitAnywhere();
    StartBlock(StandardBlock, Return, 0);
end;

func Execute_BSTART_SYS()
begin
    AdmitAnywhere();
    StartBlock(SystemBlock, FallThrough, 0);
end;

func Execute_C_BSTART_SYS()
begin
    AdmitAnywhere();
    StartBlock(SystemBlock, FallThrough, 0);
end;

// The compressed forms carry the transfer in a field.
pure func CompressedTransfer(field: integer) => Transfer
begin
    case field of
        when 1 => return FallThrough;
        when 5 => return Indirect;
        when 7 => return Return;
    end;
end;

// `return_offset` counts halfwords from the last halfword of the BSTART.
func StartCall(transfer: Transfer, offset: integer, return_offset: integer)
begin
    let target = if transfer == Call then PC + 2 * offset else InheritedTarget();
    if OpenBlock(StandardBlock, transfer, target) then
        ReturnAddress = NextPC + (2 * return_offset - 2);
        R(RA) = ReturnAddress;
    end;
end;

func Execute_BSTART_CALL(simm12: integer, uimm5: integer)
begin
    AdmitAnywhere();
    StartCall(Call, simm12, uimm5);
end;

func Execute_BSTART_ICALL(uimm5: integer)
begin
    AdmitAnywhere();
    StartCall(IndirectCall, 0, uimm5);
end;

func StartTileBlock(kind: BlockKind, selector: integer, dtype: DataType)
begin
    if OpenBlock(kind, FallThrough, NextPC) then
        Block.selector = selector;
        Block.dtype = dtype;
    end;
end;
