// Loads of 1, 2, 4 or 8 bytes.

func LoadRegister(size: AccessSize, sign: Signedness, dst: Selector, address: Word)
begin
    let value = Load(address, size);
    R(dst) = if sign == Signed then Widened(value, 8 * size, Signed) else value;
end;

func LoadAndUpdate(size: AccessSize, sign: Signedness, indexing: Indexing, dst: Selector, address_dst: Selector,
                   base: Word, offset: Word)
begin
    LoadRegister(size, sign, dst, IndexedAddress(indexing, base, offset));
    R(address_dst) = base + offset;
end;

// Neither half of a pair happens unless both can.
func CheckPair(address: Word, size: AccessSize)
begin
    CheckAccess(address, size);
    CheckAccess(address + size, size);
end;

func LoadPair(size: AccessSize, sign: Signedness, first: Selector, second: Selector, address: Word)
begin
    CheckPair(address, size);
    LoadRegister(size, sign, first, address);
    LoadRegister(size, sign, second, address + size);
end;
