// Atomic accesses. With one stream of instructions, the ordering bits aq and rl and the routing bit far change nothing.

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

func FetchAndUpdate(update: AtomicUpdate, size: AccessSize, dst: Selector, address: Word, operand: Word)
begin
    let old = Load(address, size);
    Store(address, size, Updated(update, size, old, operand));
    WriteFetched(dst, size, old);
end;

func UpdateInPlace(update: AtomicUpdate, size: AccessSize, address: Word, operand: Word)
begin
    Store(address, size, Updated(update, size, Load(address, size), operand));
end;

func Execute_CAS(size: AccessSize, dst: Selector, address: Word, expected: Word, desired: Word)
begin
    let old = Load(address, size);
    if old == Widened(expected, 8 * size, Unsigned) then
        Store(address, size, desired);
    end;
    WriteFetched(dst, size, old);
end;

func Execute_LR(size: AccessSize, dst: Selector, address: Word)
begin
    WriteFetched(dst, size, Load(address, size));
    Reserved = TRUE;
    ReservedAddress = address;
end;

// Gives 0 if it stored, and 1 if not. Only one that would store can fault, and even that ends the reservation.
func Execute_SC(size: AccessSize, dst: Selector, value: Word, address: Word)
begin
    let holds = Reserved && address[63:6] == ReservedAddress[63:6];
    Reserved = FALSE;
    if holds then
        Store(address, size, value);
    end;
    WriteTruth(dst, !holds);
end;
