// DMA copies 64 bytes at any alignment. It reads them all before it writes, so the two ranges may overlap.
func CopyLine(source: Word, destination: Word)
begin
    CheckRange(source, 64);
    CheckRange(destination, 64);
    var words: array [[8]] of Word;
    for n = 0 to 7 do
        words[[n]] = LoadUnaligned(source + 8 * n, 8);
    end;
    for n = 0 to 7 do
        StoreUnaligned(destination + 8 * n, 8, words[[n]]);
    end;
end;

func Execute_DMA(SrcL: Selector, SrcR: Selector)
begin
    CopyLine(R(SrcL), R(SrcR));
end;
