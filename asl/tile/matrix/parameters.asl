// The parameter words of post-processing. FP19 is the upper 19 bits of a TF32. All other bits must be zero.
//
//     scale    [31:13] a positive, normal FP19; an integer D also takes a signed offset, which starts at bit 37 and
//              is one bit wider than D
//     shift    [35:32] the distance, less one
//     slope    [18:0]  a positive, normal FP19, or +0

constant FP19Bits = 19;
constant ScaleLowBit = 13;
constant ShiftLowBit = 32;
constant ShiftBits = 4;
constant OffsetLowBit = 37;

type ParameterKind of enumeration { ScaleParameter, ShiftParameter, SlopeParameter };

// If `columns` is a tile, it holds one word for each column of D. Otherwise `word` applies to all columns.
type Parameter of record { columns: Tile, word: Word };

func ParameterOfColumn(parameter: Parameter, column: integer) => Word
begin
    return if parameter.columns.allocated then Lane(parameter.columns, column) else parameter.word;
end;

// The width of the offset for a D of this type, or 0 if the type takes no offset.
readonly func OffsetBits(dtype: DataType) => integer{0..17}
begin
    return if IsInteger(dtype) && ElementBits(dtype) <= 16 then (ElementBits(dtype) + 1) as integer{0..17} else 0;
end;

readonly func OffsetOf(word: Word, dtype: DataType) => integer
begin
    return SInt(ASR(LSL(word[OffsetLowBit +: 17], 17 - OffsetBits(dtype)), 17 - OffsetBits(dtype)));
end;

readonly func FP19Value(x: bits(19)) => Number
begin
    return ExactValue(TF32, ZeroExtend{64}(x :: Zeros{13}));
end;

pure func IsPositiveNormalFP19(x: bits(19)) => boolean
begin
    return UInt(x[18:10]) IN {1..254};
end;

// `dtype` is the type of D.
readonly func IsLegalParameter(kind: ParameterKind, dtype: DataType, word: Word) => boolean
begin
    case kind of
        when ScaleParameter =>
            return IsPositiveNormalFP19(word[ScaleLowBit +: FP19Bits]) && IsZero(word[ScaleLowBit - 1:0]) &&
                   IsZero(word[OffsetLowBit - 1:ScaleLowBit + FP19Bits]) &&
                   IsZero(LSR(word, OffsetLowBit + OffsetBits(dtype)));
        when ShiftParameter => return IsZero(word[63:ShiftLowBit + ShiftBits]) && IsZero(word[ShiftLowBit - 1:0]);
        when SlopeParameter =>
            return IsZero(word) || (IsZero(word[63:FP19Bits]) && IsPositiveNormalFP19(word[0 +: FP19Bits]));
    end;
end;

readonly func ParameterRule(kind: ParameterKind, dtype: DataType) => string
begin
    let offset = if OffsetBits(dtype) == 0 then "" else ", an offset in bits " ++ (36 + OffsetBits(dtype)) ++ ":37";
    case kind of
        when ScaleParameter => return "a positive, normal FP19 scale in bits 31:13" ++ offset ++ ", and nothing else";
        when ShiftParameter => return "a shift in bits 35:32, and nothing else";
        when SlopeParameter => return "a slope in bits 18:0 that is +0 or a positive, normal FP19, and nothing else";
    end;
end;

// A parameter from register n of B.IOR. Without a B.IOR the word is zero, and is not checked.
func RegisterParameter(n: integer, kind: ParameterKind, dtype: DataType) => Parameter
begin
    let word = RegisterOperand(n, Zeros{64});
    if Header.has_registers && !IsLegalParameter(kind, dtype, word) then
        BadTile("source " ++ (n + 1) ++ " of B.IOR is " ++ Hex(word) ++ "; it must have " ++
                ParameterRule(kind, dtype));
    end;
    return Parameter { columns = NoTile, word = word };
end;

// A parameter from source tile n of the block.
func TileParameter(n: integer, columns: integer, kind: ParameterKind, dtype: DataType) => Parameter
begin
    let tile = RowMajorSource(n, U64, 1, columns);
    let lane = FirstIllegalParameter(tile, kind, dtype);
    if lane >= 0 then
        BadTile(LaneText(tile, lane) ++ " is " ++ Hex(Lane(tile, lane)) ++ "; it must have " ++
                ParameterRule(kind, dtype));
    end;
    return Parameter { columns = tile, word = Zeros{64} };
end;

// The first column whose word is not legal, or -1.
func FirstIllegalParameter(tile: Tile, kind: ParameterKind, dtype: DataType) => integer
begin
    pragma loop tile.lanes;
    for lane = 0 to tile.lanes - 1 do
        if !IsLegalParameter(kind, dtype, Lane(tile, lane)) then
            return lane;
        end;
    end;
    return -1;
end;
