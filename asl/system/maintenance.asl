// The instructions of a SYS block that deal with caches, order, events and breakpoints.

func AdmitSystem()
begin
    AdmitScalar();
    if !Block.open || Block.kind != SystemBlock then
        BadControl("a system instruction needs a SYS block");
    end;
end;

// There are no caches to maintain. Even DC.ZVA leaves memory as it is.
func MaintainCache(operand: Word)
begin
    pass;
end;

func Execute_BC_IALL()
begin
    AdmitSystem();
    MaintainCache(Zeros{64});
end;

func Execute_BC_IVA(SrcL: Selector)
begin
    AdmitSystem();
    MaintainCache(R(SrcL));
end;

func Execute_DC_CISW(SrcL: Selector)
begin
    AdmitSystem();
    MaintainCache(R(SrcL));
end;

func Execute_DC_CIVA(SrcL: Selector)
begin
    AdmitSystem();
    MaintainCache(R(SrcL));
end;

func Execute_DC_CSW(SrcL: Selector)
begin
    AdmitSystem();
    MaintainCache(R(SrcL));
end;

func Execute_DC_CVA(SrcL: Selector)
begin
    AdmitSystem();
    MaintainCache(R(SrcL));
end;

func Execute_DC_IALL()
begin
    AdmitSystem();
    MaintainCache(Zeros{64});
end;

func Execute_DC_ISW(SrcL: Selector)
begin
    AdmitSystem();
    MaintainCache(R(SrcL));
end;

func Execute_DC_IVA(SrcL: Selector)
begin
    AdmitSystem();
    MaintainCache(R(SrcL));
end;

func Execute_DC_ZVA(SrcL: Selector)
begin
    AdmitSystem();
    MaintainCache(R(SrcL));
end;

func Execute_IC_IALL()
begin
    AdmitSystem();
    MaintainCache(Zeros{64});
end;

func Execute_IC_IVA(SrcL: Selector)
begin
    AdmitSystem();
    MaintainCache(R(SrcL));
end;

// There is nobody to signal, and a wait ends at once.
func SignalOrWait(operand: Word)
begin
    pass;
end;

func Execute_BSE(SrcL: Selector)
begin
    AdmitSystem();
    SignalOrWait(R(SrcL));
end;

func Execute_BWE(SrcL: Selector)
begin
    AdmitSystem();
    SignalOrWait(R(SrcL));
end;

func Execute_BWI(SrcL: Selector)
begin
    AdmitSystem();
    SignalOrWait(R(SrcL));
end;

func Execute_BWT(SrcL: Selector)
begin
    AdmitSystem();
    SignalOrWait(R(SrcL));
end;

// Accesses already happen in order.
func OrderAccesses()
begin
    DropReservation();
    if StreamCount == 4 && Observed then
        NoteFence();
    end;
end;

func Execute_FENCE_D()
begin
    AdmitSystem();
    OrderAccesses();
end;

func Execute_FENCE_I()
begin
    AdmitSystem();
    OrderAccesses();
end;

// Addresses are not translated, so the TLB instructions only make their checks.
func MaintainTLB()
begin
    if Ring != 0 then
        IllegalInstruction("only ring 0 may maintain the TLB, and this is ring " ++ Ring);
    end;
end;

func Execute_TLB_IALL()
begin
    AdmitSystem();
    MaintainTLB();
end;

func MaintainTLBByAddress(address: Word)
begin
    MaintainTLB();
    if address != Widened(address, 48, Signed) then
        FaultAt(Fault_DataPage, address, "address " ++ Hex(address) ++ " is not 48 bits, sign-extended");
    end;
end;

func Execute_TLB_IAV(SrcL: Selector)
begin
    AdmitSystem();
    MaintainTLBByAddress(R(SrcL));
end;

func Execute_TLB_IV(SrcL: Selector)
begin
    AdmitSystem();
    MaintainTLBByAddress(R(SrcL));
end;

func MaintainTLBBySpace(identifier: Word)
begin
    MaintainTLB();
    if !IsZero(identifier[63:16]) then
        IllegalInstruction("the address space " ++ Hex(identifier) ++ " does not fit in 16 bits");
    end;
end;

func Execute_TLB_IA(SrcL: Selector)
begin
    AdmitSystem();
    MaintainTLBBySpace(R(SrcL));
end;

func Execute_ASSERT(SrcL: Selector)
begin
    AdmitSystem();
    if IsZero(R(SrcL)) then
        FaultAt(Fault_Assert, PC, "the asserted value is zero");
    end;
end;

func Breakpoint(tag: integer)
begin
    FaultWithCause(Fault_SoftwareBreakpoint, tag, "breakpoint " ++ tag);
end;

func Execute_EBREAK(imm4: integer)
begin
    AdmitSystem();
    Breakpoint(imm4);
end;

func Execute_C_EBREAK(imm5: integer)
begin
    AdmitSystem();
    Breakpoint(imm5);
end;
