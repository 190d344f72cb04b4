// What a trap saves and ACRE restores. Part of it is in the ring's ECSTATE and EBARG registers, where a handler may
// change it. The program cannot see the rest.
//
//     EBARG0    14      13:11      10:7    6          5       4        3:0
//               taken   transfer   kind    in body    open    valid    ring

type HiddenContext of record {
    valid: boolean,
    returning: boolean,  // an ACRE is restoring it, so a fault of that ACRE must not replace it
    block: BlockState,
    header: BlockHeader,
    operands: BlockOperands,
    frame: FrameProgress,
    copy: CopyProgress,
    t_depth: integer{0..4},
    u_depth: integer{0..4}
};

// Traps go to rings 0 and 1 only.
var HiddenContexts: array [[2]] of HiddenContext;

// A bit for each ring that has yet to return from a trap.
func HandlersAtWork() => bits(2)
begin
    return AsBit(HiddenContexts[[1]].valid) :: AsBit(HiddenContexts[[0]].valid);
end;

// The registers that hold one entry of the queue T, and of the queue U.
pure func SavedResultNames(age: integer{0..3}) => (string, string)
begin
    return ("EBARG_TQ" ++ age, "EBARG_UQ" ++ age);
end;

func SaveContext(ring: RingNumber, resume: Word)
begin
    var state = CoreState();
    state[4] = AsBit(Block.in_body);
    Stored(ring, "ECSTATE") = state;
    Stored(ring, "EBARG0") = ZeroExtend{64}(AsBit(Block.taken) :: TransferCode(Block.transfer) ::
        KindCode(Block.kind) :: AsBit(Block.in_body) :: AsBit(Block.open) :: '1' :: Ring[3:0]);
    Stored(ring, "EBARG_BPC_CUR") = Block.start;
    Stored(ring, "EBARG_BPC_TGT") = Block.target;
    Stored(ring, "EBARG_TPC") = resume;
    Stored(ring, "EBARG_LRA") = ReturnAddress;
    Stored(ring, "EBARG_LB") = Zeros{64};
    Stored(ring, "EBARG_LC") = Zeros{64};
    for age = 0 to 3 do
        let (t_register, u_register) = SavedResultNames(age);
        Stored(ring, t_register) = QueueT.values[[age]];
        Stored(ring, u_register) = QueueU.values[[age]];
    end;

    if HiddenContexts[[ring]].returning then
        HiddenContexts[[ring]].returning = FALSE;
    else
        HiddenContexts[[ring]] = HiddenContext {
            valid = TRUE, returning = FALSE, block = Block, header = Header, operands = Operands, frame = Frame,
            copy = Copy, t_depth = QueueT.depth, u_depth = QueueU.depth
        };
    end;
end;

noreturn func BadContext(rule: string)
begin
    FaultAt(Fault_ExecutionStateCheck, PC, rule);
end;

func RequireSoundContext(ring: RingNumber)
begin
    let control = Stored(ring, "EBARG0");
    let well_formed = IsZero(control[63:15]) && control[13:11] != '111' && UInt(control[10:7]) IN {0..2, 5..8} &&
                      control[6:5] != '10' && control[4] == '1';
    if !well_formed then
        BadContext("EBARG0 is " ++ Hex(control) ++ ", which is no valid state of a block");
    elsif control[3:0] != Stored(ring, "ECSTATE")[3:0] then
        BadContext("EBARG0 names ring " ++ UInt(control[3:0]) ++ ", but ECSTATE names ring " ++
                   UInt(Stored(ring, "ECSTATE")[3:0]));
    elsif Stored(ring, "EBARG_TPC")[0] == '1' then
        BadContext("EBARG_TPC is " ++ Hex(Stored(ring, "EBARG_TPC")) ++ ", which is odd");
    elsif Stored(ring, "EBARG_BPC_CUR")[0] == '1' then
        BadContext("EBARG_BPC_CUR is " ++ Hex(Stored(ring, "EBARG_BPC_CUR")) ++ ", which is odd");
    end;

    let (was, now) = (HiddenContexts[[ring]].block.kind, KindOfCode(control[10:7]));
    if control[5] == '1' && was != now && (IsTileKind(was) || IsTileKind(now)) then
        throw NotModelled { reason = "a handler that changes the kind of the saved block to or from a tile block" };
    end;
end;

// A context can be restored only once.
func RestoreContext(ring: RingNumber)
begin
    let hidden = HiddenContexts[[ring]];
    let control = Stored(ring, "EBARG0");

    // The block, with any changes that the handler has made to it.
    Block = hidden.block;
    Block.open = control[5] == '1';
    Block.in_body = control[6] == '1';
    Block.kind = KindOfCode(control[10:7]);
    Block.transfer = TransferOfCode(control[13:11]);
    Block.taken = control[14] == '1';
    Block.start = Stored(ring, "EBARG_BPC_CUR");
    Block.target = Stored(ring, "EBARG_BPC_TGT");
    Header = hidden.header;
    Operands = hidden.operands;
    Frame = hidden.frame;
    Copy = hidden.copy;

    // The queues and the other registers.
    for age = 0 to 3 do
        let (t_register, u_register) = SavedResultNames(age);
        QueueT.values[[age]] = Stored(ring, t_register);
        QueueU.values[[age]] = Stored(ring, u_register);
    end;
    QueueT.depth = hidden.t_depth;
    QueueU.depth = hidden.u_depth;
    ReturnAddress = Stored(ring, "EBARG_LRA");
    CoreState() = Stored(ring, "ECSTATE");
    NextPC = Stored(ring, "EBARG_TPC");

    // Mark the context as used.
    Stored(ring, "EBARG0") = control[63:5] :: '0' :: control[3:0];
    HiddenContexts[[ring]].valid = FALSE;
    HiddenContexts[[ring]].returning = FALSE;
end;
