// Stores of the low 1, 2, 4 or 8 bytes of a value.

func StoreRegister(size: AccessSize, value: Word, address: Word)
begin
    Store(address, size, value);
end;

func StoreAndUpdate(size: AccessSize, indexing: Indexing, address_dst: Selector, value: Word, base: Word, offset: Word)
begin
    Store(IndexedAddress(indexing, base, offset), size, value);
    R(address_dst) = base + offset;
end;

func StorePair(size: AccessSize, first: Word, second: Word, address: Word)
begin
    CheckPair(address, size);
    Store(address, size, first);
    Store(address + size, size, second);
end;
