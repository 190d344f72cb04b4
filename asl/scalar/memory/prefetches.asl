// Prefetches.

// There are no caches, so a prefetch does nothing, and no address makes it fault.
func Prefetch(address: Word)
begin
    pass;
end;

func Execute_PRF(SrcL: Selector, SrcR: Selector, SrcRType: Modifier, shamt: integer{0..31})
begin
    Prefetch(R(SrcL) + IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_HL_PRF(SrcL: Selector, SrcR: Selector, SrcRType: Modifier, shamt: integer{0..31})
begin
    Prefetch(R(SrcL) + IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_PRFI_U(SrcL: Selector, simm12: integer)
begin
    Prefetch(R(SrcL) + simm12);
end;

func Execute_HL_PRFI_U(SrcL: Selector, simm17: integer)
begin
    Prefetch(R(SrcL) + simm17);
end;

func PrefetchAndKeepAddress(dst: Selector, address: Word)
begin
    R(dst) = address;
end;

func Execute_HL_PRF_A(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcRType: Modifier, shamt: integer{0..31})
begin
    PrefetchAndKeepAddress(RegDst, R(SrcL) + IndexOperand(R(SrcR), SrcRType, shamt));
end;

func Execute_HL_PRFI_UA(RegDst: Selector, SrcL: Selector, simm17: integer)
begin
    PrefetchAndKeepAddress(RegDst, R(SrcL) + simm17);
end;
