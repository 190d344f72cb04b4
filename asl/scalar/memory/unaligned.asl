// The accesses of DMA, MCOPY and MSET, which need no alignment.

func CheckRange(address: Word, bytes: integer{1..64})
begin
    if UInt(address) + (bytes - 1) > UInt(LastMapped) then
        FaultAt(Fault_DataPage, address,
                "the " ++ bytes ++ " bytes at " ++ Hex(address) ++ " pass the end of memory, " ++ Hex(LastMapped));
    end;
    CheckRing(address, bytes);
end;

// The caller of either of the next two has called CheckRange.
func LoadUnaligned(address: Word, size: AccessSize) => Word
begin
    var value = Zeros{64};
    if UInt(address) MOD size == 0 then
        value = ReadMemory(address, size);
    else
        for n = 0 to size - 1 do
            value[8 * n +: 8] = ReadMemory(address + n, 1)[7:0];
        end;
    end;
    if Observed then
        return ObservedLoad(address, size, value);
    end;
    return value;
end;

func StoreUnaligned(address: Word, size: AccessSize, value: Word)
begin
    if UInt(address) MOD size == 0 then
        CommitStore(address, size, value);
    else
        for n = 0 to size - 1 do
            CommitStore(address + n, 1, LSR(value, 8 * n));
        end;
    end;
    if Observed then
        NoteAccess(address, size, value, TRUE);
    end;
end;
