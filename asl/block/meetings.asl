// How a tile block commits when each PE has its own stream. Most concern only the PE that runs them. One that needs
// several PEs is a meeting: each member arrives, all wait for the last, and then each does its part and leaves.

// Not a fault: the instruction has had no effect, and the host tries it again once the PE has left WaitingPEs.
type MustWait of exception {-};

var WaitingPEs: PESet;

// A trace shows a meeting only when a member leaves it. The host then sets this, and tries the instruction with which
// each awaited PE commits its block. That PE arrives, unless the instruction faults first, and goes no further.
var OnlyArriving: boolean;

// What a PE brings to a meeting.
type Arrival of record {
    kind: BlockKind,
    selector: integer,
    members: PESet,
    mask: PEMask,
    dtype: DataType,
    source: Tile,  // for GMOV
    peer: Word     // for GMOV: the register that names the peer
};

var Arrivals: array [[4]] of Arrival;
var ArrivedPEs: PESet;

// The members of full meetings that have yet to do their part. The others may meanwhile arrive at another, so what
// the leaving ones need of Arrivals is kept in Offers and Dissents.
var LeavingPEs: PESet;

// What each PE brought to the latest GMOV.
var Offers: array [[4]] of Arrival;
var OffersAgree: boolean;  // One member has found that they do, so the others need not look.

// For each member, the first other member that brought another mask or type, if there is one.
type Dissent of record { exists: boolean, pe: PENumber, mask: PEMask, dtype: DataType };

var Dissents: array [[4]] of Dissent;

// A block with no tile operands selects all four.
func SelectedPEs() => PEMask
begin
    let mask = Header.mask OR Header.shared_mask;
    return if IsZero(mask) then AllPEs else mask;
end;

func WritesSharedTile() => boolean
begin
    return Header.shared > 0 && Operands.shared_capacities[[0]] != 0;
end;

// The PEs that must meet at the open block. A move of a PE's own quarter needs none.
func MeetingMembers() => PESet
begin
    let name = Operation.name;
    if name IN {"GMOV", "TMOV.S2L.BROADCAST"} || (Block.kind == MatrixBlock && Header.shared > 0) then
        return '1111';
    end;
    return if name == "TMOV.S2L.EXTRACT" && BitCount(SelectedPEs()) > 1 then SetOfMask(SelectedPEs()) else '0000';
end;

func WaitUnless(may_go_on: boolean)
begin
    WaitingPEs[OwnPE] = AsBit(!may_go_on);
    if !may_go_on then
        throw MustWait {-};
    end;
end;

func Arrive(members: PESet)
begin
    if ArrivedPEs[OwnPE] == '1' || LeavingPEs[OwnPE] == '1' then
        return;
    end;
    let is_move = Operation.name == "GMOV";
    Arrivals[[OwnPE]] = Arrival {
        kind = Block.kind, selector = Block.selector, members = members, mask = SelectedPEs(), dtype = Block.dtype,
        source = if is_move then Source(0) else NoTile,
        peer = if is_move then RegisterOperand(0, Zeros{64}) else Zeros{64}
    };
    ArrivedPEs[OwnPE] = '1';
    if IsZero(members AND NOT ArrivedPEs) && IsZero(AbsentMembers(OwnPE)) then
        if is_move then
            Offers = Arrivals;
            OffersAgree = FALSE;
        end;
        for pe = 0 to 3 do
            if members[pe] == '1' then
                Dissents[[pe]] = DissentFrom(pe);
            end;
        end;
        LeavingPEs = LeavingPEs OR members;
        ArrivedPEs = ArrivedPEs AND NOT members;
        WaitingPEs = WaitingPEs AND NOT members;
    end;
end;

func DissentFrom(pe: PENumber) => Dissent
begin
    let own = Arrivals[[pe]];
    for member = 0 to 3 do
        let other = Arrivals[[member]];
        if own.members[member] == '1' && (other.mask != own.mask || other.dtype != own.dtype) then
            return Dissent { exists = TRUE, pe = member, mask = other.mask, dtype = other.dtype };
        end;
    end;
    return Dissent { exists = FALSE, pe = pe, mask = own.mask, dtype = own.dtype };
end;

