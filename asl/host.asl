// What the host calls between instructions.

func ReadGPR(register: integer{0..23}) => Word
begin
    return GPR[[register]];
end;

// Sets a register on all four PEs.
func SetGPR(register: integer{0..23}, value: Word)
begin
    if register != 0 then
        GPR[[register]] = value;
        PeerGPR[[register]] = value;
    end;
end;

// A newly loaded program starts outside any block, with no command half done.
func AbandonBlock()
begin
    Block = NoBlock;
    Header = BlankHeader;
    Frame.unfinished = FALSE;
    Copy.unfinished = FALSE;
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
