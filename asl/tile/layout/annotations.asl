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

// An entry is always written whole, so that copies of the array can share their entries.
var Annotations: array [[4 * SlotsPerHand]] of Annotation;

// The index of the annotation of a local tile, which is a named one or a destination. If the slot still holds that of
// an older tile, it is cleared.
func AnnotationSlot(tile: Tile) => integer
begin
    let slot: integer = SlotOfTile(tile);
    let last_serial = Written[[slot DIVRM SlotsPerHand]] + (SlotsPerHand - 16);
    let serial = last_serial - (last_serial - slot) MOD SlotsPerHand;
    if Annotations[[slot]].serial != serial then
        var blank: Annotation;
        blank.serial = serial;
        Annotations[[slot]] = blank;
    end;
    return slot;
end;

func AnnotationOf(tile: Tile) => Annotation
begin
    let slot = AnnotationSlot(tile);
    return Annotations[[slot]];
end;

func Annotate(tile: Tile, annotation: Annotation)
begin
    Annotations[[SlotOfTile(tile)]] = annotation;
end;

func PutInMatrixUnit(tile: Tile)
begin
    var annotation = AnnotationOf(tile);
    annotation.in_matrix_unit = TRUE;
    Annotate(tile, annotation);
end;
