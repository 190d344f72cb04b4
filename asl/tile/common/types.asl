// The sets of data types that operations accept.

// Bit n stands for the type with code n.
type TypeSet of bits(32);

pure func Only(dtype: DataType) => TypeSet
begin
    return LSL(Zeros{32} + 1, dtype);
end;

// The formats that extensions add: all of them, those that they allow in one kind of operation, or the packed ones.
type AddedUse of enumeration { Use_Any, Use_Arithmetic, Use_Matrix, Use_MX, Use_Packed };

pure impdef func AddedTypes(use: AddedUse) => TypeSet
begin
    return Zeros{32};
end;

constant WholeByteIntegers: TypeSet =
    Only(S64) OR Only(S32) OR Only(S16) OR Only(S8) OR Only(U64) OR Only(U32) OR Only(U16) OR Only(U8);

constant ArithmeticFloats: TypeSet =
    Only(FP64) OR Only(FP32) OR Only(TF32) OR Only(HF32) OR Only(FP16) OR Only(BF16) OR Only(E4M3) OR Only(E5M2) OR
    AddedTypes(Use_Arithmetic);

constant ArithmeticTypes: TypeSet = ArithmeticFloats OR WholeByteIntegers;

constant NibbleTypes: TypeSet =
    Only(E2M1X2) OR Only(E1M2X2) OR Only(HiF4X2) OR Only(S4X2) OR Only(U4X2) OR AddedTypes(Use_Packed);

constant WideTypes: TypeSet = Only(FP64) OR Only(S64) OR Only(U64);

// FP32, FP16, BF16 and the integers of one, two and four bytes.
constant BasicTypes: TypeSet =
    Only(FP32) OR Only(FP16) OR Only(BF16) OR Only(S32) OR Only(S16) OR Only(S8) OR Only(U32) OR Only(U16) OR Only(U8);

func RequireTypeIn(dtype: DataType, allowed: TypeSet)
begin
    if allowed[dtype] == '0' then
        var names = "";
        for code = 0 to 31 do
            if allowed[code] == '1' && IsDataType(code) then
                names = names ++ " " ++ TypeName(code);
            end;
        end;
        BadTile("the type is " ++ TypeName(dtype) ++ "; it must be one of" ++ names);
    end;
end;
