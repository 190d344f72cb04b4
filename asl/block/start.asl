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
        when Return => target = ReturnAddress;
        when Indirect => target = InheritedTarget();
    end;
    - = OpenBlock(kind, transfer, target);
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

func StartTileBlock(kind: BlockKind, selector: integer, dtype: DataType)
begin
    if OpenBlock(kind, FallThrough, NextPC) then
        Block.selector = selector;
        Block.dtype = dtype;
    end;
end;
