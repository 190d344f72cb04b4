// What the header commands of the open block have said.

// A dimension that no B.DIM has set.
constant Absent = -1;

type Dimension of integer{Absent..65535};

// B.DATR. The fields stay as encoded, because their meaning depends on the operation.
type DataAttributes of record {
    present: boolean,
    layout: integer{0..31},
    dtype: DataType,
    pad: integer{0..3},
    comparison: integer{0..7},
    rounding: integer{0..7},
    saturate: boolean,
    canonicalize: boolean
};

// B.CATR.
type ControlAttributes of record {
    present: boolean,
    traps: boolean,
    atomic: boolean,
    acquire: boolean,
    release: boolean,
    far: boolean,
    reduces: boolean
};

// B.FPATR.
type PostProcessing of record {
    present: boolean,
    quantization: integer{0..63},
    activation: integer{0..7},
    group_code: integer{0..15},
    row_max: boolean,
    group_max: boolean,
    row_max_init: boolean,
    max_abs: boolean,
    transpose_a: boolean,
    transpose_b: boolean
};

type BlockHeader of record {
    lb0: Dimension,
    lb1: Dimension,
    lb2: Dimension,
    data: DataAttributes,
    control: ControlAttributes,
    post: PostProcessing,
    hinted: boolean,
    has_registers: boolean,  // B.IOR
    tile_commands: integer,  // B.IOT
    sources: integer,
    destinations: integer,
    mask: PEMask,
    packed: boolean,  // of several B.IOT, each but the last has two sources alone, and the last has a source
    ended: boolean,   // a B.IOT said `last`
    shared: integer,  // B.IOS
    shared_mask: PEMask,
    sat_out: boolean  // a B.IOT or B.IOS had the mask 0000
};

// The operands themselves. Only as many entries as Header counts mean anything.
type BlockOperands of record {
    registers: array [[3]] of integer{0..23},
    result_register: integer{0..23},
    sources: array [[32]] of TileName,
    hands: array [[16]] of Hand,
    capacities: array [[16]] of integer{0..262144},
    shared: array [[4]] of SharedName,
    shared_capacities: array [[4]] of integer{0..262144}  // 0 for a source
};

func MakeBlankHeader() => BlockHeader
begin
    var header: BlockHeader;
    header.lb0 = Absent;
    header.lb1 = Absent;
    header.lb2 = Absent;
    header.packed = TRUE;
    return header;
end;

let BlankHeader = MakeBlankHeader();

var Header: BlockHeader = BlankHeader;
var Operands: BlockOperands;
