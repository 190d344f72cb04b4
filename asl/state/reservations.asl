// A load-reserved watches the 64-byte granule around its address, until a store by anyone touches that granule.

// Some PE holds a reservation. Stores look no further unless one does.
var Reserved: boolean;

var ReservingPEs: PESet;
var ReservedAddresses: array [[4]] of Word;

func Reserve(address: Word)
begin
    ReservedAddresses[[RunningPE()]] = address;
    ReservingPEs[RunningPE()] = '1';
    Reserved = TRUE;
end;

func HasReserved(address: Word) => boolean
begin
    return Reserved && ReservingPEs[RunningPE()] == '1' && address[63:6] == ReservedAddresses[[RunningPE()]][63:6];
end;

func DropReservation()
begin
    ReservingPEs[RunningPE()] = '0';
    Reserved = StreamCount == 4 && !IsZero(ReservingPEs);
end;

// A PE, or another agent such as DMA, has written these bytes (erratum E25).
func NoticeAgentWrite(first: Word, last: Word)
begin
    for pe = 0 to 3 do
        let granule = UInt(ReservedAddresses[[pe]][63:6]);
        if UInt(first[63:6]) <= granule && granule <= UInt(last[63:6]) then
            ReservingPEs[pe] = '0';
        end;
    end;
    Reserved = !IsZero(ReservingPEs);
end;
