// What the Linx dialects have, but define otherwise than 0.58.3 or not at all.

// A handler finds the state of a block in another layout.
func TakeTrap(kind: FaultKind, address: Word, cause: bits(24))
begin
    throw NotModelled { reason = "trap handlers on this target" };
end;

func RequireInterrupts()
begin
    throw NotModelled { reason = "interrupts on this target" };
end;

// Programs of that time ask an operating system. The host serves only the exit call, which never comes here.
func Execute_ACRC()
begin
    throw NotModelled { reason = "system calls other than exit on this target" };
end;

// The other registers have another layout, or control translation, interrupts or breakpoints. Without CORE_STATE and
// ACRE a program stays in ring 0, which may use every register.
func AccessibleRegister(address: bits(24), reads: boolean, writes: boolean) => (RingNumber, string)
begin
    let register = SystemRegisterAt(address);
    if !(register.name IN {"THREAD_PTR", "GLOBAL_PTR", "THREAD_ID", "TIME", "CYCLE", "EVBASE", "ETEMP", "ETEMP0"}) then
        throw NotModelled { reason = "system register " ++ Hex(ZeroExtend{64}(address)) ++ " of this target" };
    elsif writes && !register.writable then
        IllegalInstruction(register.name ++ " cannot be written");
    end;
    return (UInt(address[15:12]), register.name);
end;
