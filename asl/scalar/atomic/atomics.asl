// Atomic accesses. Steps take effect one at a time, so the ordering bits aq and rl and the bit far change nothing.

type AtomicUpdate of enumeration {
    Update_Swap, Update_Add, Update_And, Update_Or, Update_Xor,
    Update_Min, Update_Max,  // signed
    Update_MinUnsigned, Update_MaxUnsigned
};

pure func Updated(update: AtomicUpdate, size: AccessSize, old: Word, operand: Word) => Word
begin
    let sign = if update IN {Update_Min, Update_Max} then Signed else Unsigned;
    let old_is_less = ValueOf(old, 8 * size, sign) < ValueOf(operand, 8 * size, sign);
    case update of
        when Update_Swap => return operand;
        when Update_Add => return old + operand;
        when Update_And => return old AND operand;
        when Update_Or => return old OR operand;
        when Update_Xor => return old XOR operand;
        when Update_Min, Update_MinUnsigned => return if old_is_less then old else operand;
        when Update_Max, Update_MaxUnsigned => return if old_is_less then operand else old;
    end;
end;

// A word is sign-extended, but a byte or a halfword is not.
func WriteFetched(dst: Selector, size: AccessSize, old: Word)
begin
    WriteResult(dst, if size == 4 then 32 else 64, old);
end;

func CompareAndSwap(size: AccessSize, dst: Selector, address: Word, expected: Word, desired: Word)
begin
    let old = Load(address, size);
    if old == Widened(expected, 8 * size, Unsigned) then
        Store(address, size, desired);
    end;
    WriteFetched(dst, size, old);
end;

func Execute_CASB(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcD: Selector)
begin
    CompareAndSwap(1, RegDst, R(SrcL), R(SrcR), R(SrcD));
end;

func Execute_HL_CASB(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcD: Selector)
begin
    CompareAndSwap(1, RegDst, R(SrcL), R(SrcR), R(SrcD));
end;

func Execute_CASD(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcD: Selector)
begin
    CompareAndSwap(8, RegDst, R(SrcL), R(SrcR), R(SrcD));
end;

func Execute_HL_CASD(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcD: Selector)
begin
    CompareAndSwap(8, RegDst, R(SrcL), R(SrcR), R(SrcD));
end;

func Execute_CASH(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcD: Selector)
begin
    CompareAndSwap(2, RegDst, R(SrcL), R(SrcR), R(SrcD));
end;

func Execute_HL_CASH(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcD: Selector)
begin
    CompareAndSwap(2, RegDst, R(SrcL), R(SrcR), R(SrcD));
end;

func Execute_CASW(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcD: Selector)
begin
    CompareAndSwap(4, RegDst, R(SrcL), R(SrcR), R(SrcD));
end;

func Execute_HL_CASW(RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcD: Selector)
begin
    CompareAndSwap(4, RegDst, R(SrcL), R(SrcR), R(SrcD));
end;

func LoadReserved(size: AccessSize, dst: Selector, address: Word)
begin
    WriteFetched(dst, size, Load(address, size));
    Reserve(address);
end;

func Execute_LR_B(RegDst: Selector, SrcL: Selector)
begin
    LoadReserved(1, RegDst, R(SrcL));
end;

func Execute_LR_D(RegDst: Selector, SrcL: Selector)
begin
    LoadReserved(8, RegDst, R(SrcL));
end;

func Execute_LR_H(RegDst: Selector, SrcL: Selector)
begin
    LoadReserved(2, RegDst, R(SrcL));
end;

func Execute_LR_W(RegDst: Selector, SrcL: Selector)
begin
    LoadReserved(4, RegDst, R(SrcL));
end;

// Gives 0 if it stored, and 1 if not. Only one that would store can fault, and even that ends the reservation.
func StoreConditional(size: AccessSize, dst: Selector, value: Word, address: Word)
begin
    let holds = HasReserved(address);
    DropReservation();
    if holds then
        Store(address, size, value);
    end;
    WriteTruth(dst, !holds);
end;

func Execute_SC_B(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    StoreConditional(1, RegDst, R(SrcL), R(SrcR));
end;

func Execute_SC_D(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    StoreConditional(8, RegDst, R(SrcL), R(SrcR));
end;

func Execute_SC_H(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    StoreConditional(2, RegDst, R(SrcL), R(SrcR));
end;

func Execute_SC_W(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    StoreConditional(4, RegDst, R(SrcL), R(SrcR));
end;
