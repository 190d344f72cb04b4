// The procedures of version 1 that took operands, where those of the same names now take the fields of a form.
// They join an extension of that version if it calls one.

func Execute_ADD(width: Width, dst: Selector, left: Word, right: Word)
begin
    WriteResult(dst, width, left + right);
end;

func Execute_AND(width: Width, dst: Selector, left: Word, right: Word)
begin
    WriteResult(dst, width, left AND right);
end;

func Execute_BCNT(dst: Selector, value: Word, first: BitNumber, length: FieldLength)
begin
    R(dst) = BitCount(FieldOf{length}(value, first))[63:0];
end;

func Execute_BFI(dst: Selector, value: Word, field: Word, first: BitNumber, last: BitNumber)
begin
    R(dst) = WithField(value, first, (last - first) MOD 64 + 1, field);
end;

func Execute_BIC(dst: Selector, value: Word, first: BitNumber, length: FieldLength)
begin
    R(dst) = WithField(value, first, length, Zeros{64});
end;

func Execute_BIS(dst: Selector, value: Word, first: BitNumber, length: FieldLength)
begin
    R(dst) = WithField(value, first, length, Ones{64});
end;

func Execute_BX(sign: Signedness, dst: Selector, value: Word, first: BitNumber, length: FieldLength)
begin
    R(dst) = Widened(ROR(value, first), length, sign);
end;

func Execute_CCAT(width: Width, low_dst: Selector, high_dst: Selector, high: Word, low: Word, distance: integer{0..127})
begin
    JoinAndShift(width, low_dst, high_dst, high, low, distance);
end;

func Execute_CLZ(dst: Selector, value: Word, first: BitNumber, length: FieldLength)
begin
    R(dst) = CountLeadingZeroBits(FieldOf{length}(value, first))[63:0];
end;

func Execute_CSEL(dst: Selector, predicate: Word, if_set: Word, if_zero: Word)
begin
    R(dst) = if IsZero(predicate) then if_zero else if_set;
end;

func Execute_CTZ(dst: Selector, value: Word, first: BitNumber, length: FieldLength)
begin
    R(dst) = LowestSetBit(FieldOf{length}(value, first))[63:0];
end;

func Execute_DIV(width: Width, sign: Signedness, dst: Selector, left: Word, right: Word)
begin
    WriteQuotient(width, sign, dst, left, right);
end;

func Execute_EXT(width: integer{8, 16, 32}, sign: Signedness, value: Word)
begin
    R(PushT) = Widened(value, width, sign);
end;

func Execute_HL_DIV(width: Width, sign: Signedness, first: Selector, second: Selector, left: Word, right: Word)
begin
    WriteQuotientAndRemainder(width, sign, first, second, left, right);
end;

func Execute_HL_MADD(width: Width, low_dst: Selector, high_dst: Selector, left: Word, right: Word, addend: Word)
begin
    WriteFullProductSum(width, low_dst, high_dst, left, right, addend);
end;

func Execute_HL_MUL(sign: Signedness, low_dst: Selector, high_dst: Selector, left: Word, right: Word)
begin
    WriteFullProduct(sign, low_dst, high_dst, left, right);
end;

func Execute_HL_REM(width: Width, sign: Signedness, first: Selector, second: Selector, left: Word, right: Word)
begin
    WriteRemainderAndQuotient(width, sign, first, second, left, right);
end;

func Execute_MADD(width: Width, dst: Selector, left: Word, right: Word, addend: Word)
begin
    WriteResult(dst, width, LowProduct(left, right) + addend);
end;

func Execute_MAX(sign: Signedness, dst: Selector, left: Word, right: Word)
begin
    WriteGreater(sign, dst, left, right);
end;

func Execute_MIADD(dst: Selector, left: Word, right: Word, factor: integer)
begin
    R(dst) = left + UInt(right) * factor;
end;

func Execute_MIN(sign: Signedness, dst: Selector, left: Word, right: Word)
begin
    WriteLesser(sign, dst, left, right);
end;

func Execute_MOV(dst: Selector, value: Word)
begin
    R(dst) = value;
end;

func Execute_MUL(width: Width, dst: Selector, left: Word, right: Word)
begin
    WriteResult(dst, width, LowProduct(left, right));
end;

func Execute_OR(width: Width, dst: Selector, left: Word, right: Word)
begin
    WriteResult(dst, width, left OR right);
end;

func Execute_REM(width: Width, sign: Signedness, dst: Selector, left: Word, right: Word)
begin
    WriteRemainder(width, sign, dst, left, right);
end;

func Execute_REV(dst: Selector, value: Word, first: BitNumber, length: FieldLength)
begin
    ReverseFieldBytes(dst, value, first, length);
end;

func Execute_SLL(width: Width, dst: Selector, value: Word, distance: Word)
begin
    WriteShiftedLeft(width, dst, value, distance);
