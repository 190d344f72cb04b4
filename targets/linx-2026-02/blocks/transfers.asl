// Where a block goes, for the Linx compilers. A block that is given no target by its BSTART takes one from a SETC.TGT
// in its own body. A call does not write ra: the SETRET after it does.

func StartBlock(kind: BlockKind, transfer: Transfer, offset: integer)
begin
    if OpenBlock(kind, transfer, PC + 2 * offset) then
        Block.target_set = transfer IN {Direct, Conditional, Call};
    end;
end;

// These forms have no room for an offset, whatever their transfer.
func StartWithoutTarget(kind: BlockKind, field: integer{0..7})
begin
    var transfer: Transfer;
    case field of
        when 1 => transfer = FallThrough;
        when 2 => transfer = Direct;
        when 3 => transfer = Conditional;
        when 4 => transfer = Call;
        when 5 => transfer = Indirect;
        when 6 => transfer = IndirectCall;
        when 7 => transfer = Return;
    end;
    - = OpenBlock(kind, transfer, PC);
end;

func Execute_C_BSTART_STD(BrType: integer{0..7})
begin
    AdmitAnywhere();
    StartWithoutTarget(StandardBlock, BrType);
end;

func Execute_C_BSTART_FP(BrType: integer{0..7})
begin
    AdmitAnywhere();
    StartWithoutTarget(FloatBlock, BrType);
end;

// Either form may be repeated, and the last one counts.
func Execute_SETC_TGT(SrcL: Selector)
begin
    AdmitInBlock();
    Block.target = R(SrcL);
    Block.target_set = TRUE;
end;

func Execute_C_SETC_TGT(SrcL: Selector)
begin
    AdmitInBlock();
    Execute_SETC_TGT(SrcL);
end;

func Branches() => boolean
begin
    let branches = if Block.transfer == Conditional then Block.taken else Block.transfer != FallThrough;
    if branches && !Block.target_set then
        BadControl("the block at " ++ Hex(Block.start) ++ " branches, but no SETC.TGT in it gave a target");
    end;
    return branches;
end;

// Any block may set the condition, any number of times. Only a COND block heeds it.
func AdmitCondition()
begin
    AdmitInBlock();
end;

// System instructions need no SYS block.
func AdmitSystem()
begin
    AdmitScalar();
end;
