"""Each compiled loop of the tile operations gives the same bits and flags as it does in Python."""

import numpy as np
import pytest

from tests.numeric.support import sample
from tests.tile.blocks import Source, attributes, codes, execute


def tile(dtype, rows=5, columns=7, seed=0):
    return sample(dtype, rows * columns, seed).reshape(rows, columns)


A, B = tile("FP32"), tile("FP32", seed=1)
INTEGERS, NOT_ZERO = tile("S16"), tile("S16", seed=1) | np.uint64(1)
INDICES = Source("U16", np.argsort(B, axis=0))
SORTED = codes(np.arange(7), np.float32)

BLOCKS = [
    *(((name, "FP32", A, B), {}) for name in ("TADD", "TSUB", "TMUL", "TDIV", "TREM", "TMAX", "TMIN", "TCMP")),
    *(((name, "S16", INTEGERS, NOT_ZERO), {}) for name in ("TMUL", "TDIV", "TREM", "TXOR", "TSHL", "TSHR")),
    *(((name, "FP32", A), {}) for name in ("TABS", "TRELU", "TEXP", "TLOG", "TRECIP", "TSQRT", "TRSQRT", "TROWSUM")),
    (("TCOLARGMAX", "FP32", A), {}),
    (("TFMA", "FP32", A, B, A), {}),
    (("TSELS", "FP32", Source("U8", A & np.uint64(1), predicate=True), B), {"registers": [7]}),
    (("TROWEXPANDEXPDIF", "FP16", tile("FP16"), tile("FP16", 5, 1)), {"result": "FP32", "header": attributes("FP32")}),
    (("TCVT", "FP32", A), {"result": "E4M3", "header": attributes("E4M3")}),
    (("TQUANT", "FP32", A), {"header": attributes("S8"), "registers": [0x3DCCCCCD, -5]}),
    (("TDEQUANT", "S8", tile("S8")), {"result": "FP32", "header": attributes("FP32"), "registers": [0x3DCCCCCD, -5]}),
    (("TPARTMUL", "FP32", A, B[:2, :3]), {}),
    (("TTRANS", "FP32", A), {"shape": (7, 5)}),
    (("TGATHER", "FP32", A, INDICES), {}),
    (("TSCATTER", "FP32", A, INDICES), {}),
    (("TCI", "S16"), {"shape": (1, 9), "registers": [3, 1]}),
    (("TTRI", "FP32"), {"shape": (5, 7), "registers": [-1, 1]}),
    (("TMRGSORT", "FP32", SORTED, SORTED[2:]), {"shape": (None, None, None)}),
]


@pytest.mark.parametrize(("arguments", "options"), BLOCKS, ids=["-".join(each[0][:2]) for each in BLOCKS])
def test_numba_agrees_with_python(arguments, options):
    assert execute(*arguments, **options, backend="numba") == execute(*arguments, **options, backend="python")
