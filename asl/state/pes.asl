// A core has four PEs. Either one stream of instructions drives them all, or each follows its own.
//
// With four streams, the host keeps a copy of the globals for each PE, and puts one in place before that PE steps.
// Only those that ptoref/machine/state.py lists under Core are common.

config StreamCount: integer{1, 4} = 1;

type PENumber of integer{0..3};

// Bit n is PE n, whichever way round the target writes a PEMask.
type PESet of bits(4);

var OwnPE: PENumber;

// The PE whose registers and local tiles are in place.
readonly func RunningPE() => PENumber
begin
    return if StreamCount == 1 then 0 else OwnPE;
end;

pure func SetOfMask(mask: PEMask) => PESet
begin
    return AsBit(HasPE(mask, 3)) :: AsBit(HasPE(mask, 2)) :: AsBit(HasPE(mask, 1)) :: AsBit(HasPE(mask, 0));
end;

// Those PEs of a mask for which this stream acts.
readonly func ActingPEs(mask: PEMask) => PEMask
begin
    if StreamCount == 1 then
        return mask;
    end;
    return mask AND (if HasPE('0001', 0) then LSL('0001', OwnPE) else LSR('1000', OwnPE));
end;

// The PEs that a tile belongs to. A stream that has its own PE has its own local tiles. Their cells say whose they are,
// since the host may ask while another PE is in place.
func HoldersOf(tile: Tile) => PESet
begin
    if StreamCount == 1 || tile.base >= OfferBase then
        return SetOfMask(tile.owners);
    end;
    return SetOfMask(tile.owners) AND LSL('0001', tile.base DIVRM LanesPerPE);
end;
