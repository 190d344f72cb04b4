// The system registers. Some exist once. The others are banked: bits 15:12 of the address choose the ring whose copy
// is meant, and only ring 0 may touch any of them.

constant RingCount = 16;

type RingNumber of integer{0..RingCount - 1};

// The ring in force. 0 has the most rights.
var Ring: RingNumber;

// CORE_STATE as it was last written. Its ring and its flags live in Ring and Flags.
var CoreControl: Word;

accessor CoreState() <=> value: Word
begin
    getter
        return CoreControl[63:37] :: Flags :: CoreControl[31:4] :: Ring[3:0];
    end;

    setter
        CoreControl = value;
        Flags = value[36:32];
        Ring = UInt(value[3:0]);
    end;
end;

// What the catalog says of a register. Its name is without _ACRn, and is "" where the address has no register.
type SystemRegister of record { name: string, readable: boolean, writable: boolean, banked: boolean };

// SystemRegisterAt and SystemSlot are written from the catalog. Each register has a slot of its own.
impdef func SystemRegisterAt(address: bits(24)) => SystemRegister
begin
    return SystemRegister { name = "", readable = FALSE, writable = FALSE, banked = FALSE };
end;

constant SystemSlots = 72;

impdef func SystemSlot(name: string) => integer
begin
    return 0;
end;

// Both kinds of interrupt start enabled.
func SystemRegistersAtReset() => array [[16 * SystemSlots]] of Word
begin
    var registers: array [[16 * SystemSlots]] of Word;
    let slot = SystemSlot("ECONFIG");
    for ring = 0 to 15 do
        registers[[ring * SystemSlots + slot]][1:0] = '11';
    end;
    return registers;
end;

var SystemRegisters: array [[16 * SystemSlots]] of Word = SystemRegistersAtReset();

accessor Stored(ring: RingNumber, name: string) <=> value: Word
begin
    getter
        return SystemRegisters[[ring * SystemSlots + SystemSlot(name)]];
    end;

    setter
        SystemRegisters[[ring * SystemSlots + SystemSlot(name)]] = value;
    end;
end;

func TimerReading(value: Word) => Word
begin
    return if Observed then SampleTimer(value) else value;
end;

// The identity registers that are not named here read as zero.
func ReadSystemRegister(ring: RingNumber, name: string) => Word
begin
    case name of
        when "TIME", "CYCLE", "TIMER_TIME" => return TimerReading(Cycle[63:0]);
        when "CORE_STATE" => return CoreState();
        when "THREAD_ID" => return RunningPE()[63:0];
        when "VERSION" => return Zeros{64} + 1;
        when "TILE_CAPACITY" => return CoreCapacity[63:0];
        when "IPENDING" => return PendingInterrupts(ring);
        when "TOPEI" => return (LowestSetBit(PendingInterrupts(ring)) MOD 64)[63:0];
        otherwise => return Stored(ring, name);
    end;
end;

func WriteSystemRegister(ring: RingNumber, name: string, value: Word)
begin
    case name of
        when "CORE_STATE" => CoreState() = value;
        when "TRAPNO" => Stored(ring, name) = TrapStatus(value[63:62], value[47:24], UInt(value[5:0]));
        when "EOIEI" => EndInterrupt(ring, value);
        otherwise => Stored(ring, name) = value;
    end;
end;

// The bank and the name of a register that the program may use in this way.
func AccessibleRegister(address: bits(24), reads: boolean, writes: boolean) => (RingNumber, string)
begin
    let register = SystemRegisterAt(address);
    if register.name == "" then
        IllegalInstruction("there is no system register at " ++ Hex(ZeroExtend{64}(address)));
    elsif register.banked && Ring != 0 then
        IllegalInstruction("only ring 0 may use " ++ register.name ++ ", and this is ring " ++ Ring);
    elsif reads && !register.readable then
        IllegalInstruction(register.name ++ " cannot be read");
    elsif writes && !register.writable then
        IllegalInstruction(register.name ++ " cannot be written");
    end;
    return (UInt(address[15:12]), register.name);
end;

func GetSystemRegister(dst: Selector, address: integer)
begin
    let (ring, name) = AccessibleRegister(address[23:0], TRUE, FALSE);
    R(dst) = ReadSystemRegister(ring, name);
end;

func Execute_SSRGET(RegDst: Selector, SSR_ID: integer)
begin
    AdmitSystem();
    GetSystemRegister(RegDst, SSR_ID);
end;

func Execute_C_SSRGET(SSRID: integer)
begin
    AdmitSystem();
    GetSystemRegister(PushT, SSRID);
end;

func Execute_HL_SSRGET(RegDst: Selector, SSR_ID: integer)
begin
    AdmitSystem();
    GetSystemRegister(RegDst, SSR_ID);
end;

func SetSystemRegister(value: Word, address: integer)
begin
    let (ring, name) = AccessibleRegister(address[23:0], FALSE, TRUE);
    WriteSystemRegister(ring, name, value);
    ReconsiderInterrupts();
end;

func Execute_SSRSET(SrcL: Selector, SSR_ID: integer)
begin
    AdmitSystem();
    SetSystemRegister(R(SrcL), SSR_ID);
end;

func Execute_HL_SSRSET(SrcL: Selector, SSR_ID: integer)
begin
    AdmitSystem();
    SetSystemRegister(R(SrcL), SSR_ID);
end;

func SwapSystemRegister(dst: Selector, value: Word, address: integer)
begin
    let (ring, name) = AccessibleRegister(address[23:0], TRUE, TRUE);
    let old = ReadSystemRegister(ring, name);
    WriteSystemRegister(ring, name, value);
    R(dst) = old;
    ReconsiderInterrupts();
end;

func Execute_SSRSWAP(RegDst: Selector, SrcL: Selector, SSR_ID: integer)
begin
    AdmitSystem();
    SwapSystemRegister(RegDst, R(SrcL), SSR_ID);
end;
