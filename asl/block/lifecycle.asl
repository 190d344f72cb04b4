// A block is a BSTART, a header of B.* commands, and a body of scalar instructions. It commits at a BSTOP or at the
// next BSTART. Only then does its tile operation run, and only then does it branch.

type BlockKind of enumeration {
    StandardBlock, FloatBlock, SystemBlock, ElementBlock, MemoryBlock, MatrixBlock, FrameBlock
};

type Transfer of enumeration { FallThrough, Direct, Conditional, Call, Return, Indirect, IndirectCall };

type BlockState of record {
    open: boolean,
    has_header: boolean,
    in_body: boolean,
    closing: boolean,  // ACRC has run, and must be the last instruction of the body
    kind: BlockKind,
    start: Word,
    after_start: Word,  // of a SYS block: the address after its BSTART
    transfer: Transfer,
    target: Word,
    taken: boolean,  // only a COND block heeds it
    condition_set: boolean,
    target_set: boolean,
    selector: integer,  // of a tile block: which operation of its kind
    dtype: DataType     // of a tile block
};

var Block: BlockState;

// Calls and SETRET set it, along with ra.
var ReturnAddress: Word;

// Where RET and FRET.RA go. The official ASL reads its copy, and so misses any other write to ra (erratum E23).
readonly func ReturnTarget() => Word
begin
    return if Profile == Hardware then GPR[[RA]] else ReturnAddress;
end;

pure func IsTileKind(kind: BlockKind) => boolean
begin
    return kind IN {ElementBlock, MemoryBlock, MatrixBlock};
end;

func IsTileBlock() => boolean
begin
    return IsTileKind(Block.kind);
end;

func RequireEven(target: Word)
begin
    if target[0] == '1' then
        FaultAt(Fault_InstructionPC, target, "the target " ++ Hex(target) ++ " is odd");
    end;
end;

func ForgetHeader()
begin
    if Block.has_header then
        Header = BlankHeader;
    end;
end;

func Branches() => boolean
begin
    return if Block.transfer == Conditional then Block.taken else Block.transfer != FallThrough;
end;

// Commits the open block, and sets NextPC to its target or to `continuation`.
func CommitBlock(continuation: Word)
begin
    let next = if Branches() then Block.target else continuation;
    RequireEven(next);
    if Header.control.reduces && !(Block.kind IN {ElementBlock, MemoryBlock}) then
        BadControl("B.CATR dr is only for vector and memory tile blocks");
    end;
    if IsTileBlock() then
        PerformTileOperation();
    end;

    let traps = Header.control.traps;
    ForgetHeader();
    Block = NoBlock;
    NextPC = next;
    if traps then
        PC = next;
        FaultAt(Fault_BundlePostCommit, next, "B.CATR asked for a trap after the block");
    end;
end;

let NoBlock = BlockState {
    open = FALSE, has_header = FALSE, in_body = FALSE, closing = FALSE, kind = StandardBlock, start = Zeros{64},
    after_start = Zeros{64}, transfer = FallThrough, target = Zeros{64}, taken = FALSE, condition_set = FALSE,
    target_set = FALSE, selector = 0, dtype = DTYPE_NONE
};

// Commits the open block ahead of the instruction at PC, which runs only if the commit lands on it (erratum E1).
func CommitsHere() => boolean
begin
    let after = NextPC;
    CommitBlock(PC);
    if NextPC != PC then
        return FALSE;
    end;
    NextPC = after;
    return TRUE;
end;

// Commits any open block, then opens this one unless the commit went elsewhere. Says whether it did.
func OpenBlock(kind: BlockKind, transfer: Transfer, target: Word) => boolean
begin
    RequireEven(target);
    if !Block.open then
        ForgetHeader();  // a trap handler may have abandoned one
    elsif !CommitsHere() then
        return FALSE;
    end;
    Block = BlockState {
        open = TRUE, has_header = FALSE, in_body = FALSE, closing = FALSE, kind = kind, start = PC,
        after_start = if kind == SystemBlock then NextPC else Zeros{64}, transfer = transfer, target = target,
        taken = transfer != Conditional && kind != SystemBlock, condition_set = FALSE, target_set = FALSE,
        selector = 0, dtype = DTYPE_NONE
    };
    return TRUE;
end;

func StopBlock()
begin
    if !Block.open then
        BadControl("no block is open");
    end;
    CommitBlock(NextPC);
end;

func Execute_BSTOP()
begin
    AdmitAnywhere();
    StopBlock();
end;

func Execute_C_BSTOP()
begin
    AdmitAnywhere();
    StopBlock();
end;

func Execute_L_BSTOP()
begin
    AdmitAnywhere();
    StopBlock();
end;
