// Running the tile operation of a block that commits.

// What the catalog says of a tile operation.
type TileOperation of record {
    name: string,
    sources: integer,
    destinations: integer,
    registers: integer,
    takes_layout: boolean,  // which fields of B.DATR may be other than zero
    takes_dtype: boolean,
    takes_pad: boolean,
    takes_comparison: boolean,
    takes_rounding: boolean,
    takes_saturate: boolean,
    takes_canonicalize: boolean,
    has_memory_function: boolean  // its selector, read as a TLSU function, would be a legal one
};

// These two are written from the catalog. ExecuteTileOperation calls Execute_<name>.
impdef func DescribeTileOperation(kind: BlockKind, selector: integer) => TileOperation
begin
    throw NotModelled { reason = "tile operations without their catalog" };
end;

impdef func ExecuteTileOperation(kind: BlockKind, selector: integer)
begin
    throw NotModelled { reason = "tile operations without their catalog" };
end;

var Operation: TileOperation;

// A block with a cube layout is taken for a TLSU block. So the fault depends on whether its selector is a legal
// TLSU function.
func RequireCubeTransfer()
begin
    if !(Operation.name IN {"TLOAD", "TSTORE"}) then
        FaultAt(if Operation.has_memory_function then Fault_TileLegality else Fault_IllegalInstruction, PC,
                "only TLOAD and TSTORE convert to and from the cube layouts");
    end;
end;

func NoteOperands()
begin
    NoteOperation(Operation.name);
    for n = 0 to Header.sources - 1 do
        if Source(n).allocated then
            NoteSource(Source(n));
        end;
    end;
    for n = 0 to (if Header.has_registers then Min(Operation.registers, 3) else 0) - 1 do
        NoteRegisterRead(Operands.registers[[n]], RegisterOperand(n, Zeros{64}));
    end;
end;

func PerformTileOperation()
begin
    if Header.sat_out && Header.tile_commands == 0 && Header.shared == 0 then
        return;
    end;
    Operation = DescribeTileOperation(Block.kind, Block.selector);
    if StreamCount == 4 && !JoinOtherPEs() then
        return;
    end;
    if Observed then
        NoteOperands();
    end;
    RunningOperation = Operation.name;
    if ConvertsCube() then
        RequireCubeTransfer();
    end;
    let before = TilesPublished;
    ExecuteTileOperation(Block.kind, Block.selector);
    RunningOperation = "";
    let published = UInt(TilesPublished - before);
    if published != Header.destinations then
        throw Unpublished { operation = Operation.name, published = published, destinations = Header.destinations };
    end;
end;
