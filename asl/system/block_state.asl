// How a program sees the state of a block: through LSRGET, and in the registers that a trap fills.

pure func KindCode(kind: BlockKind) => bits(4)
begin
    case kind of
        when StandardBlock => return '0000';
        when FloatBlock => return '0001';
        when SystemBlock => return '0010';
        when ElementBlock => return '0101';
        when MemoryBlock => return '0110';
        when MatrixBlock => return '0111';
        when FrameBlock => return '1000';
    end;
end;

pure func KindOfCode(code: bits(4)) => BlockKind
begin
    case code of
        when '0000' => return StandardBlock;
        when '0001' => return FloatBlock;
        when '0010' => return SystemBlock;
        when '0101' => return ElementBlock;
        when '0110' => return MemoryBlock;
        when '0111' => return MatrixBlock;
        when '1000' => return FrameBlock;
    end;
end;

pure func TransferCode(transfer: Transfer) => bits(3)
begin
    case transfer of
        when FallThrough => return '000';
        when Direct => return '001';
        when Conditional => return '010';
        when Call => return '011';
        when Return => return '100';
        when Indirect => return '101';
        when IndirectCall => return '110';
    end;
end;

pure func TransferOfCode(code: bits(3)) => Transfer
begin
    case code of
        when '000' => return FallThrough;
        when '001' => return Direct;
        when '010' => return Conditional;
        when '011' => return Call;
        when '100' => return Return;
        when '101' => return Indirect;
        when '110' => return IndirectCall;
    end;
end;

pure func AsBit(set: boolean) => bit
begin
    return if set then '1' else '0';
end;

func AdmitInBlock()
begin
    AdmitScalar();
    if !Block.open then
        BadControl("no block is open");
    end;
end;

// Word 0 is the address of the block, 1 its target, and 2 its kind, transfer and attributes.
func Execute_LSRGET(RegDst: Selector, LSR_ID: integer)
begin
    AdmitInBlock();
    let branches = Block.kind IN {StandardBlock, FloatBlock};
    if LSR_ID == 0 then
        R(RegDst) = Block.start;
    elsif LSR_ID == 1 && branches then
        R(RegDst) = Block.target;
    elsif LSR_ID == 2 then
        let control = Header.control;
        let attributes = AsBit(control.reduces) :: AsBit(control.far) :: AsBit(control.release) ::
                         AsBit(control.acquire) :: AsBit(control.atomic);
        let branch = if branches then AsBit(Block.taken) :: TransferCode(Block.transfer) else '0000';
        R(RegDst) = ZeroExtend{64}(attributes :: branch :: KindCode(Block.kind));
    else
        BadControl("this block has no state word " ++ LSR_ID);
    end;
end;
