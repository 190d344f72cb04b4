// What each step costs, for --stats and compare. WriteCommits gives these words in place of the step's record.
// commits.py gives their layout, as the constants Cost_<name> and CostWords.

// An operation's number is its place here, counted from 1.
var OperationsSeen: array [[MostOperations]] of string;
var OperationCount: integer{0..MostOperations};

// The host follows the writes to this register.
var StackPointer: Word;

// Whether the host wants the whole step of each operation that stores.
var ShowsTileStores: boolean;

// Gives 0 if there is no room for a new name.
func OperationNumber(name: string) => integer{0..MostOperations}
begin
    for n = 1 to OperationCount do
        if OperationsSeen[[n - 1]] == name then
            return n;
        end;
    end;
    if OperationCount == MostOperations then
        return 0;
    end;
    OperationsSeen[[OperationCount]] = name;
    OperationCount = (OperationCount + 1) as integer{1..MostOperations};
    return OperationCount;
end;

func SetCost(field: integer{0..CostWords - 1}, value: Word)
begin
    Commits[[CommitAt + field]] = value;
end;

// Says whether the operation, if there is one, could be written.
func WriteOperationCost() => boolean
begin
    SetCost(Cost_operation, Zeros{64});
    if !HasRunOperation() then
        return TRUE;
    end;
    let number = OperationNumber(OperationNames[[SlotNumber()]]);
    var loaded = TileBytesRead;
    for lane = 0 to RacingLanesKept - 1 do
        let (size, is_swap) = (RacingLanes[[RacingLaneWords * lane + 2]], RacingLanes[[RacingLaneWords * lane + 4]]);
        loaded = loaded + LowProduct(size, is_swap);
    end;
    SetCost(Cost_operation, number[63:0]);
    SetCost(Cost_operation_loaded, loaded);
    SetCost(Cost_operation_stored, StoredBytesKept[63:0]);
    return number != 0 && !(ShowsTileStores && TileStoresKept > 0);
end;

// Says whether the stack pointer was written at most once.
func WriteStackUse() => boolean
begin
    var writes: integer = 0;
    for n = 0 to WritesKept - 1 do
        let (selector, value) = KeptWrite(n);
        if selector == StackPointer then
            writes = writes + 1;
            SetCost(Cost_sp, value);
        end;
    end;
    var is_read = FALSE;
    for n = 0 to (if writes == 0 then 0 else ReadsKept) - 1 do
        is_read = is_read || Effects[[EffectSlot + FirstRead + 2 * n]] == StackPointer;
    end;
    SetCost(Cost_writes_sp, writes[63:0]);
    SetCost(Cost_reads_sp, AsWord(is_read));
    return writes <= 1;
end;

// Says whether it has written the costs. If not, the host counts the step.
func WriteCosts() => boolean
begin
    if !WriteOperationCost() || !WriteStackUse() then
        return FALSE;
    end;
    var (loaded, stored) = (Zeros{64}, Zeros{64});
    for n = 0 to AccessesKept - 1 do
        let access = AccessKept(n);
        if IsZero(access.is_store) then
            loaded = loaded + access.size;
        else
            stored = stored + access.size;
        end;
    end;
    SetCost(Cost_pc, InstructionAddress);
    SetCost(Cost_pe, RunningPE()[63:0]);
    SetCost(Cost_starts_block, AsWord(Block.open && Block.start == InstructionAddress));
    SetCost(Cost_loaded, loaded);
    SetCost(Cost_stored, stored);
    CommitAt = (CommitAt + CostWords) as integer{0..CommitsCapacity};
    return TRUE;
end;
