// The parts of a stream that are particular to 0.58.0.

pure func StreamTrappedAfterCommit() => boolean
begin
    return FALSE;
end;

pure func StreamStartsBlock(form: integer{0..PTO_COMMAND_FORM_COUNT - 1}) => boolean
begin
    return CommandHandlerOfForm(form) == CommandHandler_ExecuteBundleStart;
end;

// The official EnterBundleBody also jumps to the block's target, so the pc is restored after it.
func StreamBeginBody()
begin
    let pc = ReadTPC();
    EnterBundleBody();
    WriteTPC(pc);
end;

// 0.58.0 does not record where a block began, so the glue keeps that in _BundleReturnTarget. That variable suits,
// because only FRET reads it and a trap saves it.
accessor StreamBlockStart() <=> address: Word
begin
    readonly getter
        return _BundleReturnTarget;
    end;
    setter
        _BundleReturnTarget = address;
    end;
end;

readonly func StreamBranches() => boolean
begin
    return if _BundleTransfer == BundleTransfer_Conditional then _BundleCondition
           else _BundleTransfer != BundleTransfer_Fallthrough;
end;

// Runs a BSTART. E1: if the block that it commits branches away, all that opening the new block changed is undone.
func StreamStart(word: bits(64), length: integer{16, 32, 48, 64})
begin
    let here = ReadTPC();
    let next = if _BundleActive && StreamBranches() then _BundleTarget else here;
    let (kind, transfer, condition, target, body) =
        (_BundleKind, _BundleTransfer, _BundleCondition, _BundleTarget, ReadBPC());
    let (link, return_address) = (ReadGPR(10), _ReturnAddress);
    let header = StreamHeaderNow();
    StreamCommit(word, length);
    if _LastFault != Fault_None then
        return;
    elsif next == here then
        _BundleKind = StreamMendedKind(_BundleKind);
        StreamBlockStart() = here;
        return;
    end;
    StopBundle();
    (_BundleKind, _BundleTransfer, _BundleCondition, _BundleTarget) = (kind, transfer, condition, target);
    WriteBPC(body);
    WriteGPR(10, link);
    _ReturnAddress = return_address;
    StreamSetHeader(header);
    WriteTPC(next);
    StreamErrata[1] = '1';
end;

// E13: removes the branch and the operation from the block that faulted, so that the handler's first BSTART can commit
// that block without effect.
func StreamDisarm()
begin
    if _BundleActive && (StreamIsTileBlock() || StreamBranches()) then
        StreamErrata[13] = '1';
    end;
    ClearBundleHeaderState();
    _BundleTransfer = BundleTransfer_Fallthrough;
end;

readonly func StreamNoPESelected() => boolean
begin
    if BundleSharedCubeSelected() then
        return BundleSharedMasksAreZero(BundleSharedBindingCount() as integer{1..4}) && SelectedBundleTileMaskIsZero();
    elsif BundleSharedBindingCount() > 0 then
        return IsZero(_BundleSharedBindings[[0]].pe_mask);
    end;
    return SelectedBundleTileMaskIsZero();
end;
