// Conversions from 32 or 64 bits to any float type or integer width. None saturates. Of an X2 type they give one lane.

func ConvertFloat(code: SourceType, to_type: DataType, dst: Selector, value: Word)
begin
    let dtype = FloatType(code);
    R(dst) = ScalarToFloat(dtype, to_type, Wrap(dtype, value));
end;

func Execute_FCVT(SrcType: SourceType, DstType: DataType, RegDst: Selector, SrcL: Selector)
begin
    ConvertFloat(SrcType, DstType, RegDst, R(SrcL));
end;

// SCVTF and UCVTF.
func ConvertFromInteger(sign: Signedness, code: SourceType, to_type: DataType, dst: Selector, value: Word)
begin
    let whole = Widened(value, if code == 0 then 64 else 32, sign);
    R(dst) = ScalarToFloat(if sign == Signed then S64 else U64, to_type, whole);
end;

func Execute_SCVTF(SrcType: SourceType, DstType: DataType, RegDst: Selector, SrcL: Selector)
begin
    ConvertFromInteger(Signed, SrcType, DstType, RegDst, R(SrcL));
end;

func Execute_UCVTF(SrcType: SourceType, DstType: DataType, RegDst: Selector, SrcL: Selector)
begin
    ConvertFromInteger(Unsigned, SrcType, DstType, RegDst, R(SrcL));
end;

// FCVTA, FCVTM, FCVTN, FCVTP and FCVTZ. Codes 0 to 6 are unsigned integers of 64, 32, ... 1 bits, and 8 to 14 are
// the signed ones. Code 7 is the same as 6.
func ConvertToInteger(mode: RoundingMode, code: SourceType, to_code: integer{0..31}, dst: Selector, value: Word)
begin
    let dtype = FloatType(code);
    let width = Max(64 >> (to_code MOD 8), 1) as integer{1..64};
    R(dst) = ScalarToInteger(dtype, width, if to_code >= 8 then Signed else Unsigned, mode, Wrap(dtype, value));
end;

func Execute_FCVTA(SrcType: SourceType, DstType: integer{0..31}, RegDst: Selector, SrcL: Selector)
begin
    ConvertToInteger(RNA, SrcType, DstType, RegDst, R(SrcL));
end;

func Execute_FCVTM(SrcType: SourceType, DstType: integer{0..31}, RegDst: Selector, SrcL: Selector)
begin
    ConvertToInteger(RTM, SrcType, DstType, RegDst, R(SrcL));
end;

func Execute_FCVTN(SrcType: SourceType, DstType: integer{0..31}, RegDst: Selector, SrcL: Selector)
begin
    ConvertToInteger(RNE, SrcType, DstType, RegDst, R(SrcL));
end;

func Execute_FCVTP(SrcType: SourceType, DstType: integer{0..31}, RegDst: Selector, SrcL: Selector)
begin
    ConvertToInteger(RTP, SrcType, DstType, RegDst, R(SrcL));
end;

func Execute_FCVTZ(SrcType: SourceType, DstType: integer{0..31}, RegDst: Selector, SrcL: Selector)
begin
    ConvertToInteger(RTZ, SrcType, DstType, RegDst, R(SrcL));
end;
