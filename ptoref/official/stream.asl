// What makes a machine of the official ASL, which executes one given word at a time. This is translated together with
// the user's copy of it. The numbers are those of docs/errata.md.

// Bit n is set if erratum n changed what the last instruction did.
var StreamErrata: bits(32);

// Whether the last instruction completed a tile operation.
var StreamRanOperation: boolean;

func StreamReset()
begin
    ResetProfileState();
    StreamBlank = _Tiles[[0]];
end;

// The host calls this to enter the handler of the fault just raised, or to stay at `pc` in `ring`.
func StreamAfterFault(takes_traps: boolean, pc: Word, ring: AccessControlRing)
begin
    if !takes_traps then
        WriteTPC(if _LastFault == Fault_BundlePostCommit then _FaultAddress else pc);
        SetCurrentACR(ring);
    elsif _BundleActive then
        StreamDisarm();
    end;
end;

// E13: the handler's first BSTART finds a block that neither branches nor has a PE to work on.
func StreamDisarm()
begin
    let is_tile_block = StreamIsTileBlock();
    if is_tile_block || BARGSelectsBPCN() then
        StreamErrata[13] = '1';
    end;
    let operation = _BundleOperation;
    let (closing, has_target, has_condition) =
        (_SystemBlockTerminalPending, _BundleCommitTargetSet, _BundleConditionSet);
    ClearBundleHeaderState();
    _BundleOperation = operation;
    (_SystemBlockTerminalPending, _BundleCommitTargetSet, _BundleConditionSet) = (closing, has_target, has_condition);
    _BundleZeroParticipationSeen = is_tile_block;
    _BARG.transfer_type = BundleTransfer_Fallthrough;
end;

func StreamBeginStep()
begin
    StreamErrata = Zeros{32};
    StreamRanOperation = FALSE;
end;

// For the exit call, which the host serves.
func StreamSkip(bytes: integer)
begin
    StreamBeginStep();
    BeginArchitecturalInstructionAttempt();
    WriteTPC(ReadTPC() + bytes);
end;

func StreamRefuseFetch()
begin
    StreamBeginStep();
    BeginArchitecturalInstructionAttempt();
    SetFault(if ReadTPC()[0] == '1' then Fault_InstructionPC else Fault_InstructionPage, ReadTPC());
end;

readonly func StreamIsTileBlock() => boolean
begin
    return _BundleActive && _BundleOperation.valid &&
           _BundleOperation.operation_class IN {BundleOperation_TileElement, BundleOperation_TileMemory,
                                                BundleOperation_TileMatrix};
end;

func StreamExecute(word: bits(64), length: integer{16, 32, 48, 64})
begin
    StreamBeginStep();
    let decoded = DecodeCommandForm(word, length);
    if decoded == PTO_COMMAND_FORM_COUNT then
        StreamEnterBody(word, length);
        - = ExecutePTOInstruction(word, length);
        return;
    end;

    let form = decoded as integer{0..PTO_COMMAND_FORM_COUNT - 1};
    let handler = CommandHandlerOfForm(form);
    if handler == CommandHandler_ExecuteBundleStart ||
       (handler == CommandHandler_SetBundleHint && CommandOperandPresent(form, CommandField_B_E)) then
        StreamStart(word, length);
    elsif handler == CommandHandler_ExecuteBundleStop then
        StreamCommit(word, length);
    else
        - = ExecutePTOInstruction(word, length);
    end;
end;

// E2.
func StreamEnterBody(word: bits(64), length: integer{16, 32, 48, 64})
begin
    if _BundleActive && !_BundleBodyActive && length != 64 &&
       DecodeScalarForm(word[47:0], length as integer{16, 32, 48}) != PTO_SCALAR_FORM_COUNT then
        EnterBundleBody();
        StreamErrata[2] = '1';
    end;
end;

// E1: if the block before branches away, the new block is closed again and a call gives back its link.
func StreamStart(word: bits(64), length: integer{16, 32, 48, 64})
begin
    let here = ReadTPC();
    let next = if _BundleActive then BARGCommitPC(here) else here;
    let (link, return_address) = (ReadGPR(PTO_FRAME_RA_INDEX), _ReturnAddress);
    StreamCommit(word, length);
    if _LastFault != Fault_None then
        return;
    elsif next == here then
        StreamMendKind();
        return;
    end;
    _BARG.transfer_type = BundleTransfer_Fallthrough;
    StopBundleAt(next);
    WriteGPR(PTO_FRAME_RA_INDEX, link);
    _ReturnAddress = return_address;
    StreamErrata[1] = '1';
