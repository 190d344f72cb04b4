// The forms of BSTART that 0.58.3 has dropped. A target that uses these gives StartBlock its calls.

func Execute_BSTART_STD_CALL(simm17: integer)
begin
    AdmitAnywhere();
    StartBlock(StandardBlock, Call, simm17);
end;

func Execute_BSTART_STD_ICALL()
begin
    AdmitAnywhere();
    StartBlock(StandardBlock, IndirectCall, 0);
end;

func Execute_BSTART_FP_CALL(simm17: integer)
begin
    AdmitAnywhere();
    StartBlock(FloatBlock, Call, simm17);
end;

func Execute_BSTART_FP_ICALL()
begin
    AdmitAnywhere();
    StartBlock(FloatBlock, IndirectCall, 0);
end;

// The values 2 to 4 decode, but have no meaning.
func CompressedTransfer(field: integer) => Transfer
begin
    case field of
        when 1 => return FallThrough;
        when 5 => return Indirect;
        when 6 => return IndirectCall;
        when 7 => return Return;
        otherwise => IllegalInstruction("the transfer " ++ field ++ " needs an offset, which this form lacks");
    end;
end;

func Execute_HL_BSTART_CALL(simm25: integer, uimm5: integer)
begin
    AdmitAnywhere();
    StartCall(Call, simm25, uimm5);
end;

// The offset of the other 48-bit forms counts bytes, and is even.
func LongOffset(simm: integer) => integer
begin
    return simm DIVRM 2;
end;

func Execute_HL_BSTART_STD_DIRECT(simm: integer)
begin
    AdmitAnywhere();
    StartBlock(StandardBlock, Direct, LongOffset(simm));
end;

func Execute_HL_BSTART_STD_COND(simm: integer)
begin
    AdmitAnywhere();
    StartBlock(StandardBlock, Conditional, LongOffset(simm));
end;

func Execute_HL_BSTART_STD_CALL(simm: integer)
begin
    AdmitAnywhere();
    StartBlock(StandardBlock, Call, LongOffset(simm));
end;

func Execute_HL_BSTART_STD_FALL()
begin
    AdmitAnywhere();
    StartBlock(StandardBlock, FallThrough, 0);
end;

func Execute_HL_BSTART_FP_DIRECT(simm: integer)
begin
    AdmitAnywhere();
    StartBlock(FloatBlock, Direct, LongOffset(simm));
end;

func Execute_HL_BSTART_FP_COND(simm: integer)
begin
    AdmitAnywhere();
    StartBlock(FloatBlock, Conditional, LongOffset(simm));
end;

func Execute_HL_BSTART_FP_CALL(simm: integer)
begin
    AdmitAnywhere();
    StartBlock(FloatBlock, Call, LongOffset(simm));
end;

func Execute_HL_BSTART_FP_FALL()
begin
    AdmitAnywhere();
    StartBlock(FloatBlock, FallThrough, 0);
end;

func Execute_HL_BSTART_SYS()
begin
    AdmitAnywhere();
    StartBlock(SystemBlock, FallThrough, 0);
end;

func Execute_L_BSTART_STD_DIRECT(simm: integer)
begin
    AdmitAnywhere();
    StartBlock(StandardBlock, Direct, simm);
end;

func Execute_L_BSTART_STD_COND(simm: integer)
begin
    AdmitAnywhere();
    StartBlock(StandardBlock, Conditional, simm);
end;

func Execute_L_BSTART_STD_CALL(simm: integer)
begin
    AdmitAnywhere();
    StartBlock(StandardBlock, Call, simm);
end;

func Execute_L_BSTART_STD_FALL()
begin
    AdmitAnywhere();
    StartBlock(StandardBlock, FallThrough, 0);
end;

func Execute_L_BSTART_FP_DIRECT(simm: integer)
begin
    AdmitAnywhere();
    StartBlock(FloatBlock, Direct, simm);
end;

func Execute_L_BSTART_FP_COND(simm: integer)
begin
    AdmitAnywhere();
    StartBlock(FloatBlock, Conditional, simm);
end;

func Execute_L_BSTART_FP_CALL(simm: integer)
begin
    AdmitAnywhere();
    StartBlock(FloatBlock, Call, simm);
end;

func Execute_L_BSTART_FP_FALL()
begin
    AdmitAnywhere();
    StartBlock(FloatBlock, FallThrough, 0);
end;

func Execute_L_BSTART_SYS()
begin
    AdmitAnywhere();
    StartBlock(SystemBlock, FallThrough, 0);
end;
