// What B.DATR means to a tile operation.

noreturn func UnusedField(field: string, value: integer)
begin
    BadTile("it has no use for the " ++ field ++ " field of B.DATR, which is " ++ value ++ " and must be 0");
end;

func RequireAttributes()
begin
    if !Header.data.present then
        return;
    end;
    let data = Header.data;
    // The toolchain writes DTYPE_NONE where it has no type to give (erratum E6).
    let names_type = data.dtype != 0 && !(Profile == Hardware && data.dtype == DTYPE_NONE);
    if names_type && !Operation.takes_dtype then
        UnusedField("type", data.dtype);
    elsif data.layout != 0 && !Operation.takes_layout then
        UnusedField("layout", data.layout);
    elsif data.pad != 0 && !Operation.takes_pad then
        UnusedField("pad", data.pad);
    elsif data.comparison != 0 && !Operation.takes_comparison then
        UnusedField("cmode", data.comparison);
    elsif data.rounding != 0 && !Operation.takes_rounding then
        UnusedField("rmode", data.rounding);
    elsif data.saturate && !Operation.takes_saturate then
        UnusedField("sat", 1);
    elsif data.canonicalize && !Operation.takes_canonicalize then
        UnusedField("canonicalize", 1);
    end;
end;

// B.DATR's type if it names one, else BSTART's. Under pto-v0 even a field that had to be 0 names FP64 (erratum E6).
func ResultType() => DataType
begin
    let is_read = Header.data.present && (Operation.takes_dtype || Profile == PtoV0);
    return if is_read && Header.data.dtype != DTYPE_NONE then Header.data.dtype else Block.dtype;
end;

func StatedPadding() => Padding
begin
    if !Header.data.present then
        return PadNull;
    end;
    case Header.data.pad of
        when 0 => return PadZero;
        when 1 => return PadMax;
        when 2 => return PadMin;
        when 3 => return PadNull;
    end;
end;

func StatedComparison() => Comparison
begin
    case Header.data.comparison of
        when 0 => return EQ;
        when 1 => return NE;
        when 2 => return LT;
        when 3 => return GT;
        when 4 => return LE;
        when 5 => return GE;
    end;
end;

// The layout field names a conversion, such as ND2NZ. Gives its two ends.
func LayoutConversion() => (Layout, Layout)
begin
    case Header.data.layout of
        when 0 => return (RowMajor, RowMajor);
        when 1 => return (RowMajor, ColumnMajor);
        when 3 => return (RowMajor, FractalZN);
        when 4 => return (RowMajor, FractalNZ);
        when 6 => return (ColumnMajor, RowMajor);
        when 8 => return (ColumnMajor, FractalZN);
        when 9 => return (ColumnMajor, FractalNZ);
        when 17 => return (FractalZN, RowMajor);
        when 18 => return (FractalZN, ColumnMajor);
        when 20 => return (FractalZN, FractalNZ);
        when 21 => return (RowMajor, CubeM32);
        when 22 => return (RowMajor, CubeM16);
        when 23 => return (RowMajor, CubeN8);
        when 24 => return (CubeM32, RowMajor);
        when 25 => return (CubeM16, RowMajor);
        when 26 => return (CubeN8, RowMajor);
        when 27 => return (FractalNZ, RowMajor);
        when 28 => return (FractalNZ, ColumnMajor);
        when 30 => return (FractalNZ, FractalZN);
    end;
end;

func SourceLayout() => Layout
begin
    let (layout, -) = LayoutConversion();
    return layout;
end;

func ResultLayout() => Layout
begin
    let (-, layout) = LayoutConversion();
    return layout;
end;

func ConvertsCube() => boolean
begin
    return Header.data.present && (IsCube(SourceLayout()) || IsCube(ResultLayout()));
end;
