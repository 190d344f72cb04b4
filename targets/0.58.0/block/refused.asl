// 0.58.0 encodes these commands, but does not let them run.

func Execute_FENTRY()
begin
    RefuseCommand();
end;

func Execute_FEXIT()
begin
    RefuseCommand();
end;

func Execute_FRET_RA()
begin
    RefuseCommand();
end;

func Execute_FRET_STK()
begin
    RefuseCommand();
end;

func Execute_HL_QMT()
begin
    RefuseCommand();
end;

func Execute_HL_QPUSH()
begin
    RefuseCommand();
end;

func Execute_HL_QPOP()
begin
    RefuseCommand();
end;
