// The parts of a stream that are particular to 0.58.3.

readonly func StreamTrappedAfterCommit() => boolean
begin
    return _LastFault == Fault_BundlePostCommit;
end;

pure func StreamStartsBlock(form: integer{0..PTO_COMMAND_FORM_COUNT - 1}) => boolean
begin
    case CommandHandlerOfForm(form) of
        when CommandHandler_ExecuteBundleStart => return TRUE;
        when CommandHandler_SetBundleHint => return CommandOperandPresent(form, CommandField_B_E);  // B.HINT TRACE
        otherwise => return FALSE;
    end;
end;

func StreamBeginBody()
begin
    EnterBundleBody();
end;

// Runs a BSTART. E1: if the block that it commits branches away, the new block is closed again, and the return address
// that a call has written is restored.
func StreamStart(word: bits(64), length: integer{16, 32, 48, 64})
begin
    let here = ReadTPC();
    let next = if _BundleActive then BARGCommitPC(here) else here;
    let (link, return_address) = (ReadGPR(PTO_FRAME_RA_INDEX), _ReturnAddress);
    StreamCommit(word, length);
    if _LastFault != Fault_None then
        return;
    elsif next == here then
        _BARG.block_type = StreamMendedKind(_BARG.block_type);
        return;
    end;
    _BARG.transfer_type = BundleTransfer_Fallthrough;
    StopBundleAt(next);
    WriteGPR(PTO_FRAME_RA_INDEX, link);
    _ReturnAddress = return_address;
    StreamErrata[1] = '1';
end;

// E13: removes the branch from the block that faulted, and marks it as having no PE to work on, so that the handler's
// first BSTART can commit that block without effect.
func StreamDisarm()
begin
    if !_BundleActive then
        return;
    end;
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

readonly func StreamNoPESelected() => boolean
begin
    return _BundleZeroParticipationSeen && BundleTileBindingCount() + BundleSharedBindingCount() == 0;
end;

func StreamPrepareOperation()
begin
    StreamMendHeader();
    StreamPassOffsets();
end;

// E5: the offsets are in B.IOR, but the official ASL reads them from the dimensions. So the destination is allocated
// first, while the dimensions still give its shape, and they are then overwritten with the offsets.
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
        // Undo the trap. The commit will raise the same fault again, after any fault that should come first.
        WriteTPC(pc);
        SetCurrentACR(ring);
    end;
end;
