// MSET and MCOPY. Both work upward, at any alignment, in the largest accesses that fit.

pure func PieceSize(remaining: integer) => AccessSize
begin
    return if remaining >= 8 then 8 else if remaining >= 4 then 4 else if remaining >= 2 then 2 else 1;
end;

constant LongestFill = 63;

// Fills the whole range, or nothing.
func FillBytes(destination: Word, value: Word, length: Word)
begin
    let count = UInt(length);
    if count > LongestFill then
        IllegalInstruction("MSET fills at most " ++ LongestFill ++ " bytes, not " ++ count);
    elsif count > 0 then
        CheckRange(destination, count as integer{1..LongestFill});
    end;
    var done: integer = 0;
    while done < count looplimit LongestFill do
        let size = PieceSize(count - done);
        StoreUnaligned(destination + done, size, Widened(Replicate{64}(value[7:0]), 8 * size, Unsigned));
        done = done + size;
    end;
end;

func Execute_MSET(RegSrc0: Selector, RegSrc1: Selector, RegSrc2: Selector)
begin
    if !CommitsElsewhere() then
        FillBytes(R(RegSrc0), R(RegSrc1), R(RegSrc2));
    end;
end;

// A fault leaves the earlier bytes copied. Running the MCOPY again goes on from there, whatever its registers hold.
type CopyProgress of record { unfinished: boolean, pc: Word, destination: Word, source: Word, remaining: integer };

var Copy: CopyProgress;

// The model's limit, not the architecture's: one step must end in reasonable time.
constant LongestCopy = 16 * 1024 * 1024;

func BeginCopy(destination: Word, source: Word, count: integer)
begin
    let higher = Max(UInt(destination), UInt(source));
    if higher + count >= 2^64 then
        IllegalInstruction(count ++ " bytes from " ++ Hex(higher[63:0]) ++ " reach the end of the address space");
    elsif Abs(UInt(destination) - UInt(source)) < count then
        IllegalInstruction("the " ++ count ++ " bytes at " ++ Hex(source) ++ " overlap those at " ++ Hex(destination));
    elsif Min(count, (UInt(LastMapped) - higher) + 1) > LongestCopy then
        throw NotModelled { reason = "an MCOPY of " ++ count ++ " bytes; the limit is " ++ LongestCopy };
    end;
    Copy = CopyProgress { unfinished = TRUE, pc = PC, destination = destination, source = source, remaining = count };
end;

func CopyBytes(destination: Word, source: Word, length: Word)
begin
    if !Copy.unfinished then
        BeginCopy(destination, source, UInt(length));
    elsif Copy.pc != PC then
        Unfinished("MCOPY", Copy.pc);
    end;
    while Copy.remaining > 0 looplimit LongestCopy do
        let size = PieceSize(Copy.remaining);
        CheckRange(Copy.source, size);
        CheckRange(Copy.destination, size);
        StoreUnaligned(Copy.destination, size, LoadUnaligned(Copy.source, size));
        Copy.source = Copy.source + size;
        Copy.destination = Copy.destination + size;
        Copy.remaining = Copy.remaining - size;
    end;
    Copy.unfinished = FALSE;
end;

func Execute_MCOPY(RegSrc0: Selector, RegSrc1: Selector, RegSrc2: Selector)
begin
    if !CommitsElsewhere() then
        CopyBytes(R(RegSrc0), R(RegSrc1), R(RegSrc2));
    end;
end;
