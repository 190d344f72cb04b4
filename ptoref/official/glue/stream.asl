// The official ASL executes one given word at a time, and this glue makes it run programs. It is translated together
// with the user's copy of that ASL and with the folder of glue for its release. E1, E2, ... are the rulings in
// docs/errata.md. The host is the Python code in ptoref/official.

// Bit n is set if ruling En changed what the last instruction did. StreamTargetErrata does the same for Tn, the rulings
// of a target in docs/targets.md.
var StreamErrata: bits(32);
var StreamTargetErrata: bits(32);

// Whether the glue corrects the official ASL's mistakes where it can. A comparison then checks our ruling, and goes on.
var StreamCorrectsErrata: boolean;

// Whether the last instruction completed a tile operation.
var StreamRanOperation: boolean;

func StreamReset()
begin
    ResetProfileState();
    StreamBlank = _Tiles[[0]];
end;

// The host calls this after a fault. If the machine takes traps, it prepares for the handler. Otherwise it undoes the
// official ASL's trap, so that the machine stays at `pc` in `ring`.
func StreamAfterFault(takes_traps: boolean, pc: Word, ring: AccessControlRing)
begin
    if !takes_traps then
        WriteTPC(if StreamTrappedAfterCommit() then _FaultAddress else pc);
        SetCurrentACR(ring);
    else
        StreamDisarm();
    end;
end;

func StreamBeginStep()
begin
    StreamErrata = Zeros{32};
    StreamTargetErrata = Zeros{32};
    StreamRanOperation = FALSE;
end;

// Steps over an instruction without running it. The host uses this for the exit call, which it serves itself.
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
    case StreamRoleOf(DecodeCommandForm(word, length)) of
        when StreamOpensBlock => StreamStart(word, length);
        when StreamClosesBlock => StreamCommit(word, length);
        when StreamOtherCommand => - = ExecutePTOInstruction(word, length);
        when StreamNotCommand =>
            StreamEnterBody(word, length);
            - = ExecutePTOInstruction(word, length);
    end;
end;

type StreamRole of enumeration {StreamOpensBlock, StreamClosesBlock, StreamOtherCommand, StreamNotCommand};

type StreamCommand of integer{0..PTO_COMMAND_FORM_COUNT - 1};

// The official decoder gives a number past the last command for any other word.
func StreamRoleOf(number: integer) => StreamRole
begin
    if number >= PTO_COMMAND_FORM_COUNT then
        return StreamNotCommand;
    elsif StreamStartsBlock(number as StreamCommand) then
        return StreamOpensBlock;
    elsif CommandHandlerOfForm(number as StreamCommand) == CommandHandler_ExecuteBundleStop then
        return StreamClosesBlock;
    end;
    return StreamOtherCommand;
end;

// E2: the first scalar instruction of a block moves the block from its header to its body.
func StreamEnterBody(word: bits(64), length: integer{16, 32, 48, 64})
begin
    if _BundleActive && !_BundleBodyActive && length != 64 &&
       DecodeScalarForm(word[47:0], length as integer{16, 32, 48}) != PTO_SCALAR_FORM_COUNT then
        StreamBeginBody();
        StreamErrata[2] = '1';
    end;
end;

// Runs an instruction that commits the open block. The block's tiles are put in the official registers just before the
// instruction, and taken out again after it.
func StreamCommit(word: bits(64), length: integer{16, 32, 48, 64})
begin
    if !StreamIsTileBlock() then
        - = ExecutePTOInstruction(word, length);
        return;
    end;
    let header = StreamHeaderNow();
    let no_pe_selected = StreamNoPESelected();
    StreamLayOutTiles();
    if !no_pe_selected then
        StreamPrepareOperation();
    end;

    - = ExecutePTOInstruction(word, length);

    if _LastFault != Fault_None && !StreamTrappedAfterCommit() then
        StreamPutBack(header);
    elsif !no_pe_selected then
        StreamRanOperation = TRUE;
        StreamKeepTiles(header);
    end;
    StreamClearTiles();
end;

// The parts of a header that the glue or the official ASL changes during a commit.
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

func StreamSetHeader(header: StreamHeader)
begin
    _BundleOperation = header.operation;
    _BundleDataAttributes = header.data;
    _BundleDimensions = header.dimensions;
    _BundleScalarBindings = header.registers;
    _BundleTileBindings = header.tiles;
    _BundleSharedBindings = header.shared;
end;

// After a fault, a retry must find the header as the program wrote it.
func StreamPutBack(header: StreamHeader)
begin
    StreamSetHeader(header);
    let ring = CurrentACR();
    _TrapContexts[[ring]].bundle_operation = header.operation;
    _TrapContexts[[ring]].bundle_data_attributes = header.data;
    _TrapContexts[[ring]].bundle_dimensions = header.dimensions;
    _TrapContexts[[ring]].bundle_scalar_bindings = header.registers;
    _TrapContexts[[ring]].bundle_tile_bindings = header.tiles;
end;

// The official number of the operation of the open tile block.
readonly func StreamOperationIndex() => integer{0..PTO_TILE_OPERATION_COUNT - 1}
begin
    let header = _BundleOperation;
    return DecodeTileOperation(BundleTileDecodeFamily(header.operation_class), BundleOperationDecodeCode(header))
        as integer{0..PTO_TILE_OPERATION_COUNT - 1};
end;

// E21: GMOV and TMOV blocks are memory blocks, though the official ASL gives them other kinds.
func StreamMendedKind(kind: BundleKind) => BundleKind
begin
    if StreamCorrectsErrata && StreamIsTileBlock() && _BundleOperation.operation_class == BundleOperation_TileMemory &&
       kind != BundleKind_TileMemory then
        StreamErrata[21] = '1';
        return BundleKind_TileMemory;
    end;
    return kind;
end;

// The open block, as the host reads it. `kind` is in the order of our own enumeration.
type StreamBlock of record {
    open: boolean,
    in_body: boolean,
    kind: integer,
    start: Word,
    transfer: BundleTransfer,
    target: Word,
    taken: boolean,
    condition_set: boolean,
    dtype: bits(5)
};

pure func StreamKindNumber(kind: BundleKind) => integer
begin
    case kind of
        when BundleKind_Floating => return 1;
        when BundleKind_System => return 2;
        when BundleKind_TileElement => return 3;
        when BundleKind_TileMemory => return 4;
        when BundleKind_TileMatrix => return 5;
        when BundleKind_FrameTemplate => return 6;
        otherwise => return 0;
    end;
end;
