"""Blocks that the official ASL refuses: the kind of fault, and what the message says."""

import pytest

from tests.tile.blocks import Source, attributes, execute, refusal

ROW, SQUARE = [1, 2], [[1, 2], [3, 4]]
PREDICATE = Source("U8", ROW, predicate=True)
NO_DIMENSIONS = {"shape": (None, None, None)}
TO_S8, TO_FP32 = {"header": attributes("S8")}, {"header": attributes("FP32")}
ONE = 0x3F800000


def indices(*rows, dtype="S16"):
    return Source(dtype, list(rows))


ILLEGAL = [
    (("TADD", "HiF8", ROW, ROW), {}, "the type is HiF8"),
    (("TADD", "U8", ROW, ROW), NO_DIMENSIONS, "LB0, the number of valid columns, is not set"),
    (("TADD", "U8", ROW, SQUARE), {}, "t#1 is U8 256x2 ND with 2x2 valid"),
    (("TADD", "U8", ROW, PREDICATE), {}, "t#1 is a predicate"),
    (("TADD", "TF32", [0, 0], [0, 1]), {}, "t#1[0, 1] is 0x1, which is no TF32 encoding"),
    (("TMAX", "TF32", [0, 1], [0, 0]), {"profile": "pto-v0"}, "t#2[0, 1] is 0x1"),
    (("TADD", "FP32", ROW, ROW), {"profile": "pto-v0", "header": attributes("FP64")}, "it must be FP64"),
    (("TAND", "FP32", ROW, ROW), {}, "the type is FP32"),
    (("TEXP", "S32", ROW), {}, "the type is S32"),
    (("TABS", "U8", Source("U8", ROW, "ND2DN")), {}, "has layout DN"),
    (("TDIV", "S8", ROW, [1, 0]), {}, "t#1[0, 1] is 0; an integer divisor"),
    (("TREMS", "U8", ROW), {"registers": [256]}, "the scalar is 0"),
    (("TMULS", "HF32", [0, 0]), {"registers": [1]}, "no HF32 encoding"),
    (("TCOLEXPANDDIV", "S8", SQUARE, [1, 0]), {}, "t#1[0, 1] is 0"),
    (("TROWEXPANDADD", "S8", SQUARE, ROW), {}, "t#1 has 1x2 valid"),
    (("TROWEXPANDEXPDIF", "FP32", [1], [1]), {"header": attributes("FP16")}, "the type is FP16"),
    (("TROWSUM", "U8", ROW), {"header": "B.IOR [zero]"}, "no B.IOR"),
    (("TROWARGMAX", "S64", ROW), {}, "the type is S64"),
    (("TSEL", "U8", ROW, ROW, ROW), {}, "t#3 holds numbers"),
    (("TPARTADD", "U8", ROW, ROW), {"header": attributes()}, "no B.DATR"),
    (("TPARTADD", "U8", ROW, [[1], [2]]), {"shape": (2, 2)}, "it must have 2x2"),
    (("TPARTADD", "U8", SQUARE, [1, 2, 3]), {}, "1x3 valid elements of t#1, put at [0, 0], do not fit"),
    (("TCI", "U16"), {"shape": (2, 2)}, "one row, but LB1 is 2"),
    (("TCI", "U16"), {"shape": (1, 3, 2)}, "LB0 is 3, which is more than LB2, 2"),
    (("TCI", "U16"), {"shape": (1, 2), "registers": [0, 2]}, "descending is 2"),
    (("TTRI", "U16"), {"shape": (1, 2), "registers": [-65536]}, "the diagonal is -65536"),
    (("TCVT", "U8", ROW), {"header": attributes("E8M0")}, "convert to E8M0, not U8"),
    (("TCVT", "U8", ROW), TO_FP32, "256 physical rows, but the destination's size gives 64"),
    (("TCVT", "E3M2", [0x40]), {}, "no E3M2 encoding"),
    (("TCVT", "U8", ROW), {"header": attributes(more=", canonicalize")}, "t#1 is not there"),
    (("TQUANT", "FP32", ROW), {}, "needs a B.DATR"),
    (("TQUANT", "FP32", ROW), {**TO_S8, "registers": [0]}, "the scale is 0x0"),
    (("TQUANT", "FP32", ROW), {**TO_S8, "registers": [ONE, 128]}, "the zero point is 128, which S8 cannot hold"),
    (("TDEQUANT", "U8", ROW), {**TO_FP32, "registers": [ONE, -1]}, "the zero point is -1"),
    (("TDEQUANT", "U8", PREDICATE), TO_FP32, "t#1 is a predicate"),
    (("TEXTRACT", "U8", SQUARE), {"shape": (1, 2), "registers": [0, 1]}, "put at [0, 1], do not fit in the 2x2 of t#1"),
    (("TEXTRACT", "HiF4X2", SQUARE), {}, "the type is HiF4X2"),
    (("TINSERT", "U8", SQUARE, ROW), {"registers": [2, 0]}, "put at [2, 0]"),
    (("TINSERT", "U8", SQUARE, ROW), {"shape": (1, 2)}, "with 1x2 valid, but t#2"),
    (("TCONCAT", "U8", SQUARE, ROW), {"shape": (2, 4)}, "t#1 has 1x2 valid elements; it must have 2x2"),
    (("TTRANS", "U8", ROW), {}, "it must have 2x1"),
    (("TFILLPAD", "U8", ROW), {"capacity": 128}, "smaller than t#1"),
    (("TGATHER", "U8", SQUARE, indices(0, 2)), {"shape": (1, 2)}, "t#1[0, 1] is 2, but t#2 has 2 valid rows"),
    (("TGATHER", "U8", SQUARE, indices(0xFFFF)), {"shape": (1, 1)}, "t#1[0, 0] is -1"),
    (("TGATHER", "U8", SQUARE, indices(0, 0, 0)), {"shape": (1, 3)}, "2 valid columns; it needs 3"),
    (("TGATHER", "U8", SQUARE, indices(0, dtype="U8")), {"shape": (1, 1)}, "integers of 16 to 64 bits"),
    (("TSCATTER", "U8", SQUARE, indices([0, 1], [1, 1])), {}, "t#1[1, 1] is 1, but so is an earlier index"),
    (("TMRGSORT", "FP16", [0x7C01, 1], ROW), NO_DIMENSIONS, "t#2[0, 1] is 0x1, which cannot follow 0x7c01"),
    (("TMRGSORT", "FP16", ROW, ROW), {}, "no B.DIM"),
    (("TMRGSORT", "FP16", Source("FP16", [0] * 32768, capacity=65536), [0]), NO_DIMENSIONS, "32769 elements"),
]


@pytest.mark.parametrize(("arguments", "options", "words"), ILLEGAL, ids=[each[0][0] for each in ILLEGAL])
def test_illegal_operands(arguments, options, words):
    fault = refusal(*arguments, **options)
    assert fault.name == "TileLegality"
    assert words in fault.message


@pytest.mark.parametrize(
    ("arguments", "kind"),
    [
        (("TADD", "U8", ROW), "BundleControl"),
        (("TADD", "HiF8", ROW, ROW), "TileLegality"),
        (("TADD", "U8", ROW, ROW), "TileAllocation"),
        (("TAND", "FP32", ROW, ROW), "TileAllocation"),
        (("TADDS", "U8", ROW), "TileLegality"),
        (("TTRANS", "HiF4X2", ROW), "TileAllocation"),
    ],
)
def test_which_fault_comes_first_when_the_destination_cannot_be_allocated(arguments, kind):
    assert refusal(*arguments, shape=(1, 2, 3)).name == kind


def test_pto_v0_adds_invalid_encodings():
    assert execute("TADD", "TF32", [1], [2], profile="pto-v0") == ([[3]], 0)
