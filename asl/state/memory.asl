// Little-endian memory, in which every access is naturally aligned.

// The host replaces these two with a sparse 64-bit memory. The bodies serve a model that runs on its own.
var SmallMemory: array [[4096]] of bits(8);

func ReadMemory(address: bits(64), size: integer{1, 2, 4, 8}) => bits(64)
begin
    var value = Zeros{64};
    for n = 0 to size - 1 do
        value[8 * n +: 8] = SmallMemory[[UInt(address) + n]];
    end;
    return value;
end;

func WriteMemory(address: bits(64), size: integer{1, 2, 4, 8}, value: bits(64))
begin
    for n = 0 to size - 1 do
        SmallMemory[[UInt(address) + n]] = value[8 * n +: 8];
    end;
end;

// The last address that an access may touch.
var LastMapped: Word = Zeros{64} + 4095;

// Devices answer even where they lie beyond that.
var FirstDevice: Word;
var DeviceBytes: Word;

// Under pto-v0, rings 2 and up may touch only the addresses below this (erratum E17).
constant ProtectedMemory = 3072;

func CheckRing(address: Word, bytes: integer{1..64})
begin
    if Profile == PtoV0 && Ring >= 2 && UInt(address + (bytes - 1)) >= ProtectedMemory then
        FaultAt(Fault_DataPage, address, "ring " ++ Ring ++ " may not touch memory from " ++
                Hex(ProtectedMemory[63:0]) ++ " up, as the access at " ++ Hex(address) ++ " does");
    end;
end;

func CheckAccess(address: Word, size: AccessSize)
begin
    if !IsZero(address AND (size - 1)[63:0]) then
        FaultAt(Fault_DataAlignment, address, "address " ++ Hex(address) ++ " is not a multiple of " ++ size);
    end;
    if UInt(address + (size - 1)) > UInt(LastMapped) && UInt(address - FirstDevice) >= UInt(DeviceBytes) then
        FaultAt(Fault_DataPage, address,
                "address " ++ Hex(address) ++ " is not mapped; memory ends at " ++ Hex(LastMapped));
    end;
    CheckRing(address, size);
end;

// A store that CheckAccess has passed.
func CommitStore(address: Word, size: AccessSize, value: Word)
begin
    WriteMemory(address, size, value);
    if AnyReservation() then
        NoticeAgentWrite(address, address);
    end;
end;

// The result is zero-extended.
func Load(address: Word, size: AccessSize) => Word
begin
    CheckAccess(address, size);
    let value = ReadMemory(address, size);
    if Observed then
        return ObservedLoad(address, size, value);
    end;
    return value;
end;

func Store(address: Word, size: AccessSize, value: Word)
begin
    CheckAccess(address, size);
    CommitStore(address, size, value);
    if Observed then
        NoteAccess(address, size, value, TRUE);
    end;
end;
