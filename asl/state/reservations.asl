// A load-reserved watches the 64-byte granule around its address, until a store by anyone touches that granule.

// The reservation of the PE that is running.
var Reserved: boolean;
var ReservedAddress: Word;

// With four streams, a reservation is set aside here when another PE runs, and stays here until it ends.
var ReservingPEs: PESet;
var ReservedAddresses: array [[4]] of Word;

// The host calls this before it puts another PE in place.
func SetReservationAside()
begin
    if Reserved then
        Reserved = FALSE;
        ReservingPEs[OwnPE] = '1';
        ReservedAddresses[[OwnPE]] = ReservedAddress;
    end;
end;

readonly func AnySetAside() => boolean
begin
    return StreamCount == 4 && !IsZero(ReservingPEs);
end;

readonly func AnyReservation() => boolean
begin
    return Reserved || AnySetAside();
end;

readonly func HoldsReservation() => boolean
begin
    return Reserved || (AnySetAside() && ReservingPEs[OwnPE] == '1');
end;

func Reserve(address: Word)
begin
    DropReservation();
    Reserved = TRUE;
    ReservedAddress = address;
end;

func HasReserved(address: Word) => boolean
begin
    if Reserved then
        return IsInGranules(ReservedAddress, address, address);
    end;
    return HoldsReservation() && IsInGranules(ReservedAddresses[[OwnPE]], address, address);
end;

func DropReservation()
begin
    Reserved = FALSE;
    if AnySetAside() then
        ReservingPEs[OwnPE] = '0';
    end;
end;

pure func IsInGranules(address: Word, first: Word, last: Word) => boolean
begin
    return UInt(first[63:6]) <= UInt(address[63:6]) && UInt(address[63:6]) <= UInt(last[63:6]);
end;

// A PE, or another agent such as DMA, has written these bytes (erratum E25).
func NoticeAgentWrite(first: Word, last: Word)
begin
    Reserved = Reserved && !IsInGranules(ReservedAddress, first, last);
    if AnySetAside() then
        for pe = 0 to 3 do
            if IsInGranules(ReservedAddresses[[pe]], first, last) then
                ReservingPEs[pe] = '0';
            end;
        end;
    end;
end;
