// The codes above 1 are types of a half and of a byte.
func RequireResultType(code: integer{0..31})
begin
    if code > 1 then
        throw NotModelled { reason = "scalar floating point on a type of fewer than 32 bits" };
    end;
end;

func FloatType(code: SourceType) => DataType
begin
    RequireResultType(code);
    return if code == 0 then FP64 else FP32;
end;
