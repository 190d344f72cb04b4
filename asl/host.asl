// What the host calls between instructions.

func ReadGPR(register: integer{0..23}) => Word
begin
    return GPR[[register]];
end;

// Sets a register on every PE that this stream drives.
func SetGPR(register: integer{0..23}, value: Word)
begin
    if register != 0 then
        GPR[[register]] = value;
        DistinctGPRs[register] = '0';
        for peer = 0 to 2 do
            PeerGPR[[24 * peer + register]] = value;
        end;
    end;
end;

func SetGPROnPE(pe: PENumber, register: integer{0..23}, value: Word)
begin
    if StreamCount == 4 then
        SetGPR(register, value);
    elsif register != 0 then
        for peer = 1 to 3 do
            PeerGPR[[24 * (peer - 1) + register]] = if peer == pe then value else RegisterOnPE(peer, register);
        end;
        if pe == 0 then
            GPR[[register]] = value;
        end;
        DistinctGPRs[register] = '1';
    end;
end;

// A newly loaded program starts outside any block, with no command half done.
func AbandonBlock()
begin
    Block = NoBlock;
    Header = BlankHeader;
    Frame.unfinished = FALSE;
    Copy.unfinished = FALSE;
    WaitingPEs = '0000';
    ArrivedPEs = '0000';
    LeavingPEs = '0000';
end;

// The name of the open block's tile operation, or "".
func PendingOperation() => string
begin
    return if IsTileBlock() then DescribeTileOperation(Block.kind, Block.selector).name else "";
end;

// The pc is odd, or the instruction there does not lie within memory.
func RefuseFetch(length: integer{2, 4, 6, 8})
begin
    BeginStep(length);
    RequireEven(PC);
    FaultAt(Fault_InstructionPage, PC, "its " ++ length ++ " bytes are not mapped; memory ends at " ++ Hex(LastMapped));
end;
