// MCOPY is as short as MSET. It reads all before it writes, so the two ranges may overlap.

func CopyBytes(destination: Word, source: Word, length: Word)
begin
    let count = UInt(length);
    if count > LongestFill then
        IllegalInstruction("MCOPY copies at most " ++ LongestFill ++ " bytes, not " ++ count);
    elsif count == 0 then
        return;
    end;
    CheckRange(source, count as integer{1..LongestFill});
    CheckRange(destination, count as integer{1..LongestFill});

    var pieces: array [[LongestFill]] of Word;  // by their offsets
    var done: integer = 0;
    while done < count looplimit LongestFill do
        pieces[[done]] = LoadUnaligned(source + done, PieceSize(count - done));
        done = done + PieceSize(count - done);
    end;
    done = 0;
    while done < count looplimit LongestFill do
        StoreUnaligned(destination + done, PieceSize(count - done), pieces[[done]]);
        done = done + PieceSize(count - done);
    end;
end;
