"""The TLSU rules that the recorded cases do not reach."""

import ml_dtypes
import numpy as np
import pytest

from ptoref import isa
from tests.programs import BACKENDS, block, dimensions, fault_of, prepare, read_array, run, tload, tstore

DATA = bytes(range(256)) * 4


def shared_load(mask="1111", size="128B", rows=4, name="S1", dtype="U8", attributes=""):
    shape = dimensions(32, rows, 32)
    return block(f"TLOAD {dtype}", attributes, shape, "B.IOR [a0, a1]", f"B.IOS mask={mask}, ->{name}<{size}>")


@pytest.mark.parametrize("backend", BACKENDS)
def test_rows_of_nibbles_start_on_a_byte_and_leave_their_neighbours_alone(backend):
    text = tload("U4X2", 2, 3, "a0", "a1", 128) + tstore("U4X2", "t#1", "a2", "a1")
    memory = {0: b"\x21\x43\x65\x87", 0x100: b"\xff" * 4}
    machine = run(text, gpr={"a1": 2, "a2": 0x100}, memory=memory, backend=backend)
    assert machine.tile("t#1").to_bits().tolist() == [[1, 2, 3], [5, 6, 7]]
    assert machine.tile("t#1").to_bytes() == b"\x21\x03\x65\x07"
    assert machine.memory.read(0x100, 4) == b"\x21\xf3\x65\xf7"


def test_a_tile_comes_out_in_its_own_type():
    data = np.array([[1.5, -2], [448, 0.25]], ml_dtypes.float8_e4m3fn)
    tile = run(tload("E4M3", 2, 2, "a0", "a1", 128), gpr={"a1": 2}, memory={0: data}).tile("t#1").to_numpy()
    assert (tile.dtype, tile.tolist()) == (data.dtype, data.tolist())


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_negative_stride_reverses_the_rows(backend):
    machine = run(tload("U8", 3, 2, "a0", "a1", 128), gpr={"a0": 4, "a1": -2}, memory={0: DATA}, backend=backend)
    assert machine.tile("t#1").to_numpy().tolist() == [[4, 5], [2, 3], [0, 1]]


LANES = dimensions(4)
FAULTING = {
    "TLOAD": block("TLOAD U32", dimensions(4, 2), "B.IOR [a2, a3]", "B.IOT mask=1111, last, ->t<128B>"),
    "TSTORE": tstore("U32", "t#1", "a4", "zero"),
    "MGATHER": block("MGATHER U32", LANES, "B.IOR [a2]", "B.IOT t#1, mask=1111, last, ->t<128B>"),
    "MSCATTER": block("MSCATTER U32", LANES, "B.IOR [a2]", "B.IOT t#1, t#1, mask=1111, last"),
    "MGATHER_CAS": block(
        "MGATHER.CAS U32", LANES, "B.IOR [a2]", "B.IOT t#1, t#2, mask=1111", "B.IOT t#1, mask=1111, last, ->t<128B>"
    ),
    "shared TLOAD": block("TLOAD U8", dimensions(32, 4, 32), "B.IOR [a2, a3]", "B.IOS mask=1111, ->S1<128B>"),
    "shared TSTORE": block("TSTORE U8", "B.IOR [a2, a3]", "B.IOS S1, mask=1111"),
}


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("name", FAULTING)
def test_a_fault_in_a_late_lane_changes_no_tile_and_no_memory(name, backend):
    # Every name of the hand is in use, so a destination has to take the place of a live tile.
    setup = tload("U32", 1, 4, "a5", "zero", 128) * 20 + tload("U32", 1, 4, "a0", "zero", 128) + shared_load()
    memory = {0: np.array([4, 8, 12, 0x10000], np.uint32)}
    gpr = {"a1": 1, "a2": 0x800, "a3": 0x10000, "a4": 0x3FF8, "a5": 0x100}
    names = [*(f"t#{age}" for age in range(1, 17)), "S1"]
    before = run(setup, gpr=gpr, memory=memory, ram=0x4000, base=0x1000, backend=backend)
    machine = prepare(setup + FAULTING[name], gpr=gpr, memory=memory, ram=0x4000, base=0x1000, backend=backend)
    image = machine.memory.read(0, 0x4000)

    assert machine.run().fault.name == "DataPage"
    assert machine.memory.read(0, 0x4000) == image
    assert [machine.tile(each) for each in names] == [before.tile(each) for each in names]