// The PE is about to write the cells at `base`. If they hold its offer, a slower peer may have yet to read that.
func PreserveOffer(base: CellAddress)
begin
    var offer = Offers[[OwnPE]];
    if offer.source.base == base then
        let source = offer.source;
        offer.source.base = OfferBase + OwnPE * MaxLocalLanes;
        CopyLanes(offer.source, source);
        Offers[[OwnPE]] = offer;
    end;
end;

// A PE that takes an interrupt while it waits arrives again once the handler has returned.
func StopWaiting()
begin
    ArrivedPEs[OwnPE] = '0';
    WaitingPEs[OwnPE] = '0';
end;

// Every member makes these checks, so all fault or none does.
func RequireAgreement(members: PESet)
begin
    let other = Dissents[[OwnPE]];
    if other.exists then
        BadTile("PE " ++ other.pe ++ " has the mask " ++ MaskText(other.mask) ++ " and the type " ++
                TypeName(other.dtype) ++ ", but this one " ++ MaskText(SelectedPEs()) ++ " and " ++
                TypeName(Block.dtype));
    elsif Operation.name == "GMOV" && !OffersAgree then
        for pe = 0 to 3 do
            if members[pe] == '1' then
                RequireMovable(pe, Offers[[pe]], Offers[[OwnPE]].source);
            end;
        end;
        OffersAgree = TRUE;
    end;
end;

func RequireMovable(pe: PENumber, arrival: Arrival, like: Tile)
begin
    let tile = arrival.source;
    RequirePeer(pe, arrival.peer);
    if !tile.allocated || !IsWhollyDefined(tile) then
        BadTile("the source of PE " ++ pe ++ " has not been written in full");
    elsif like.allocated && (!SameShape(tile, like) || tile.dtype != like.dtype || tile.capacity != like.capacity ||
                             tile.layout != like.layout || tile.is_predicate != like.is_predicate) then
        BadTile("the source of PE " ++ pe ++ " is " ++ Description(tile) ++ ", but this one's is " ++
                Description(like));
    end;
end;

func RequirePeer(pe: integer, peer: Word)
begin
    if UInt(peer) > 3 then
        BadTile("the peer of PE " ++ pe ++ " is " ++ UInt(peer) ++ "; it must be 0 to 3");
    end;
end;

// Waits as the open block requires, and says whether this PE then has a part in it.
func JoinOtherPEs() => boolean
begin
    let (members, is_selected) = (MeetingMembers(), HasPE(SelectedPEs(), OwnPE));
    if members[OwnPE] == '1' then
        Arrive(members);
        if OnlyArriving then
            throw MustWait {-};
        end;
        WaitUnless(LeavingPEs[OwnPE] == '1');
        LeavingPEs[OwnPE] = '0';
        if IsZero(LeavingPEs) then
            WaitingPEs = WaitingPEs AND ArrivedPEs;
        end;
        if Observed then
            NoteMeeting(members);
        end;
        RunningOperation = Operation.name;
        RequireAgreement(members);
        RunningOperation = "";
    elsif is_selected && WritesSharedTile() then
        WaitUnless(IsZero(LeavingPEs));  // The members of a meeting may have yet to read that tile.
    end;
    return is_selected;
end;

// The members that a PE is still waiting for, once it has arrived.
func AbsentMembers(pe: PENumber) => PESet
begin
    let own = Arrivals[[pe]];
    var absent = own.members;
    for member = 0 to 3 do
        let other = Arrivals[[member]];
        if ArrivedPEs[member] == '1' && other.kind == own.kind && other.selector == own.selector &&
           other.members == own.members then
            absent[member] = '0';
        end;
    end;
    return absent;
end;

// Those that must arrive before this PE can go on.
func AwaitedPEs() => PESet
begin
    return if ArrivedPEs[OwnPE] == '1' then AbsentMembers(OwnPE) else '0000';
end;

// Whether the open block, if it were committed now, would take this PE to a meeting.
func BlockIsMeeting() => boolean
begin
    if !IsTileBlock() || Header.tile_commands + Header.shared == 0 then
        return FALSE;
    end;
    Operation = DescribeTileOperation(Block.kind, Block.selector);
    return MeetingMembers()[OwnPE] == '1';
end;
