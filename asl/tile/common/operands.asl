// The operands that the header bound, and the checks that it bound the right number.

func Source(n: integer) => Tile
begin
    return if n < Header.sources then NamedTile(Operands.sources[[n]]) else NoTile;
end;

// Register operand n of B.IOR, or `default` if the block has no B.IOR.
func RegisterOperand(n: integer, default: Word) => Word
begin
    return if Header.has_registers then GPR[[Operands.registers[[n]]]] else default;
end;

func RegisterOperandOnPE(pe: integer, n: integer, default: Word) => Word
begin
    return if Header.has_registers then RegisterOnPE(pe, Operands.registers[[n]]) else default;
end;

// A register operand that must be 0 or 1.
func FlagOperand(n: integer, name: string) => boolean
begin
    let value = UInt(RegisterOperand(n, Zeros{64}));
    if value > 1 then
        BadTile(name ++ " is " ++ value ++ "; it must be 0 or 1");
    end;
    return value == 1;
end;

// The fields of B.IOR that the operation has no use for must name zero.
func RequireRegisters(count: integer, kind: FaultKind)
begin
    if Header.has_registers then
        for n = count to 2 do
            if Operands.registers[[n]] != 0 then
                FaultAt(kind, PC, "it takes " ++ Counted(count, "register") ++ ", so source " ++ (n + 1) ++
                                  " of B.IOR must be zero, not r" ++ Operands.registers[[n]]);
            end;
        end;
        if Operands.result_register != 0 then
            FaultAt(kind, PC, "it writes no register, but B.IOR names r" ++ Operands.result_register);
        end;
    end;
end;

func RequireLocalTiles(sources: integer, destinations: integer, kind: FaultKind)
begin
    if Header.sources != sources || Header.destinations != destinations then
        FaultAt(kind, PC, "it takes " ++ Counted(sources, "source tile") ++ " and " ++
                          Counted(destinations, "destination") ++ ", but the header names " ++ Header.sources ++
                          " and " ++ Header.destinations);
    end;
    if Header.tile_commands > 0 && !Header.ended then
        FaultAt(kind, PC, "its final B.IOT does not say last");
    end;
end;

// The header must give just the operands that the catalog lists. Operations differ in the fault that says so.
func RequireLocalOperands(kind: FaultKind)
begin
    if Header.shared != 0 then
        BadTile("it takes no shared tile, but B.IOS names S" ++ Operands.shared[[0]]);
    end;
    RequireLocalTiles(Operation.sources, Operation.destinations, kind);
    RequireRegisters(Operation.registers, kind);
end;

// How most operations begin.
func RequireOperands()
begin
    RequireLocalOperands(Fault_BundleControl);
    RequireAttributes();
end;

func RequirePackedBindings()
begin
    if !Header.packed then
        BadTile("its sources must come two to a B.IOT, and its destination with the last of them");
    end;
end;
