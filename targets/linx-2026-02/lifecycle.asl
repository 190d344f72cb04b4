// A block's queues are its own, and a target that comes from a register must be the start of a block.

// Block.closing says that such a transfer has just been made. A frame command, MCOPY or MSET is a start too.
func AdmitCommand()
begin
    pass;
end;

func RequireNoLanding()
begin
    if Block.closing then
        BadControl("a return or an indirect branch must land on the start of a block");
    end;
end;

func AdmitScalar()
begin
    RequireNoLanding();
    Block.in_body = Block.open;
end;

func CommitBlock(continuation: Word)
begin
    let next = if Branches() then Block.target else continuation;
    RequireEven(next);
    let is_indirect = Block.transfer IN {Return, Indirect, IndirectCall};
    Block = NoBlock;
    Block.closing = is_indirect;
    QueueT.depth = 0;
    QueueU.depth = 0;
    NextPC = next;
end;

func CommitsElsewhere() => boolean
begin
    if Block.open && !CommitsHere() then
        return TRUE;
    end;
    Block.closing = FALSE;
    return FALSE;
end;

// With no block open a BSTOP does nothing, so C.BSTOP, which is two zero bytes, serves as padding.
func StopBlock()
begin
    RequireNoLanding();
    if Block.open then
        CommitBlock(NextPC);
    end;
end;

// An entry that this block has not written reads as zero.
func QueuedResult(selector: Selector) => Word
begin
    let age = selector MOD 4;
    if selector < NewestU then
        return if age < QueueT.depth then QueueT.values[[age]] else Zeros{64};
    end;
    return if age < QueueU.depth then QueueU.values[[age]] else Zeros{64};
end;

func UncheckedNewestT() => Word
begin
    return R(NewestT);
end;

// In a scalar block, hints and ordering attributes change nothing.
func RequireOpenBlock()
begin
    if !Block.open then
        BadControl("a header command needs an open block");
    end;
end;

func Execute_B_HINT()
begin
    RequireOpenBlock();
end;

func Execute_B_HINT_TRACE()
begin
    RequireOpenBlock();
end;

func Execute_B_ATTR(trap: integer{0..1})
begin
    RequireOpenBlock();
    if trap == 1 then
        throw NotModelled { reason = "the trap attribute of B.ATTR on this target" };
    end;
end;
