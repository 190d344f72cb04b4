// The instructions of a SYS block that deal with caches, order, events and breakpoints.

func AdmitSystem(length: integer{2, 4, 6, 8})
begin
    AdmitScalar(length);
    if !Block.open || Block.kind != SystemBlock then
        BadControl("a system instruction needs a SYS block");
    end;
end;

// There are no caches to maintain. Even DC.ZVA leaves memory as it is.
func MaintainCache(operand: Word)
begin
    pass;
end;

// There is nobody to signal, and a wait ends at once.
func SignalOrWait(operand: Word)
begin
    pass;
end;

// Accesses already happen in order.
func Execute_FENCE()
begin
    Reserved = FALSE;
end;

// Addresses are not translated, so the TLB instructions only make their checks.
func MaintainTLB()
begin
    if Ring != 0 then
        IllegalInstruction("only ring 0 may maintain the TLB, and this is ring " ++ Ring);
    end;
end;

func MaintainTLBByAddress(address: Word)
begin
    MaintainTLB();
    if address != Widened(address, 48, Signed) then
        FaultAt(Fault_DataPage, address, "address " ++ Hex(address) ++ " is not 48 bits, sign-extended");
    end;
end;

func MaintainTLBBySpace(identifier: Word)
begin
    MaintainTLB();
    if !IsZero(identifier[63:16]) then
        IllegalInstruction("the address space " ++ Hex(identifier) ++ " does not fit in 16 bits");
    end;
end;

func Execute_ASSERT(value: Word)
begin
    if IsZero(value) then
        FaultAt(Fault_Assert, PC, "the asserted value is zero");
    end;
end;

func Execute_EBREAK(tag: integer)
begin
    FaultWithCause(Fault_SoftwareBreakpoint, tag, "breakpoint " ++ tag);
end;
