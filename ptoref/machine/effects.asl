// How compiled code hears of an instruction's effects: it calls these in place of the notes of observer.asl.
// effects.py makes a Step of what they have kept.

// Of one kind. The host takes over from an instruction that has more.
type EffectCount of integer{0..MostEffects};

// The latest instructions each have a slot, because a report shows what led to a difference.
constant EffectSlots = 8;
constant EffectSlotWords = 16 * MostEffects;

// A slot starts with the pc, the instruction word, the next pc, the flags, and the three counts.
constant FirstRead = 8;                             // the selector and the value
constant FirstWrite = FirstRead + 2 * MostEffects;    // likewise
constant FirstAccess = FirstWrite + 2 * MostEffects;  // whether it stores, the address, the size and the value

var Effects: array [[EffectSlots * EffectSlotWords]] of bits(64);
var EffectSlot: integer{0..(EffectSlots - 1) * EffectSlotWords};
var ReadsKept, WritesKept, AccessesKept: EffectCount;

// Set once the host has taken over the effects of the running instruction.
var Spilt: boolean;

// Loads within these bytes may be a device's.
var FirstSampled, SampledBytes: Word;

// The host replaces this.
func Spill()
begin
    pass;
end;

func IsForHost(kept: EffectCount) => boolean
begin
    if kept == MostEffects && !Spilt then
        Spill();
    end;
    return Spilt;
end;

func KeepRegisterRead(selector: integer, value: Word)
begin
    if IsForHost(ReadsKept) then
        NoteRegisterRead(selector, value);
        return;
    end;
    let at = EffectSlot + FirstRead + 2 * ReadsKept;
    Effects[[at]] = selector[63:0];
    Effects[[at + 1]] = value;
    ReadsKept = (ReadsKept + 1) as EffectCount;
end;

func KeepRegisterWrite(selector: integer, value: Word)
begin
    if IsForHost(WritesKept) then
        NoteRegisterWrite(selector, value);
        return;
    end;
    let at = EffectSlot + FirstWrite + 2 * WritesKept;
    Effects[[at]] = selector[63:0];
    Effects[[at + 1]] = value;
    WritesKept = (WritesKept + 1) as EffectCount;
end;

func KeepAccess(address: Word, size: AccessSize, value: Word, is_store: boolean)
begin
    if IsForHost(AccessesKept) then
        NoteAccess(address, size, value, is_store);
        return;
    end;
    let at = EffectSlot + FirstAccess + 4 * AccessesKept;
    Effects[[at]] = AsWord(is_store);
    Effects[[at + 1]] = address;
    Effects[[at + 2]] = size[63:0];
    Effects[[at + 3]] = value;
    AccessesKept = (AccessesKept + 1) as EffectCount;
end;

func SampleIfVolatile(address: Word, size: AccessSize, value: Word) => Word
begin
    let overlaps = UInt((address + (size - 1)) - FirstSampled) < UInt(SampledBytes) + (size - 1);
    return if overlaps then SampleLoad(address, size, value) else value;
end;

func AsWord(condition: boolean) => Word
begin
    return if condition then 1[63:0] else Zeros{64};
end;

// Says whether it took a step. Tiles are the host's to report, so it leaves it their blocks.
func StepAndKeepEffects() => boolean
begin
    if IsTileBlock() then
        Declined = TRUE;
        return FALSE;
    end;
    EffectSlot = EffectSlotWords * (((Cycle + 1) MOD EffectSlots) as integer{0..EffectSlots - 1});
    (ReadsKept, WritesKept, AccessesKept) = (0, 0, 0);
    - = StepOnce();
    if Declined then
        return FALSE;
    end;
    Effects[[EffectSlot]] = InstructionAddress;
    Effects[[EffectSlot + 1]] = InstructionWord;
    Effects[[EffectSlot + 2]] = PC;
    Effects[[EffectSlot + 3]] = ZeroExtend{64}(Flags);
    Effects[[EffectSlot + 4]] = ReadsKept[63:0];
    Effects[[EffectSlot + 5]] = WritesKept[63:0];
    Effects[[EffectSlot + 6]] = AccessesKept[63:0];
    return TRUE;
end;

func KeptWrite(n: integer{0..MostEffects - 1}) => (Word, Word)
begin
    let at = EffectSlot + FirstWrite + 2 * n;
    return (Effects[[at]], Effects[[at + 1]]);
end;

type KeptAccess of record { is_store: Word, address: Word, size: Word, value: Word };

// The value has only the bytes that were moved.
func AccessKept(n: integer{0..MostEffects - 1}) => KeptAccess
begin
    let at = EffectSlot + FirstAccess + 4 * n;
    let size = Effects[[at + 2]];
    return KeptAccess {
        is_store = Effects[[at]], address = Effects[[at + 1]], size = size, value = LowBytes(Effects[[at + 3]], size)
    };
end;

func LowBytes(value: Word, bytes: Word) => Word
begin
    return value AND NOT LSL(Ones{64}, 8 * UInt(bytes[3:0]));
end;

// Whether the n effects that start at `first` include this selector with this value.
func WasUsed(first: integer{FirstRead, FirstWrite}, count: EffectCount, selector: Word, value: Word) => boolean
begin
    for n = 0 to count - 1 do
        let at = EffectSlot + first + 2 * n;
        if Effects[[at]] == selector && Effects[[at + 1]] == value then
            return TRUE;
        end;
    end;
    return FALSE;
end;

func WasValueRead(value: Word) => boolean
begin
    for n = 0 to ReadsKept - 1 do
        if Effects[[EffectSlot + FirstRead + 2 * n + 1]] == value then
            return TRUE;
        end;
    end;
    return FALSE;
end;
