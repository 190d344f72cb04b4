// Atomic updates. LD, LW and SWAP give the old value, and SD and SW do not.

func FetchAndUpdate(update: AtomicUpdate, size: AccessSize, dst: Selector, address: Word, operand: Word)
begin
    let old = Load(address, size);
    Store(address, size, Updated(update, size, old, operand));
    WriteFetched(dst, size, old);
end;

func Execute_LD_ADD(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    FetchAndUpdate(Update_Add, 8, RegDst, R(SrcL), R(SrcR));
end;

func Execute_LD_AND(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    FetchAndUpdate(Update_And, 8, RegDst, R(SrcL), R(SrcR));
end;

func Execute_LD_OR(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    FetchAndUpdate(Update_Or, 8, RegDst, R(SrcL), R(SrcR));
end;

func Execute_LD_SMAX(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    FetchAndUpdate(Update_Max, 8, RegDst, R(SrcL), R(SrcR));
end;

func Execute_LD_SMIN(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    FetchAndUpdate(Update_Min, 8, RegDst, R(SrcL), R(SrcR));
end;

func Execute_LD_UMAX(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    FetchAndUpdate(Update_MaxUnsigned, 8, RegDst, R(SrcL), R(SrcR));
end;

func Execute_LD_UMIN(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    FetchAndUpdate(Update_MinUnsigned, 8, RegDst, R(SrcL), R(SrcR));
end;

func Execute_LD_XOR(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    FetchAndUpdate(Update_Xor, 8, RegDst, R(SrcL), R(SrcR));
end;

func Execute_LW_ADD(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    FetchAndUpdate(Update_Add, 4, RegDst, R(SrcL), R(SrcR));
end;

func Execute_LW_AND(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    FetchAndUpdate(Update_And, 4, RegDst, R(SrcL), R(SrcR));
end;

func Execute_LW_OR(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    FetchAndUpdate(Update_Or, 4, RegDst, R(SrcL), R(SrcR));
end;

func Execute_LW_SMAX(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    FetchAndUpdate(Update_Max, 4, RegDst, R(SrcL), R(SrcR));
end;

func Execute_LW_SMIN(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    FetchAndUpdate(Update_Min, 4, RegDst, R(SrcL), R(SrcR));
end;

func Execute_LW_UMAX(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    FetchAndUpdate(Update_MaxUnsigned, 4, RegDst, R(SrcL), R(SrcR));
end;

func Execute_LW_UMIN(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    FetchAndUpdate(Update_MinUnsigned, 4, RegDst, R(SrcL), R(SrcR));
end;

func Execute_LW_XOR(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    FetchAndUpdate(Update_Xor, 4, RegDst, R(SrcL), R(SrcR));
end;

func Execute_SWAPB(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    FetchAndUpdate(Update_Swap, 1, RegDst, R(SrcL), R(SrcR));
end;

func Execute_SWAPD(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    FetchAndUpdate(Update_Swap, 8, RegDst, R(SrcL), R(SrcR));
end;

func Execute_SWAPH(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    FetchAndUpdate(Update_Swap, 2, RegDst, R(SrcL), R(SrcR));
end;

func Execute_SWAPW(RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    FetchAndUpdate(Update_Swap, 4, RegDst, R(SrcL), R(SrcR));
end;

func UpdateInPlace(update: AtomicUpdate, size: AccessSize, address: Word, operand: Word)
begin
    Store(address, size, Updated(update, size, Load(address, size), operand));
end;

func Execute_SD_ADD(SrcL: Selector, SrcR: Selector)
begin
    UpdateInPlace(Update_Add, 8, R(SrcL), R(SrcR));
end;

func Execute_SD_AND(SrcL: Selector, SrcR: Selector)
begin
    UpdateInPlace(Update_And, 8, R(SrcL), R(SrcR));
end;

func Execute_SD_OR(SrcL: Selector, SrcR: Selector)
begin
    UpdateInPlace(Update_Or, 8, R(SrcL), R(SrcR));
end;

func Execute_SD_SMAX(SrcL: Selector, SrcR: Selector)
begin
    UpdateInPlace(Update_Max, 8, R(SrcL), R(SrcR));
end;

func Execute_SD_SMIN(SrcL: Selector, SrcR: Selector)
begin
    UpdateInPlace(Update_Min, 8, R(SrcL), R(SrcR));
end;

func Execute_SD_UMAX(SrcL: Selector, SrcR: Selector)
begin
    UpdateInPlace(Update_MaxUnsigned, 8, R(SrcL), R(SrcR));
end;

func Execute_SD_UMIN(SrcL: Selector, SrcR: Selector)
begin
    UpdateInPlace(Update_MinUnsigned, 8, R(SrcL), R(SrcR));
end;

func Execute_SD_XOR(SrcL: Selector, SrcR: Selector)
begin
    UpdateInPlace(Update_Xor, 8, R(SrcL), R(SrcR));
end;

func Execute_SW_ADD(SrcL: Selector, SrcR: Selector)
begin
    UpdateInPlace(Update_Add, 4, R(SrcL), R(SrcR));
end;

func Execute_SW_AND(SrcL: Selector, SrcR: Selector)
begin
    UpdateInPlace(Update_And, 4, R(SrcL), R(SrcR));
end;

func Execute_SW_OR(SrcL: Selector, SrcR: Selector)
begin
    UpdateInPlace(Update_Or, 4, R(SrcL), R(SrcR));
end;

func Execute_SW_SMAX(SrcL: Selector, SrcR: Selector)
begin
    UpdateInPlace(Update_Max, 4, R(SrcL), R(SrcR));
end;

func Execute_SW_SMIN(SrcL: Selector, SrcR: Selector)
begin
    UpdateInPlace(Update_Min, 4, R(SrcL), R(SrcR));
end;

func Execute_SW_UMAX(SrcL: Selector, SrcR: Selector)
begin
    UpdateInPlace(Update_MaxUnsigned, 4, R(SrcL), R(SrcR));
end;

func Execute_SW_UMIN(SrcL: Selector, SrcR: Selector)
begin
    UpdateInPlace(Update_MinUnsigned, 4, R(SrcL), R(SrcR));
end;

func Execute_SW_XOR(SrcL: Selector, SrcR: Selector)
begin
    UpdateInPlace(Update_Xor, 4, R(SrcL), R(SrcR));
end;
