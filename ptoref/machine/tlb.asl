// How compiled code reaches guest memory without calling Python. tlb.py fills the table.
//
// Each page has an entry for reads and then one for writes. An entry serves a run of bytes, which may reach into the
// neighbouring pages:
//
//     word 0         the guest's address of the first byte
//     word 1         the host's address of it
//     words 2 to 5   how many offsets in the run have room for 1, 2, 4 and 8 bytes; 0 in an empty entry

constant TlbEntryWords = 8;

var TlbWords: array [[2 * TlbEntryWords * 65536]] of bits(64);

// Programs like to put things at the same offset from round addresses, so the higher bits count too.
pure func TlbEntryOf(address: bits(64)) => integer{0..2 * TlbEntryWords * 65535}
begin
    return 2 * TlbEntryWords * UInt(address[27:12] XOR address[39:24]);
end;

pure func TlbRankOf(size: integer{1, 2, 4, 8}) => integer{0..3}
begin
    return if size == 8 then 3 else if size == 4 then 2 else if size == 2 then 1 else 0;
end;

// The host replaces these four.
func PeekHostMemory(address: bits(64), size: integer{1, 2, 4, 8}) => bits(64)
begin
    return Zeros{64};
end;

func PokeHostMemory(address: bits(64), size: integer{1, 2, 4, 8}, value: bits(64))
begin
    pass;
end;

func ReadPastTlb(address: bits(64), size: integer{1, 2, 4, 8}) => bits(64)
begin
    return Zeros{64};
end;

func WritePastTlb(address: bits(64), size: integer{1, 2, 4, 8}, value: bits(64))
begin
    pass;
end;

func ReadThroughTlb(address: bits(64), size: integer{1, 2, 4, 8}) => bits(64)
begin
    let entry = TlbEntryOf(address);
    let offset = address - TlbWords[[entry]];
    if UInt(offset) < UInt(TlbWords[[entry + 2 + TlbRankOf(size)]]) then
        let place = TlbWords[[entry + 1]] + offset;
        case size of
            when 1 => return PeekHostMemory(place, 1);
            when 2 => return PeekHostMemory(place, 2);
            when 4 => return PeekHostMemory(place, 4);
            when 8 => return PeekHostMemory(place, 8);
        end;
    end;
    return ReadPastTlb(address, size);
end;

func WriteThroughTlb(address: bits(64), size: integer{1, 2, 4, 8}, value: bits(64))
begin
    let entry = TlbEntryOf(address) + TlbEntryWords;
    let offset = address - TlbWords[[entry]];
    if UInt(offset) < UInt(TlbWords[[entry + 2 + TlbRankOf(size)]]) then
        let place = TlbWords[[entry + 1]] + offset;
        case size of
            when 1 => PokeHostMemory(place, 1, value);
            when 2 => PokeHostMemory(place, 2, value);
            when 4 => PokeHostMemory(place, 4, value);
            when 8 => PokeHostMemory(place, 8, value);
        end;
    else
        WritePastTlb(address, size, value);
    end;
end;
