// A block learns at its BSTART whether and where it will branch. SETC and SETC.TGT therefore come before that BSTART,
// and may stand in any block or in none. All they do is set the commit argument.

var CommitArgument: Word;

// BPC, which shows only in what a trap saves. A BSTART sets it to the block's target.
var BodyPC: Word;

let NoBlock = MakeNoBlock();

func MakeNoBlock() => BlockState
begin
    var block: BlockState;
    block.taken = TRUE;
    block.dtype = DTYPE_NONE;
    return block;
end;

func IsTileBlock() => boolean
begin
    return Block.open && IsTileKind(Block.kind);
end;

// `offset` counts halfwords from the BSTART. A call returns to the instruction after it.
func StartBlock(kind: BlockKind, transfer: Transfer, offset: integer)
begin
    var target: Word;
    case transfer of
        when Direct, Conditional, Call => target = PC + 2 * offset;
        when FallThrough => target = NextPC;
        when Return => target = ReturnTarget();
        when Indirect, IndirectCall => target = CommitArgument;
    end;
    if OpenBlock(kind, transfer, target) && transfer IN {Call, IndirectCall} then
        ReturnAddress = NextPC;
        R(RA) = ReturnAddress;
    end;
end;

// The official ASL takes this count of bytes for a count of halfwords (erratum T2).
func LongOffset(simm: integer) => integer
begin
    return if Profile == PtoV0 then simm else simm DIVRM 2;
end;

func OpenBlock(kind: BlockKind, transfer: Transfer, target: Word) => boolean
begin
    RequireEven(target);
    if Block.open && !CommitsHere() then
        return FALSE;
    end;
    ForgetHeader();
    Block = NoBlock;
    Block.open = TRUE;
    Block.kind = kind;
    Block.start = PC;
    Block.transfer = transfer;
    Block.target = target;
    Block.taken = transfer != Conditional || !IsZero(CommitArgument);
    Block.condition_set = transfer == Conditional;
    BodyPC = target;
    return TRUE;
end;

// The block's state and its header stay until the next BSTART. B.CATR asks for nothing that a commit must do.
func CommitBlock(continuation: Word)
begin
    if IsTileBlock() && !HasNoWork() then
        let written = Written;
        PerformTileOperation();
        ConsumeSources(written);
    end;
    Block.open = FALSE;
    Block.in_body = FALSE;
    NextPC = if Branches() then Block.target else continuation;
end;

// `written` is what the hands had been given before the block. A consumed tile keeps its place in its hand.
func ConsumeSources(written: array [[4]] of integer)
begin
    for n = 0 to Header.sources - 1 do
        let name = Operands.sources[[n]];
        let hand = (name DIVRM 16) as Hand;
        let slot = SlotOf(hand, written[[hand]] - name MOD 16);
        Slots[[slot]].allocated = FALSE;
    end;
    MoreHeader.shared_consumed = Header.shared;
end;