end;

// An instruction that commits the open block. The official ASL sees that block's tiles for just this long.
func StreamCommit(word: bits(64), length: integer{16, 32, 48, 64})
begin
    if !StreamIsTileBlock() then
        - = ExecutePTOInstruction(word, length);
        return;
    end;
    let header = StreamHeaderNow();
    let sits_out = _BundleZeroParticipationSeen && BundleTileBindingCount() + BundleSharedBindingCount() == 0;
    StreamLayOutTiles();
    if !sits_out then
        StreamMendHeader();
        StreamPassOffsets();
    end;

    - = ExecutePTOInstruction(word, length);

    if _LastFault IN {Fault_None, Fault_BundlePostCommit} then
        StreamRanOperation = !sits_out;
        StreamKeepTiles(header);
    else
        StreamPutBack(header);
    end;
    StreamClearTiles();
end;

// The parts of a header that are changed on the way to a commit.
type StreamHeader of record {
    operation: BundleOperationDescriptor,
    data: BundleDataAttributes,
    dimensions: BundleDimensionSnapshot,
    registers: BundleScalarBindingSnapshot,
    tiles: BundleTileBindingSnapshot,
    shared: BundleSharedBindingSnapshot
};

readonly func StreamHeaderNow() => StreamHeader
begin
    return StreamHeader {
        operation = _BundleOperation, data = _BundleDataAttributes, dimensions = _BundleDimensions,
        registers = _BundleScalarBindings, tiles = _BundleTileBindings, shared = _BundleSharedBindings
    };
end;

// After a fault, a retry must find the header as the program wrote it.
func StreamPutBack(header: StreamHeader)
begin
    _BundleOperation = header.operation;
    _BundleDataAttributes = header.data;
    _BundleDimensions = header.dimensions;
    _BundleScalarBindings = header.registers;
    _BundleTileBindings = header.tiles;

    let ring = CurrentACR();
    _TrapContexts[[ring]].bundle_operation = header.operation;
    _TrapContexts[[ring]].bundle_data_attributes = header.data;
    _TrapContexts[[ring]].bundle_dimensions = header.dimensions;
    _TrapContexts[[ring]].bundle_scalar_bindings = header.registers;
    _TrapContexts[[ring]].bundle_tile_bindings = header.tiles;
end;

// Of a tile block.
readonly func StreamOperationIndex() => integer{0..PTO_TILE_OPERATION_COUNT - 1}
begin
    let family = BundleTileDecodeFamily(_BundleOperation.operation_class);
    return DecodeTileOperation(family, BundleOperationDecodeCode(_BundleOperation))
        as integer{0..PTO_TILE_OPERATION_COUNT - 1};
end;

// E5: the destination takes its shape from the dimensions first. Then they are free to carry the offsets.
func StreamPassOffsets()
begin
    let operation = StreamOperationIndex();
    if !(TileOperationOfIndex(operation) IN {TileOperation_TEXTRACT, TileOperation_TINSERT,
                                             TileOperation_TIMG2COL}) then
        return;
    end;
    StreamErrata[5] = '1';
    let top = ReadScalarRegisterOperand(BundleOperationGPRInputSelector(0));
    let left = ReadScalarRegisterOperand(BundleOperationGPRInputSelector(1));
    _BundleScalarBindings[[0]].source0 = 0;
    _BundleScalarBindings[[0]].source1 = 0;
    if BundleCubeTransportSelected() || !BundleOperationBindingsComplete(operation) then
        return;
    end;

    let (pc, ring) = (ReadTPC(), CurrentACR());
    if ResolveBundleTileDestinations() then
        _BundleDimensions[[0]] = ZeroExtend{64}(top[15:0]);
        _BundleDimensions[[1]] = ZeroExtend{64}(left[15:0]);
    else
        // The commit will meet this fault again, in its turn.
        WriteTPC(pc);
        SetCurrentACR(ring);
    end;
end;
