// MSET takes any length, and fills the whole range or nothing.
func FillBytes(destination: Word, value: Word, length: Word)
begin
    if UInt(length) > LongestCopy then
        throw NotModelled { reason = "an MSET of " ++ UInt(length) ++ " bytes; the limit is " ++ LongestCopy };
    end;
    let count = UInt(length[31:0]);
    if count > 0 && (UInt(destination) > UInt(LastMapped) || UInt(LastMapped - destination) < count - 1) then
        FaultAt(Fault_DataPage, destination,
                "the " ++ count ++ " bytes at " ++ Hex(destination) ++ " pass the end of memory, " ++ Hex(LastMapped));
    end;
    var done: integer = 0;
    while done < count looplimit LongestCopy do
        let size = PieceSize(count - done);
        StoreUnaligned(destination + done, size, Widened(Replicate{64}(value[7:0]), 8 * size, Unsigned));
        done = done + size;
    end;
end;