@pytest.mark.parametrize("backend", BACKENDS)
def test_lanes_that_share_an_address_take_effect_in_row_major_order(backend):
    text = "".join(tload("U32", 1, 4, base, "zero", 128) for base in ("a0", "a1", "a2")) + block(
        "MGATHER.CAS U32", LANES, "B.IOR [a3]", "B.IOT t#3, t#2, mask=1111", "B.IOT t#1, mask=1111, last, ->u<128B>"
    )
    memory = {0x100: np.array([0, 5, 5, 6], np.uint32), 0x200: np.array([5, 6, 7, 8], np.uint32)}
    machine = run(text, gpr={"a1": 0x100, "a2": 0x200, "a3": 0x300}, memory=memory, backend=backend)
    assert machine.tile("u#1").to_numpy().tolist() == [[0, 5, 6, 6]]
    assert read_array(machine, 0x300, np.uint32, 1) == [8]


@pytest.mark.parametrize("backend", BACKENDS)
def test_nibble_indices_are_signed_and_each_lane_has_its_own(backend):
    text = tload("S4X2", 1, 4, "a0", "zero", 128)
    text += block("MGATHER U8", LANES, "B.IOR [a1]", "B.IOT t#1, mask=1111, last, ->t<128B>")
    machine = run(text, gpr={"a0": 0x800, "a1": 100}, memory={0: DATA, 0x800: b"\xf1\x87"}, backend=backend)
    assert machine.tile("t#1").to_numpy().tolist() == [[101, 99, 107, 92]]


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("pad", "packed"), [("Zero", b"\x03\x00\x00"), ("Max", b"\xfb\xff\xff")])
def test_storing_a_predicate_gives_its_packed_bits(pad, packed, backend):
    text = tload("U8", 1, 3, "a0", "zero", 128) + block(
        "VEC TCMPS, U8",
        f"B.DATR NORM, DTYPE_NONE, {pad}, cmode2",
        dimensions(3, 1, 4),
        "B.IOR [a1]",
        "B.IOT t#1, mask=1111, last, ->u<128B>",
    )
    text += tstore("U8", "u#1", "a2", "zero")
    machine = run(text, gpr={"a1": 2, "a2": 0x800}, memory={0: DATA}, backend=backend)
    assert machine.tile("u#1").to_numpy().tolist() == [[True, True, False]]
    assert machine.memory.read(0x800, 3) == packed


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("layout", "owned"),
    [("NORM", np.s_[:8]), ("ND2DN", np.s_[:, :16]), ("ND2ZN", np.s_[:16, :32]), ("ND2NZ", np.s_[:16, :32])],
)
def test_pe_0_moves_the_first_quarter_of_the_layouts_storage(layout, owned, backend):
    attributes = f"B.DATR {layout}, DTYPE_NONE, Zero"
    text = block("TLOAD U8", attributes, dimensions(64, 32, 64), "B.IOS mask=1111, ->S9<2KB>")
    text += block("TSTORE.SPART U8", attributes, "B.IOR [a0, a1]", "B.IOS S9, mask=1000")
    machine = run(text, gpr={"a0": 0x1000, "a1": 64}, memory={0: b"\1" * 2048}, backend=backend)
    expected = np.zeros((32, 64), np.uint8)
    expected[owned] = 1
    assert np.array_equal(read_array(machine, 0x1000, np.uint8, 32, 64), expected)


def test_a_shared_tile_shows_which_quarters_were_never_written():
    tile = run(shared_load("0100"), gpr={"a1": 32}, memory={0: DATA}).tile("S1")
    assert tile.undefined == {*range(32), *range(64, 128)}
    assert tile.to_numpy()[1].tolist() == list(range(32, 64))


def test_a_move_without_a_type_takes_its_sources():
    text = shared_load(dtype="S8") + block(
        "TMOV.S2L.BROADCAST DTYPE_NONE", "B.IOS S1, mask=1111", "B.IOT mask=1111, last, ->t<128B>"
    )
    text += block("TMOV DTYPE_NONE", "B.IOT t#1, mask=1111, last, ->u<128B>")
    tile = run(text, gpr={"a1": 32}, memory={0: DATA}).tile("u#1")
    assert (tile.dtype, tile.to_bytes()) == ("S8", DATA[:128])


@pytest.mark.parametrize("layout", ["M16", "M32", "N8"])
def test_a_tile_comes_back_from_a_cube_layout(layout):
    shape = dimensions(5, 3)
    text = block("TLOAD FP16", f"B.DATR ND2{layout}, DTYPE_NONE, Max", shape, "B.IOT mask=1111, last, ->t<512B>")
    text += block(
        "TSTORE FP16", f"B.DATR {layout}2ND, DTYPE_NONE, Zero", shape, "B.IOR [a0, a1]", "B.IOT t#1, mask=1000, last"
    )
    assert run(text, gpr={"a0": 0x800, "a1": 10}, memory={0: DATA}).memory.read(0x800, 31) == DATA[:30] + b"\0"


