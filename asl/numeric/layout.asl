// What follows from a row of formats.asl: the masks, limits and special codes of the format.

type FormatEncoding of enumeration {
    Encoding_None,
    Encoding_Signed,        // two's complement
    Encoding_Unsigned,
    Encoding_Float,         // sign, biased exponent, mantissa
    Encoding_Tapered,       // HiF8: see tapered.asl
    Encoding_Scale          // E8M0: a biased exponent alone
};

// Which codes of a float stand for infinities and NaNs.
type FormatSpecials of enumeration {
    Specials_IEEE,          // the last binade holds infinity and the NaNs
    Specials_NaNOnly,       // the last code is a NaN
    Specials_None,          // every code is a number
    Specials_FNUZ           // the code of -0 is the one NaN
};

type Format of record {
    encoding: FormatEncoding,
    width: integer{4, 8, 16, 32, 64},
    exponent_bits: integer{0..11},
    mantissa_bits: integer{0..52},
    padding: integer{0..31},            // zero bits below the mantissa
    bias: integer{0..1023},             // the least normal of a float is 2^(1 - bias)
    underflows: boolean,                // whether a tiny result can raise UF
    saturates: boolean,                 // whether overflow stops at the largest value even without Sat
    is_fnuz: boolean,

    // Masks. A format without such a bit has zero.
    element: bits(64),
    valid: bits(64),                    // the bits that may be one
    sign: bits(64),
    quiet: bits(64),                    // clear in a signaling NaN

    // Codes. A format without such a value has zero.
    one: bits(64),
    largest: bits(64),
    infinity: bits(64),
    nan: bits(64),
    last_number: bits(64)               // greater magnitudes are NaNs
};

pure func PowerOfTwo(position: integer) => bits(64)
begin
    return LSL(1[63:0], position);
end;

pure func BlankFormat(width: integer{4, 8, 16, 32, 64}, encoding: FormatEncoding) => Format
begin
    var format: Format;
    format.encoding = encoding;
    format.width = width;
    format.element = PowerOfTwo(width) - 1;
    format.valid = format.element;
    format.last_number = format.element;
    return format;
end;

pure func IntegerFormat(width: integer{4, 8, 16, 32, 64}, encoding: FormatEncoding) => Format
begin
    var format = BlankFormat(width, encoding);
    if encoding == Encoding_Signed then
        format.sign = PowerOfTwo(width - 1);
    end;
    format.one = 1[63:0];
    format.largest = format.element XOR format.sign;
    return format;
end;

pure func FloatFormat(width: integer{4, 8, 16, 32, 64}, exponent_bits: integer{1..11}, mantissa_bits: integer{1..52},
                      padding: integer{0..31}, specials: FormatSpecials) => Format
begin
    let last_place = PowerOfTwo(padding);
    let binade = PowerOfTwo(padding + mantissa_bits);

    var format = BlankFormat(width, Encoding_Float);
    format.exponent_bits = exponent_bits;
    format.mantissa_bits = mantissa_bits;
    format.padding = padding;
    format.bias = Max((1 << (exponent_bits - 1)) - 1, 1) as integer{0..1023};
    format.underflows = width > 4;                                      // C8
    format.sign = LSL(binade, exponent_bits);
    format.valid = LSL(format.sign, 1) - last_place;
    format.one = LSL(format.bias[63:0], padding + mantissa_bits);

    let last_code = format.sign - last_place;
    case specials of
        when Specials_IEEE =>
            format.infinity = format.sign - binade;
            format.quiet = LSR(binade, 1);
            format.nan = format.infinity OR format.quiet;
            format.largest = format.infinity - last_place;
        when Specials_NaNOnly =>
            format.nan = last_code;
            format.largest = last_code - last_place;
        when Specials_None =>
            format.largest = last_code;
        when Specials_FNUZ =>
            format.is_fnuz = TRUE;
            format.nan = format.sign;
            format.largest = last_code;
    end;
    format.last_number = if specials == Specials_IEEE then format.infinity else format.largest;
    return format;
end;

// A float that an extension declares. It may have its own bias, and may saturate on overflow.
pure func AddedFloat(layout: Format, bias: integer{1..255}, saturates: boolean) => Format
begin
    var format = layout;
    format.bias = bias;
    format.one = LSL(bias[63:0], format.mantissa_bits);
    format.saturates = saturates;
    return format;
end;

// HiF8 has no fixed fields. The mantissa width and the bias here describe its least normal value, 2^-15, because IsTiny
// compares results with that value (C7).
pure func TaperedFormat() => Format
begin
    var format = BlankFormat(8, Encoding_Tapered);
    format.mantissa_bits = 1;
    format.bias = 16;
    format.underflows = TRUE;
    format.sign = 0x80[63:0];
    format.one = 0x08[63:0];
    format.largest = 0x6E[63:0];
    format.infinity = 0x6F[63:0];
    format.nan = 0x80[63:0];
    return format;
end;

pure func ScaleFormat() => Format
begin
    var format = BlankFormat(8, Encoding_Scale);
    format.exponent_bits = 8;
    format.bias = 127;
    format.underflows = TRUE;
    format.one = 0x7F[63:0];
    format.largest = 0xFE[63:0];
    format.last_number = format.largest;
    format.nan = 0xFF[63:0];
    return format;
end;
