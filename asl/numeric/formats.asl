// The data types. Each is one row of data, and the arithmetic reads nothing but the row.
//
// A value is always a bits(64): the element's bits, zero-extended. One lane of an X2 type is one element.

// The ISA's five-bit type code.
type DataType of integer{0..31};

constant FP64: DataType = 0;
constant FP32: DataType = 1;
constant TF32: DataType = 2;
constant HF32: DataType = 3;
constant FP16: DataType = 4;
constant BF16: DataType = 5;
constant HiF8: DataType = 6;
constant E4M3: DataType = 7;
constant E5M2: DataType = 8;
constant E3M2: DataType = 9;
constant E2M3: DataType = 10;
constant E2M1X2: DataType = 11;
constant E1M2X2: DataType = 12;
constant E8M0: DataType = 13;
constant HiF4X2: DataType = 14;
constant S64: DataType = 16;
constant S32: DataType = 17;
constant S16: DataType = 18;
constant S8: DataType = 19;
constant S4X2: DataType = 20;
constant U64: DataType = 24;
constant U32: DataType = 25;
constant U16: DataType = 26;
constant U8: DataType = 27;
constant U4X2: DataType = 28;
constant DTYPE_NONE: DataType = 31;

pure func FormatRow(dtype: DataType) => (string, Format)
begin
    case dtype of
        //                                          bits  exponent  mantissa  padding
        when FP64   => return ("FP64",   FloatFormat(64,     11,       52,       0,    Specials_IEEE));
        when FP32   => return ("FP32",   FloatFormat(32,      8,       23,       0,    Specials_IEEE));
        when TF32   => return ("TF32",   FloatFormat(32,      8,       10,      13,    Specials_IEEE));
        when HF32   => return ("HF32",   FloatFormat(32,      8,       11,      12,    Specials_IEEE));
        when FP16   => return ("FP16",   FloatFormat(16,      5,       10,       0,    Specials_IEEE));
        when BF16   => return ("BF16",   FloatFormat(16,      8,        7,       0,    Specials_IEEE));
        when E4M3   => return ("E4M3",   FloatFormat( 8,      4,        3,       0,    Specials_NaNOnly));
        when E5M2   => return ("E5M2",   FloatFormat( 8,      5,        2,       0,    Specials_IEEE));
        when E3M2   => return ("E3M2",   FloatFormat( 8,      3,        2,       0,    Specials_None));
        when E2M3   => return ("E2M3",   FloatFormat( 8,      2,        3,       0,    Specials_None));
        when E2M1X2 => return ("E2M1X2", FloatFormat( 4,      2,        1,       0,    Specials_None));
        when E1M2X2 => return ("E1M2X2", FloatFormat( 4,      1,        2,       0,    Specials_None));
        when HiF4X2 => return ("HiF4X2", FloatFormat( 4,      1,        2,       0,    Specials_None));
        when HiF8   => return ("HiF8",   TaperedFormat());
        when E8M0   => return ("E8M0",   ScaleFormat());
        when S64    => return ("S64",    IntegerFormat(64, Encoding_Signed));
        when S32    => return ("S32",    IntegerFormat(32, Encoding_Signed));
        when S16    => return ("S16",    IntegerFormat(16, Encoding_Signed));
        when S8     => return ("S8",     IntegerFormat( 8, Encoding_Signed));
        when S4X2   => return ("S4X2",   IntegerFormat( 4, Encoding_Signed));
        when U64    => return ("U64",    IntegerFormat(64, Encoding_Unsigned));
        when U32    => return ("U32",    IntegerFormat(32, Encoding_Unsigned));
        when U16    => return ("U16",    IntegerFormat(16, Encoding_Unsigned));
        when U8     => return ("U8",     IntegerFormat( 8, Encoding_Unsigned));
        when U4X2   => return ("U4X2",   IntegerFormat( 4, Encoding_Unsigned));
        when DTYPE_NONE => return ("DTYPE_NONE", BlankFormat(8, Encoding_None));
        otherwise   => return AddedFormatRow(dtype);
    end;
end;

// An extension replaces this function to define formats for the unused codes.
pure impdef func AddedFormatRow(dtype: DataType) => (string, Format)
begin
    return ReservedRow();
end;

// How many elements along K share one MX scale.
constant ScaleBlock = 32;

// The type of a factor's scales, and how many elements share one. An extension's format may have its own.
pure impdef func ScalesOf(dtype: DataType) => (DataType, integer{1..256})
begin
    return (E8M0, ScaleBlock);
end;

pure func ReservedRow() => (string, Format)
begin
    return ("reserved", BlankFormat(8, Encoding_None));
end;

pure func TabulateFormats() => array[[32]] of Format
begin
    var table: array[[32]] of Format;
    for code = 0 to 31 do
        let (-, format) = FormatRow(code);
        table[[code]] = format;
    end;
    return table;
end;

let Formats: array[[32]] of Format = TabulateFormats();

pure func TypeName(dtype: DataType) => string
begin
    let (name, -) = FormatRow(dtype);
    return name;
end;

// FALSE for the reserved codes and for DTYPE_NONE.
readonly func IsDataType(code: integer) => boolean
begin
    return code >= 0 && code <= 31 && Formats[[code]].encoding != Encoding_None;
end;

readonly func ElementBits(dtype: DataType) => integer{4, 8, 16, 32, 64}
begin
    return Formats[[dtype]].width;
end;

readonly func IsFloat(dtype: DataType) => boolean
begin
    return Formats[[dtype]].encoding IN {Encoding_Float, Encoding_Tapered, Encoding_Scale};
end;

readonly func IsInteger(dtype: DataType) => boolean
begin
    return Formats[[dtype]].encoding IN {Encoding_Signed, Encoding_Unsigned};
end;

// Whether this is a signed integer type. It is FALSE for every float.
readonly func IsSigned(dtype: DataType) => boolean
begin
    return Formats[[dtype]].encoding == Encoding_Signed;
end;
