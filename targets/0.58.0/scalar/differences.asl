// Scalar forms with another meaning.

// Both queues start full of zeros, so reading one never faults.
var QueueT: ResultQueue = FullQueue();
var QueueU: ResultQueue = FullQueue();

func FullQueue() => ResultQueue
begin
    var queue: ResultQueue;
    queue.depth = 4;
    return queue;
end;

// ADDTPC counts halfwords.
func WritePageAddress(dst: Selector, halfwords: integer)
begin
    R(dst) = PC + 2 * halfwords;
end;

func Execute_HL_LUI(RegDst: Selector, imm: integer)
begin
    R(RegDst) = SignExtend{64}(imm[31:0]);
end;

// HL.MADDW gives all 128 bits of its sum, as HL.MADD does.
func WriteFullProductSum(width: Width, low_dst: Selector, high_dst: Selector, left: Word, right: Word, addend: Word)
begin
    let product = ValueOf(left, width, Signed) * ValueOf(right, width, Signed);
    WriteHalves(64, low_dst, high_dst, product + ValueOf(addend, width, Signed));
end;

// HL.REM is HL.DIV by another name.
func WriteRemainderAndQuotient(width: Width, sign: Signedness, first: Selector, second: Selector, left: Word,
                               right: Word)
begin
    WriteQuotientAndRemainder(width, sign, first, second, left, right);
end;

func AdmitCondition()
begin
    AdmitScalar();
end;

func SetCondition(condition: Condition, left: Word, right: Word)
begin
    CommitArgument = Zeros{64} + (if Holds(condition, left, right) then 1 else 0);
end;

func Execute_SETC_TGT(SrcL: Selector)
begin
    CommitArgument = R(SrcL);
end;

func Execute_C_SETC_TGT(SrcL: Selector)
begin
    CommitArgument = R(SrcL);
end;
