// Facts that few tiles have, and that only TIMG2COL and TCVT read. They are kept beside the descriptors, and lapse when
// the tile's slot is used again.

type Annotation of record {
    serial: integer,  // the tile that this is about is the serial-th that its hand was given
    in_matrix_unit: boolean,
    is_feature_map: boolean,
    feature_map: FeatureMap,
    is_filled: boolean,  // TFILLPAD wrote `fill` to all of its padding
    fill: bits(64)
};

var Annotations: array [[4 * SlotsPerHand]] of Annotation;

// The slot of the annotation of the serial-th tile of a hand, which starts blank.
func AnnotationSlot(hand: Hand, serial: integer) => integer
begin
    let slot = SlotOf(hand, serial);
    if Annotations[[slot]].serial != serial then
        Annotations[[slot]].serial = serial;
        Annotations[[slot]].in_matrix_unit = FALSE;
        Annotations[[slot]].is_feature_map = FALSE;
        Annotations[[slot]].is_filled = FALSE;
    end;
    return slot;
end;

func NamedAnnotationSlot(name: TileName) => integer
begin
    let hand = (name DIVRM 16) as Hand;
    return AnnotationSlot(hand, Written[[hand]] - name MOD 16);
end;

// For the destination of the block, once nothing can fault and before it is published.
func NewAnnotationSlot() => integer
begin
    return AnnotationSlot(Operands.hands[[0]], Written[[Operands.hands[[0]]]] + 1);
end;

func IsInMatrixUnit(name: TileName) => boolean
begin
    let slot = NamedAnnotationSlot(name);
    return Annotations[[slot]].in_matrix_unit;
end;
