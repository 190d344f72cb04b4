"""What the matrix operations refuse, with which fault, and in what words."""

import numpy as np
import pytest

from tests import programs
from tests.tile.matrix_blocks import Matrix, Product, product, with_sums

ONES = np.ones((2, 2))
ONE = 0x3F800000
NO_POST = "B.FPATR 0, 0, 0, 0, 0, 0, 0, 0, 0\n"
PLAIN = product("FP16", ONES, "FP16", ONES)
SHARED = PLAIN.but(b=Matrix("FP16", ONES, shared=True))
ACC = PLAIN.but(c=Matrix("FP32", ONES, "M16"))
MX = product("E4M3", ONES, "FP16", ONES, mx=True, a_scales=Matrix("E8M0", [[1], [1]]))
INTEGER = with_sums("S32", [1, 2])


def fault_of(block, old="", new="", **options):
    """`old` becomes `new` at its last place in the program."""
    text, setup = block.setup()
    assert old in text
    return programs.fault_of(new.join(text.rsplit(old, 1)) if old else text, **setup, **options)


def post(fields):
    return PLAIN, NO_POST, f"B.FPATR {fields}, 0, 0\n"


def all_shared(a, **options):
    return Product(Matrix("FP16", a, shared=True), SHARED.b, **options)


CONTROL = {
    "needs a B.FPATR": (PLAIN.but(vector=True), NO_POST, ""),
    "already has a B.FPATR": (PLAIN, NO_POST, NO_POST * 2),
    "must come before": (PLAIN, NO_POST, "B.IOR [zero]\n" + NO_POST),
    "only a matrix block": (PLAIN, "BSTART.TMATMUL", "BSTART.TLOAD"),
    "block takes a B.FPATR": (PLAIN, "BSTART.TMATMUL FP16", "C.BSTART.STD"),
}
LEGALITY = {
    "RowMaxInit needs": post("0, 0, 0, 0, 0, 1, 0"),
    "GroupNCode is 0": post("0, 0, 0, 0, 1, 0, 0"),
    "GroupNCode is 2": post("0, 0, 2, 0, 0, 0, 0"),
    "MaxAbsEn needs": post("0, 0, 0, 0, 0, 0, 1"),
    "takes 2 source tiles and 2 destinations": post("0, 0, 0, 1, 0, 0, 0"),
    "takes 3 source tiles": post("33, 0, 0, 0, 0, 0, 0"),
    "converts S32 sums, but these are FP32": post("3, 0, 0, 0, 0, 0, 0"),
    "LB2 is 0": (PLAIN, "2, ->LB2", "0, ->LB2"),
    "pad field": (PLAIN, NO_POST, "B.DATR NORM, FP16, Max\n" + NO_POST),
    "the type is FP64": (PLAIN, NO_POST, "B.DATR NORM, FP64, Zero\n" + NO_POST),
    "the type is S32": (product("S32", ONES, "S32", ONES),),
    "the type is HiF8": (product("HiF8", ONES, "FP16", ONES, mx=True),),
    "A is S8 and B is U8": (product("S8", ONES, "U8", ONES),),
    "must be 1, not 2": (PLAIN.but(vector=True),),
    "takes no shared tile": (SHARED.but(a=Matrix("FP16", [1, 1], "M16"), vector=True),),
    "takes 0 registers": (PLAIN.but(registers=[0]),),
    "does not say last": (PLAIN, ", last", ""),
    "t#9 names no tile": (PLAIN, "t#2", "t#9"),
    "t#2 has layout ND; it must have M16 or M32": (PLAIN.but(a=Matrix("FP16", ONES)),),
    "t#1 has layout M16; it must have N8": (PLAIN.but(b=PLAIN.a),),
    "t#2 is FP16; it must be BF16": (PLAIN, "TMATMUL FP16", "TMATMUL BF16"),
    "it must have 2x3": (PLAIN, "2, ->LB2", "3, ->LB2"),
    "it must have 1x2": (PLAIN.but(bias=Matrix("FP32", ONES)),),
    "it must be E8M0": (MX.but(a_scales=Matrix("U8", [[1], [1]])),),
    "m#1 has layout M32": (PLAIN.but(c=Matrix("FP32", ONES, "M32")),),
    "so D must too": (ACC, "n<256B>", "n<512B>"),
    "transposes A": (SHARED.but(transpose_a=True),),
    "transposes B": (PLAIN.but(transpose_b=True),),
    "or 3 for A and B": (MX.but(a=Matrix("E4M3", ONES, shared=True), b=SHARED.b),),
    "powers of two, not 3, 2 and 2": (all_shared(np.ones((3, 2))),),
    "at most 32 rows": (all_shared(np.ones((64, 2))),),
    "as a destination": (SHARED, "B.IOS S1, mask=1111", "B.IOS mask=1111, ->S1<128B>"),
    "S9 is not ready": (SHARED, "B.IOS S1,", "B.IOS S9,"),
    "S1 is not ready": (PLAIN.but(b=Matrix("FP16", ONES, shared=True, mask="1110")),),
    "with 1 columns": (SHARED, "2, ->LB1", "1, ->LB1"),
    "already used 1100": (all_shared(ONES), "S0, mask=1111\nB.IOS S1, mask=1111", "S0, mask=1100\nB.IOS S1, mask=1100"),
    "B[0, 1] is 0x1, which is no TF32": (product("TF32", [0], "TF32", [0, 1]),),
    "an offset in bits 41:37": (INTEGER.but(quantization=17, registers=[ONE | 1 << 42]),),
    "source 1 of B.IOR is 0x2000": (INTEGER.but(quantization=5, registers=[0x2000]),),
    "a shift in bits 35:32": (INTEGER.but(quantization=13, registers=[1]),),
    "source 2 of B.IOR is 0x40000": (INTEGER.but(quantization=3, activation=2, registers=[ONE, 1 << 18]),),
    "t#1[0, 1] is 0x7f800000": (INTEGER.but(quantization=4, parameter_tiles=[Matrix("U64", [ONE, 0x7F800000])]),),
}
ALLOCATION = {
    "the destination has 128": (product("FP16", [1], "FP16", [1, 1, 1]), "n<512B>", "n<128B>"),
    "make 3 groups of 8": (with_sums("S32", np.ones(20), group_code=1),),
    "the core has": (PLAIN, "n<256B>", "n<64KB>"),
}


