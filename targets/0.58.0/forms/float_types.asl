// Every value of SrcType and DstType decodes. Those that name no type fault when they run.

func FloatType(code: SourceType) => DataType
begin
    if code > 1 then
        IllegalInstruction("there is no source type " ++ code);
    end;
    return if code == 0 then FP64 else FP32;
end;

func RequireResultType(code: integer{0..31})
begin
    if code > 14 then
        IllegalInstruction("there is no destination type " ++ code);
    end;
end;

func ConvertFloat(code: SourceType, to_type: DataType, dst: Selector, value: Word)
begin
    RequireResultType(to_type);
    let dtype = FloatType(code);
    R(dst) = ScalarToFloat(dtype, to_type, Wrap(dtype, value));
end;

func ConvertFromInteger(sign: Signedness, code: SourceType, to_type: DataType, dst: Selector, value: Word)
begin
    RequireResultType(to_type);
    let whole = Widened(value, ElementBits(FloatType(code)), sign);
    R(dst) = ScalarToFloat(if sign == Signed then S64 else U64, to_type, whole);
end;

func ConvertToInteger(mode: RoundingMode, code: SourceType, to_code: integer{0..31}, dst: Selector, value: Word)
begin
    RequireResultType(to_code);
    let (dtype, width) = (FloatType(code), Max(64 >> (to_code MOD 8), 1) as integer{1..64});
    R(dst) = ScalarToInteger(dtype, width, if to_code >= 8 then Signed else Unsigned, mode, Wrap(dtype, value));
end;
