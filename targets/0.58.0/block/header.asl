// Header commands may stand anywhere. A later B.DIM, B.DATR or B.CATR replaces an earlier one.

// What Header has no room for.
type HeaderRest of record {
    lb0: Word,  // in full
    lb2: Word,
    masks_differ: boolean,         // among the B.IOT commands
    shared_masks_differ: boolean,  // among the B.IOS commands
    last_repeated: boolean,
    shared_consumed: integer       // how many of the B.IOS commands an operation has used
};

func MakeBlankRest() => HeaderRest
begin
    var rest: HeaderRest;
    return rest;
end;

var MoreHeader: HeaderRest;

func ForgetHeader()
begin
    if Block.has_header then
        Header = BlankHeader;
    end;
    MoreHeader = MakeBlankRest();
end;

func EnterHeaderCommand()
begin
    Block.has_header = TRUE;
end;

// To a shape, a dimension of zero or of more than 16 bits is absent.
func SetDimension(index: integer, value: Word)
begin
    EnterHeaderCommand();
    let dimension: Dimension = if UInt(value) IN {1..65535} then UInt(value[15:0]) else Absent;
    case index of
        when 0 => (Header.lb0, MoreHeader.lb0) = (dimension, value);
        when 1 => Header.lb1 = dimension;
        when 2 => (Header.lb2, MoreHeader.lb2) = (dimension, value);
    end;
end;

// An implementation may offer other layouts, but the release defines none.
func SetDataAttributes(layout: integer{0..31}, dtype: DataType, pad: integer{0..3}, comparison: integer{0..7},
                       rounding: integer{0..7}, saturate: boolean, canonicalize: boolean)
begin
    if layout != 0 then
        BadTile("the layout is " ++ layout ++ "; 0.58.0 has only NORM");
    end;
    EnterHeaderCommand();
    Header.data = DataAttributes {
        present = TRUE, layout = layout, dtype = dtype, pad = pad, comparison = comparison, rounding = rounding,
        saturate = saturate, canonicalize = canonicalize
    };
end;

// These change no result, and B.HINT TRACE starts no block.
func Execute_B_CATR()
begin
    pass;
end;

func Execute_B_HINT()
begin
    pass;
end;

func Execute_B_HINT_TRACE()
begin
    pass;
end;