@pytest.mark.parametrize(
    ("name", "words", "case"),
    [
        pytest.param(name, words, case, id=words)
        for name, cases in (("BundleControl", CONTROL), ("TileLegality", LEGALITY), ("TileAllocation", ALLOCATION))
        for words, case in cases.items()
    ],
)
def test_refusals(name, words, case):
    fault = fault_of(*case)
    assert (fault.name, words in fault.message) == (name, True), fault.message


@pytest.mark.parametrize("backend", programs.BACKENDS)
def test_a_bad_parameter_is_found_before_a_small_destination(backend):
    block = with_sums("S32", [1, 2, 3], activation=3, parameter_tiles=[Matrix("U64", [0, 0, 1])])
    fault = fault_of(block.but(quantization=13), "n<512B>", "n<128B>", backend=backend)
    assert (fault.name, "[0, 2] is 0x1" in fault.message) == ("TileLegality", True)


def test_c_and_d_may_not_have_one_code():
    text, setup = ACC.setup()
    text = text.replace("->t<", "->u<").replace("t#", "u#").replace("->m<", "->t<").replace("m#1", "t#1")
    assert programs.run(text, **setup).tile("n#1").dtype == "FP32"
    assert "must differ" in programs.fault_of(text.replace("->n<", "->t<"), **setup).message


def test_a_fault_raises_no_flag():
    text, setup = product("FP16", [0x7C01], "FP16", [1], group_code=1).but(row_max=True).setup()
    machine = programs.prepare(text.replace("last, ->u<1KB>", "last, ->u<64KB>"), **setup)
    assert (machine.run().fault.name, machine.flags) == ("TileAllocation", 0)


def test_dtype_none_means_the_type_of_a():
    text, setup = product("S8", [3], "S8", [0xFF]).setup()
    machine = programs.run(text.replace(NO_POST, "B.DATR NORM, DTYPE_NONE, Zero\n" + NO_POST), **setup)
    assert machine.tile("n#1").to_numpy().item() == -3


def test_pto_v0_accepts_what_the_official_asl_does():
    assert product("TF32", [2], "TF32", [3], rmode=2, saturate=True).result(profile="pto-v0") == ([[6]], 0)


def test_c16_rmode_and_sat_do_not_reach_the_sums():
    one, just_over_half_a_place = 0x3F800000, 0x33800001
    block = product("FP32", [one, just_over_half_a_place], "FP32", [[one], [one]], rmode=2, saturate=True)
    assert block.result() == ([[one + 1]], 16)
