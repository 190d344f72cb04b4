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

func Execute_B_DIM_LB0(RegSrc: Selector, uimm17: integer)
begin
    SetDimension(0, R(RegSrc) + uimm17);
end;

func Execute_B_DIM_LB1(RegSrc: Selector, uimm17: integer)
begin
    SetDimension(1, R(RegSrc) + uimm17);
end;

func Execute_B_DIM_LB2(RegSrc: Selector, uimm17: integer)
begin
    SetDimension(2, R(RegSrc) + uimm17);
end;

func Execute_C_B_DIMI(LoopNest: integer{0..3}, imm8: integer)
begin
    SetDimension(LoopNest, imm8[63:0]);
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

func Execute_B_DATR(layout: integer{0..31}, data_type: DataType, PadValueOrByteId: integer{0..3}, CMode: integer{0..7},
                    RMode: integer{0..7}, Sat: integer{0..1}, Canonicalize: integer{0..1})
begin
    SetDataAttributes(layout, data_type, PadValueOrByteId, CMode, RMode, Sat == 1, Canonicalize == 1);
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

func Execute_B_CATR(trap: integer{0..1}, atom: integer{0..1}, aq: integer{0..1}, rl: integer{0..1}, far: integer{0..1},
                    DR: integer{0..1})
begin
    SetControlAttributes(trap == 1, atom == 1, aq == 1, rl == 1, far == 1, DR == 1);
end;
