// B.FPATR: says what becomes of the sums of a matrix operation. Every matrix block has one, ahead of its operands.
//
//     PreQuantMode    how the sums are scaled, and the type of D: see QuantizationMode
//     ReluMode        negative sums: 0 as the others; 1 become zero; 2 take a slope from B.IOR; 3 one from a tile
//     GroupNCode      the columns in a group: 1 for 8, and n from 2 to 9 for 16 * (n - 1)
//     RowMaxEn        one more destination gets the greatest sum of each row
//     GroupMaxEn      one more destination gets the greatest sum of each group of columns
//     RowMaxInit      the row maxima include those of one more source
//     MaxAbsEn        the maxima are of magnitudes
//     TransA, TransB  the shared tile holds the transpose of that factor

func SetPostProcessing(quantization: integer{0..63}, activation: integer{0..7}, group_code: integer{0..15},
                       row_max: boolean, group_max: boolean, row_max_init: boolean, max_abs: boolean,
                       transpose_a: boolean, transpose_b: boolean)
begin
    EnterHeaderCommand();
    if Header.post.present then
        Repeated("a B.FPATR");
    elsif Block.kind != MatrixBlock then
        BadControl("only a matrix block takes a B.FPATR");
    elsif Header.has_registers || Header.tile_commands > 0 || Header.shared > 0 then
        BadControl("B.FPATR must come before B.IOR, B.IOT and B.IOS");
    elsif row_max_init && !row_max then
        BadTile("RowMaxInit needs RowMaxEn");
    elsif group_max != (group_code != 0) then
        BadTile("GroupNCode is " ++ group_code ++ "; it must be 1 to 9 with GroupMaxEn, and 0 without");
    elsif max_abs && !row_max && !group_max then
        BadTile("MaxAbsEn needs RowMaxEn or GroupMaxEn");
    end;
    Header.post = PostProcessing {
        present = TRUE, quantization = quantization, activation = activation, group_code = group_code,
        row_max = row_max, group_max = group_max, row_max_init = row_max_init, max_abs = max_abs,
        transpose_a = transpose_a, transpose_b = transpose_b
    };
end;

func Execute_B_FPATR(PreQuantMode: integer{0..63}, ReluMode: integer{0..7}, GroupNCode: integer{0..15},
                     RowMaxEn: integer{0..1}, GroupMaxEn: integer{0..1}, RowMaxInit: integer{0..1},
                     MaxAbsEn: integer{0..1}, TransA: integer{0..1}, TransB: integer{0..1})
begin
    SetPostProcessing(PreQuantMode, ReluMode, GroupNCode, RowMaxEn == 1, GroupMaxEn == 1, RowMaxInit == 1,
                      MaxAbsEn == 1, TransA == 1, TransB == 1);
end;

// Where a parameter is: nowhere, in a register of B.IOR, or in a 1 x N tile of U64 with one for each column.
type ParameterPlace of enumeration { Nowhere, InRegister, PerColumn };

// The type of the sums that a PreQuantMode takes, the type of D, and where its parameter is.
pure func QuantizationMode(code: integer{0..63}, sum_type: DataType) => (DataType, DataType, ParameterPlace)
begin
    case code of
        when 0  => return (sum_type, sum_type, Nowhere);    // NoQuant
        when 1  => return (FP32, FP16, Nowhere);            // F322F16
        when 2  => return (S32,  S8,   PerColumn);          // VREQ8
        when 3  => return (S32,  S8,   InRegister);         // REQ8
        when 4  => return (S32,  FP16, PerColumn);          // VDEQF16
        when 5  => return (S32,  FP16, InRegister);         // DEQF16
        when 12 => return (S32,  S16,  PerColumn);          // VSHIFTS322S16
        when 13 => return (S32,  S16,  InRegister);         // SHIFTS322S16
        when 16 => return (FP32, BF16, Nowhere);            // F322BF16
        when 17 => return (S32,  S4X2, InRegister);         // REQ4
        when 18 => return (S32,  S4X2, PerColumn);          // VREQ4
        when 19 => return (S32,  S16,  InRegister);         // DEQS16
        when 20 => return (S32,  S16,  PerColumn);          // VDEQS16
        when 23 => return (FP32, S8,   PerColumn);          // VQF322B8_PRE
        when 24 => return (FP32, S8,   InRegister);         // QF322B8_PRE
        when 25 => return (FP32, HiF8, InRegister);         // QF322HIF8_PRE
        when 26 => return (FP32, E4M3, InRegister);         // QF322FP8_PRE
        when 27 => return (FP32, FP32, InRegister);         // QF322F32_PRE
        when 28 => return (FP32, HiF8, PerColumn);          // VQF322HIF8_PRE
        when 32 => return (FP32, FP16, InRegister);         // QF322F16_PRE
        when 33 => return (FP32, FP16, PerColumn);          // VQF322F16_PRE
        when 34 => return (FP32, BF16, InRegister);         // QF322BF16_PRE
        when 35 => return (S32,  BF16, InRegister);         // QS322BF16_PRE
        when 36 => return (FP32, BF16, PerColumn);          // VQF322BF16_PRE
        when 37 => return (FP32, E4M3, PerColumn);          // VQF322FP8_PRE
        when 38 => return (FP32, FP32, PerColumn);          // VQF322F32_PRE
        when 39 => return (S32,  BF16, PerColumn);          // VQS322BF16_PRE
    end;
end;

// These two modes shift where the others scale.
pure func IsShiftMode(code: integer{0..63}) => boolean
begin
    return code IN {12, 13};
end;

pure func SlopePlace(activation: integer{0..7}) => ParameterPlace
begin
    return if activation == 2 then InRegister else if activation == 3 then PerColumn else Nowhere;
end;

pure func GroupColumns(group_code: integer{0..15}) => integer
begin
    return if group_code == 1 then 8 else 16 * (group_code - 1);
end;