LOCAL = tload("U8", 4, 32, "zero", "zero", 128)
ON_PE_0 = tload("U8", 4, 32, "zero", "zero", 128, mask="1000")
TO_T = "B.IOT mask=1111, last, ->t<128B>"
MOVE = "B.IOT t#1, mask=1111, last, ->t<128B>"
READ = "B.IOT t#1, mask=1111, last"
TO_CUBE = "B.DATR ND2M16, DTYPE_NONE, Zero"
FROM_CUBE = "B.DATR M162ND, DTYPE_NONE, Zero"
CUBE = block("TLOAD U8", TO_CUBE, dimensions(2, 2), "B.IOT mask=1000, last, ->t<128B>")
QUARTER = block("TMOV.S2L.EXTRACT U8", "B.IOS S0, mask=1000", "B.IOT mask=1000, last, ->t<128B>")
PREDICATE = block("VEC TCMPS, U8", dimensions(32, 4), "B.IOT t#1, mask=1111, last, ->t<256B>")
LEGALITY = {
    "t#1 names no tile": block("TMOV U8", MOVE),
    "no type to take": block("TMOV DTYPE_NONE", MOVE),
    "t#1 is U8; it must be S8": LOCAL + block("TMOV S8", MOVE),
    "only the quarters 1000 were written": QUARTER + block("TSTORE U8", READ),
    "t#1 is in the cube layout M16": CUBE + block("TSTORE U8", READ),
    "t#1 is a predicate; it must hold numbers": LOCAL + PREDICATE + block("TMOV U8", MOVE),
    "whole fractals of 16x32": block("TLOAD U8", "B.DATR ND2NZ, DTYPE_NONE, Zero", dimensions(32), TO_T),
    "pad field of B.DATR, which is 1": block("TLOAD U8", "B.DATR NORM, DTYPE_NONE, Max", TO_T),
    "converts in the other direction": block("TLOAD U8", FROM_CUBE, dimensions(2, 2), TO_T),
    "needs LB0 and LB1, and no LB2": block("TLOAD U8", TO_CUBE, dimensions(2), TO_T),
    "must say DTYPE_NONE": block("TLOAD U8", "B.DATR ND2M16, U8, Zero", dimensions(2, 2), TO_T),
    "the type is FP64": block("TLOAD FP64", TO_CUBE, dimensions(2, 2), TO_T),
    "only TLOAD and TSTORE convert": LOCAL + block("TMOV U8", TO_CUBE, MOVE),
    "not all of 1111": CUBE + block("TSTORE U8", FROM_CUBE, dimensions(2, 2), READ),
    "it must be on all four": ON_PE_0 + block("GMOV U8", MOVE),
    "but the destination 256": LOCAL + block("GMOV U8", MOVE.replace("128B", "256B")),
    "the peer of PE 0 is 4": LOCAL + block("GMOV U8", "B.IOR [a7]", MOVE),
    "must have no B.DIM": LOCAL + block("GMOV U8", dimensions(32), MOVE),
    "needs a B.IOR": LOCAL + block("MGATHER U8", dimensions(32, 4), MOVE),
    "LB0, the number of valid columns, is not set": LOCAL + block("MGATHER U8", "B.IOR [a0]", MOVE),
    "it must have 3x32": LOCAL + block("MGATHER U8", dimensions(32, 3), "B.IOR [a0]", MOVE),
    "indices must be integers": LOCAL.replace("U8", "E4M3") + block("MGATHER U8", LANES, "B.IOR [a0]", MOVE),
    "it must be a predicate": LOCAL
    + block("MGATHER.MASK U8", dimensions(32, 4), "B.IOR [a0]", "B.IOT t#1, t#1, mask=1111, last, ->t<128B>"),
    "two to a B.IOT": LOCAL + block("MGATHER U8", LANES, "B.IOR [a0]", "B.IOT t#1, mask=1111", TO_T),
    "LB1 is 0": block("TPREFETCH U8", dimensions(4, 0)),
    "at most 32768 elements": block("TPREFETCH U8", dimensions(256, 129)),
    "8 valid columns do not fit in rows of 4": block("TPREFETCH U8", dimensions(8, 1, 4)),
    "takes no shared tile": block("TPREFETCH U8", "B.IOS S1, mask=1111"),
    "takes 1 shared tile, but the header names 0": block("TSTORE.SPART U8"),
    "B.IOS must name a destination": block("TLOAD U8", "B.IOS S1, mask=1111"),
    "all of LB0, LB1 and LB2": block("TLOAD U8", dimensions(4, 4), "B.IOS mask=1111, ->S1<128B>"),
    "128 bytes hold 4 rows": shared_load(rows=5),
    "S1 belongs to mask 1000, not 1111": shared_load("1000") + shared_load(),
    "it cannot become": shared_load() + shared_load(rows=3),
    "it cannot be read as": shared_load() + block("TSTORE S8", "B.IOS S1, mask=1111"),
    "or else use TSTORE.SPART": shared_load() + block("TSTORE U8", "B.IOS S1, mask=1110"),
    "the core has 262144": shared_load(size="128KB"),
    "but B.IOS says 256": LOCAL + block("TMOV.L2S.INSERT U8", READ, "B.IOS mask=1111, ->S1<256B>"),
    "does not fill its capacity": LOCAL + PREDICATE + block("TMOV.L2S.INSERT U8", READ, "B.IOS mask=1111, ->S1<256B>"),
    "has no local destination": block("TMOV.L2S.INSERT U8", MOVE),
    "S1 has not been published": LOCAL
    + block("TMOV.L2S.INSERT U8", READ, "B.IOS mask=1111, ->S1<128B>")
    + block("TMOV.S2L.BROADCAST U8", "B.IOS S1, mask=1111", TO_T),
    "the mask is 1000; it must be 1111": QUARTER.replace("EXTRACT", "BROADCAST"),
}
ALLOCATION = {
    "a row has 3 columns": block("TLOAD U8", dimensions(3), TO_T),
    "that must be 5 to 65535": block("TLOAD U8", dimensions(32, 5), TO_T),
    "65536 bytes hold 65536 rows": block("TLOAD U8", "B.IOT mask=1000, last, ->t<64KB>"),
    "layout M16 has 16 rows, not 17": block("TLOAD U8", TO_CUBE, dimensions(2, 17), TO_T),
    "takes 256 bytes; the destination has 128": block("TLOAD U8", TO_CUBE, dimensions(9, 2), TO_T),
    "its tiles take 524288 bytes": tload("U8", 1, 32, "a0", "a0", 65536)
    + block("TMOV U8", MOVE.replace("128B", "64KB")),
}


