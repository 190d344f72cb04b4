// A load-reserved watches the 64-byte granule around its address, until a store by anyone touches that granule.

// Some PE holds a reservation. Stores look no further unless one does.
var Reserved: boolean;

// One stream has one reservation, and four have one each.
var ReservedAddress: Word;
var ReservingPEs: PESet;
var ReservedAddresses: array [[4]] of Word;

func Reserve(address: Word)
begin
    Reserved = TRUE;
    if StreamCount == 1 then
        ReservedAddress = address;
    else
        ReservedAddresses[[OwnPE]] = address;
        ReservingPEs[OwnPE] = '1';
    end;
end;

func HasReserved(address: Word) => boolean
begin
    if StreamCount == 1 then
        return Reserved && IsInGranules(ReservedAddress, address, address);
    end;
    return ReservingPEs[OwnPE] == '1' && IsInGranules(ReservedAddresses[[OwnPE]], address, address);
end;

func DropReservation()
begin
    if StreamCount == 4 then
        ReservingPEs[OwnPE] = '0';
    end;
    Reserved = StreamCount == 4 && !IsZero(ReservingPEs);
end;

pure func IsInGranules(address: Word, first: Word, last: Word) => boolean
begin
    return UInt(first[63:6]) <= UInt(address[63:6]) && UInt(address[63:6]) <= UInt(last[63:6]);
end;

// A PE, or another agent such as DMA, has written these bytes (erratum E25). This does not read StreamCount, so that
// the same twins of the tile stores serve either count.
func NoticeAgentWrite(first: Word, last: Word)
begin
    if IsZero(ReservingPEs) then
        Reserved = Reserved && !IsInGranules(ReservedAddress, first, last);
        return;
    end;
    for pe = 0 to 3 do
        if IsInGranules(ReservedAddresses[[pe]], first, last) then
            ReservingPEs[pe] = '0';
        end;
    end;
    Reserved = !IsZero(ReservingPEs);
end;