end;

func Execute_SRA(width: Width, dst: Selector, value: Word, distance: Word)
begin
    WriteShiftedRightSigned(width, dst, value, distance);
end;

func Execute_SRL(width: Width, dst: Selector, value: Word, distance: Word)
begin
    WriteShiftedRight(width, dst, value, distance);
end;

func Execute_SUB(width: Width, dst: Selector, left: Word, right: Word)
begin
    WriteResult(dst, width, left - right);
end;

func Execute_XOR(width: Width, dst: Selector, left: Word, right: Word)
begin
    WriteResult(dst, width, left XOR right);
end;

func Execute_CAS(size: AccessSize, dst: Selector, address: Word, expected: Word, desired: Word)
begin
    CompareAndSwap(size, dst, address, expected, desired);
end;

func Execute_DMA(source: Word, destination: Word)
begin
    CopyLine(source, destination);
end;

func Execute_LR(size: AccessSize, dst: Selector, address: Word)
begin
    LoadReserved(size, dst, address);
end;

func Execute_SC(size: AccessSize, dst: Selector, value: Word, address: Word)
begin
    StoreConditional(size, dst, value, address);
end;

func Execute_C_SETC_TGT(target: Word)
begin
    Block.target = target;
    Block.target_set = TRUE;
end;

func Execute_SETC(condition: Condition, left: Word, right: Word)
begin
    SetCondition(condition, left, right);
end;

func Execute_CMP(condition: Condition, dst: Selector, left: Word, right: Word)
begin
    WriteTruth(dst, Holds(condition, left, right));
end;

func Execute_JR(base: Word, halfwords: integer)
begin
    JumpToRegister(base, halfwords);
end;

func Execute_SETC_TGT(target: Word)
begin
    Block.target = target;
end;

func Execute_HINT()
begin
    TakeHint();
end;

func Execute_HINT_TRACE()
begin
    StartTracedBlock();
end;

func Execute_MCOPY(destination: Word, source: Word, length: Word)
begin
    CopyBytes(destination, source, length);
end;

func Execute_MSET(destination: Word, value: Word, length: Word)
begin
    FillBytes(destination, value, length);
end;

func Execute_QMT(dst: Selector, address: Word, capacity_source: Selector, create: boolean, suspend: boolean,
                 resume: boolean)
begin
    ManageQueue(dst, address, capacity_source, create, suspend, resume);
end;

func Execute_QPUSH(dst: Selector, address: Word, entry: Word, at_head: boolean)
begin
    PushEntry(dst, address, entry, at_head);
end;

func Execute_QPOP(entry_dst: Selector, status_dst: Selector, address: Word)
begin
    PopEntry(entry_dst, status_dst, address);
end;

func Execute_CVTF(sign: Signedness, code: SourceType, to_type: DataType, dst: Selector, value: Word)
begin
    ConvertFromInteger(sign, code, to_type, dst, value);
end;

func Execute_FABS(code: SourceType, dst: Selector, value: Word)
begin
    let dtype = FloatType(code);
    R(dst) = WithoutSign(dtype, Wrap(dtype, value));
end;

func Execute_FCMP(comparison: Comparison, report: NaNReport, code: SourceType, dst: Selector, left: Word, right: Word)
begin
    CompareFloats(comparison, report, code, dst, left, right);
end;

func Execute_FCVT(code: SourceType, to_type: DataType, dst: Selector, value: Word)
begin
    ConvertFloat(code, to_type, dst, value);
end;

func Execute_FCVTI(mode: RoundingMode, code: SourceType, to_code: integer{0..31}, dst: Selector, value: Word)
begin
    ConvertToInteger(mode, code, to_code, dst, value);
end;

func Execute_FMADD(form: FusedForm, code: SourceType, dst: Selector, left: Word, right: Word, addend: Word)
begin
    FloatOfThree(form, code, dst, left, right, addend);
end;

func Execute_FMAX(code: SourceType, dst: Selector, left: Word, right: Word)
begin
    let dtype = FloatType(code);
    R(dst) = Maximum(dtype, Wrap(dtype, left), Wrap(dtype, right));
end;

func Execute_FMIN(code: SourceType, dst: Selector, left: Word, right: Word)
begin
    let dtype = FloatType(code);
    R(dst) = Minimum(dtype, Wrap(dtype, left), Wrap(dtype, right));
end;

func Execute_ASSERT(value: Word)
begin
    if IsZero(value) then
        FaultAt(Fault_Assert, PC, "the asserted value is zero");
    end;
end;

func Execute_FENCE()
begin
    OrderAccesses();
end;

func Execute_SSRSET(value: Word, address: integer)
begin
    SetSystemRegister(value, address);
end;

func Execute_SSRSWAP(dst: Selector, value: Word, address: integer)
begin
    SwapSystemRegister(dst, value, address);
end;
