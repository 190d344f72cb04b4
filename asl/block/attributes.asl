// The header commands that describe the operation: B.DIM, B.DATR and B.CATR.

func EnterHeaderCommand()
begin
    if !Block.open then
        BadControl("a header command needs an open block");
    elsif Block.in_body then
        BadControl("a header command cannot follow a scalar instruction of its block");
    end;
    Block.has_header = TRUE;
end;

noreturn func Repeated(what: string)
begin
    BadControl("this block already has " ++ what);
end;

// Only the low 16 bits count.
func SetDimension(index: integer, value: Word)
begin
    EnterHeaderCommand();
    if (if index == 0 then Header.lb0 else if index == 1 then Header.lb1 else Header.lb2) != Absent then
        Repeated("a value for LB" ++ index);
    end;
    case index of
        when 0 => Header.lb0 = UInt(value[15:0]);
        when 1 => Header.lb1 = UInt(value[15:0]);
        when 2 => Header.lb2 = UInt(value[15:0]);
    end;
end;

func SetDataAttributes(layout: integer{0..31}, dtype: DataType, pad: integer{0..3}, comparison: integer{0..7},
                       rounding: integer{0..7}, saturate: boolean, canonicalize: boolean)
begin
    EnterHeaderCommand();
    if Header.data.present then
        Repeated("a B.DATR");
    end;
    Header.data = DataAttributes {
        present = TRUE, layout = layout, dtype = dtype, pad = pad, comparison = comparison, rounding = rounding,
        saturate = saturate, canonicalize = canonicalize
    };
end;

func SetControlAttributes(traps: boolean, atomic: boolean, acquire: boolean, release: boolean, far: boolean,
                          reduces: boolean)
begin
    EnterHeaderCommand();
    if Header.control.present then
        Repeated("a B.CATR");
    end;
    Header.control = ControlAttributes {
        present = TRUE, traps = traps, atomic = atomic, acquire = acquire, release = release, far = far,
        reduces = reduces
    };
end;
