// Accesses may have any alignment, and MCOPY any overlap.

func CheckAccess(address: Word, size: AccessSize)
begin
    let is_mapped = UInt(address) <= UInt(LastMapped) && UInt(LastMapped - address) >= size - 1;
    if !is_mapped && UInt(address - FirstDevice) >= UInt(DeviceBytes) then
        FaultAt(Fault_DataPage, address,
                "address " ++ Hex(address) ++ " is not mapped; memory ends at " ++ Hex(LastMapped));
    end;
end;

func Load(address: Word, size: AccessSize) => Word
begin
    CheckAccess(address, size);
    return LoadUnaligned(address, size);
end;

func Store(address: Word, size: AccessSize, value: Word)
begin
    CheckAccess(address, size);
    StoreUnaligned(address, size, value);
end;

// The copy works upward a byte at a time, so it repeats its first bytes if the destination starts within the source.
func CopyBytes(destination: Word, source: Word, length: Word)
begin
    if UInt(length) > LongestCopy then
        throw NotModelled { reason = "an MCOPY of " ++ UInt(length) ++ " bytes; the limit is " ++ LongestCopy };
    end;
    let count = UInt(length[31:0]);
    let is_close = UInt(destination - source) IN {1..7};
    var done: integer = 0;
    while done < count looplimit LongestCopy do
        let size: AccessSize = if is_close then 1 else PieceSize(count - done);
        Store(destination + done, size, Load(source + done, size));
        done = done + size;
    end;
end;
