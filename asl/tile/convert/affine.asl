// What TQUANT and TDEQUANT share.

constant QuantizedTypes: TypeSet = Only(S8) OR Only(U8);

func RequireStatedResult(types: TypeSet)
begin
    if !Header.data.present || Header.data.dtype == DTYPE_NONE then
        BadTile("it needs a B.DATR that gives the destination's type");
    end;
    RequireTypeIn(Header.data.dtype, types);
end;

// The low half of the first register; 1.0 without a B.IOR.
func ScaleOperand() => bits(64)
begin
    let scale = Wrap(FP32, RegisterOperand(0, One(FP32)));
    if !IsFiniteAndPositive(FP32, scale) then
        BadTile("the scale is " ++ Hex(scale) ++ "; it must be a finite FP32 number above zero");
    end;
    return scale;
end;

// The whole of the second register, which must be a value of the quantized type.
func ZeroPointOperand(dtype: DataType) => bits(64)
begin
    let zero_point = RegisterOperand(1, Zeros{64});
    if Extend(dtype, zero_point) != zero_point then
        BadTile("the zero point is " ++ SInt(zero_point) ++ ", which " ++ TypeName(dtype) ++ " cannot hold");
    end;
    return Wrap(dtype, zero_point);
end;