@pytest.mark.parametrize("rule", [*LEGALITY, *ALLOCATION])
def test_refusals(rule):
    fault = fault_of(LEGALITY.get(rule) or ALLOCATION[rule], gpr={"a7": 4})
    assert rule in fault.message
    assert fault.name == ("TileLegality" if rule in LEGALITY else "TileAllocation")


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_shared_tile_that_was_never_written_reads_as_its_number_xor_the_place(backend):
    # Five rows of 32 need 256 bytes, so PE 1 has rows 2 and 3.
    text = block("TSTORE.SPART U8", dimensions(2, 5, 32), "B.IOR [a0, a1]", "B.IOS S3, mask=0100")
    machine = run(text, gpr={"a1": 2}, backend=backend)
    assert list(machine.memory.read(0, 10)) == [0, 0, 0, 0, 3 ^ 64, 3 ^ 65, 3 ^ 96, 3 ^ 97, 0, 0]


@pytest.mark.parametrize(
    "name", [name for name in isa.load().layouts if set(name.split("2")) <= {"ND", "DN", "ZN", "NZ"}]
)
def test_each_layout_conversion_goes_between_the_two_that_it_names(name):
    source, result = name.split("2")
    shape, first = dimensions(32, 16), "NORM" if source == "ND" else f"ND2{source}"
    text = block("TLOAD U8", f"B.DATR {first}, DTYPE_NONE, Zero", shape, TO_T.replace("128B", "512B"))
    text += block("VEC TCVT, U8", f"B.DATR {name}, S8, Null", shape, MOVE.replace("128B", "512B"))
    machine = run(text, memory={0: DATA})
    assert (machine.tile("t#2").layout, machine.tile("t#1").layout) == (source, result)
    assert machine.tile("t#1").to_bytes() == DATA[:512]


@pytest.mark.parametrize(("size", "name"), [("128B", "TileAllocation"), ("256B", "TileLegality")])
def test_a_predicate_needs_a_byte_of_capacity_for_each_element(size, name):
    text = tload("U8", 4, 32, "zero", "zero", 2048) + PREDICATE.replace("256B", size)
    assert fault_of(text).name == name
