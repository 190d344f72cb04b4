// How loads, stores and prefetches find their address.

// The .PR and .PO forms also give base + offset as a result. A .PR form accesses that sum, and a .PO form the base.
type Indexing of enumeration { PreIndex, PostIndex };

pure func IndexedAddress(indexing: Indexing, base: Word, offset: Word) => Word
begin
    return if indexing == PreIndex then base + offset else base;
end;

// The .PCR forms count 32-bit words from the word that holds the pc, whatever their size.
readonly func NearPC(words: integer) => Word
begin
    return (PC[63:2] :: '00') + 4 * words;
end;
