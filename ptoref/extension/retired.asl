// Functions that ptoref's own ASL no longer has. They join an extension of any version that names one.

func SwapLanesInTurn(dst: Tile, base: Word, indices: Tile, expected: Tile, replacement: Tile)
begin
    SwapLanes(dst, base, indices, expected, replacement);
end;

func ArriveUnseen()
begin
    if BlockIsMeeting() then
        Arrive(MeetingMembers());
    end;
end;
