"""Mistakes are reported at the line that has them, which is marked here with a comment."""

import re

import numpy as np
import pytest

from ptoref.kernel import Kernel, KernelError, KernelFault

REFUSED = {
    "for i in k.range(3):  # here\n    x = x + 1": "`x` is bound anew",
    "at = 0\nfor i in k.range(3):  # here\n    a[at] = 1\n    at += 1": "`at` is bound anew",
    "def f(x):\n  with k.when(n):  # here\n    y = 1; x = x * y\nf(x)": "`x` is bound anew",
    "y = -x\nwith k.when(n):  # here\n    x = y\nk.output(x)": "`x` is bound anew",
    "scale = 1\nwith k.when(n):  # here\n    scale = 2\nx * scale": "`scale` is bound anew",
    "for i in k.range(3):\n    y = x + 1\ny + 1  # here": "made on line 2, in a loop or a branch that has ended",
    "for i in k.range(3):  # here\n    break": "k.break_if",
    "for i in k.range(3):\n    i += 1  # here": "cannot be changed",
    "if n > 1: pass  # here": "k.when",
    "with k.when(x > 0): pass  # here": r"\.any\(\)",
    "with k.otherwise(): pass  # here": "straight after",
    "k.break_if(n)  # here": "outside any",
    "range(n)  # here": "k.range",
    "k.full(n, 0)  # here": "k.minimum",
    "a[:n] + x  # here": "does not broadcast",
    "k.full((64, 128), 0) + k.full((64, 128), 1)  # here": "TADD do not fit: .* 384 KiB",
    "k.tconcat(a[:, :n], x)  # here": "computed from a ragged size",
    "a.reshape(5, -1)  # here": "cannot take the shape",
    "a.sum(2)  # here": "no axis 2",
    "a.sum(1, out=a)  # here": "takes no out=",
    "np.sin(x)  # here": "np.sin cannot be recorded",
    "a + a.T  # here": "4x8 and 8x4 do not broadcast",
    "a + a.astype('FP16')  # here": "astype",
    "np.cumsum(x)  # here": "np.cumsum cannot be recorded",
    "np.asarray(a)  # here": "read it from the result",
    "k.pe  # here": "pes=4",
    "k.array(a)  # here": "Buffer",
    "with k.on_pes(1, 2): pass  # here": "no mask for the PEs",
    "with k.on_pes(1):\n    y = x + 1\ny + 1  # here": "made under the mask 0100 is read under 1111",
    "with k.on_pes(1):\n    x += 1  # here": "is changed under 0100",
    "k.tmatmul(x, x.T, dtype='E5M2')  # here": "no mode that turns FP32 sums into E5M2",
    "k.tmatmul(x, x.T, dtype='FP16', offset=1)  # here": "no offset for FP16",
    "a[2:5]  # here": "2:5 is out of bounds for an axis of 4",
    "a[::n]  # here": "step",
    "a[0, 0] > 1  # here": "floats are computed and compared in tiles",
    "x + n  # here": "cannot stand for an element of FP32",
    "x + x.astype('FP16')  # here": "astype",
    "x + x[:2]  # here": "does not broadcast to 4x8",
    "k.trowsum(a)  # here": r"\[:\]",
    "x @ x  # here": "cannot be multiplied",
    "k.tmatmul(k.full((33, 4), 0), x)  # here": "at most 32 rows",
    "k.full((200, 100), 0)  # here": "padded to 256x128",
    "k.full(4, 256, 'U8')  # here": "from 0 to 255",
    "k.full(4, 0.5, 'S32')  # here": "not 0.5",
    "k.full(4, 0, 'FP33')  # here": "no data type",
    "k.tadd(x)  # here": r"tadd\(source_left, source_right",
    "k.tadd(x, x, dtype='FP16')  # here": "keeps the type",
    "k.trowsum(x, shape=(4, 8))  # here": r"gives the shape \(4, 1\)",
    "k.tci(dtype='S32')  # here": "needs shape=",
    "k.tcmp(x, x, '<')  # here": "EQ, NE",
    "k.zeros(4, 'U8', 'a0')  # here": "cannot name an array",
    "k.zeros(1 << 64, 'U8')  # here": "machine's memory",
    "k.array(np.ones(4), dtype='E4M3')  # here": "convert it in NumPy",
    "k.zeros(8, 'S4')[n : n + 2]  # here": "packed in pairs",
    "x + type(k)().full((4, 8), 0)  # here": "another kernel",
}
FAULTS = {
    "a[: n + 1] = a[:n]  # here": "sizes that must be equal differ",
    "size = k.minimum(n, 2)\nfor i in k.range(3):\n    a[:size] = 0  # here\n    size += 1": "it must be 1 to 2",
    "y = a << a  # here\na[:] = y + 1": "TSHL",
    "y = x + 1\nz = x << x  # here\nz + y": "TileLegality fault: TSHL .* sources are 4x8 FP32 and 4x8 FP32",
    "for i in k.range(2):\n    k.tmrgsort(-a[0], a[0])  # here": "TMRGSORT .* cannot follow",
    "k.mgather(a, k.full(2, 1, 'S32'))  # here": "DataAlignment",
    "for i in k.range(0, 4, 3):\n    a[i : i + 2] = 0  # here": "on an axis of 4, it must start at 0 to 2",
    "a[n - 2, 0] = 0  # here": "out of bounds",
    "with k.loop():  # here\n    pass": "still running after 500 steps",
}


def check(source, kind, message):
    k = Kernel()
    a = k.array(np.arange(32, dtype=np.float32).reshape(4, 8))
    with pytest.raises(kind, match=message) as raised:
        exec(compile(source, "mine.py", "exec"), {"np": np, "k": k, "a": a, "x": a[:], "n": k.scalar(1)})
        k.run(backend="python", max_steps=500)
    line = source[: source.index("# here")].count("\n") + 1
    assert re.match(f"mine.py:{line}: ", str(raised.value))


@pytest.mark.parametrize("source", REFUSED)
def test_refused(source):
    check(source, KernelError, REFUSED[source])


@pytest.mark.parametrize("source", FAULTS)
def test_fault(source):
    check(source, KernelFault, FAULTS[source])


def test_a_name_may_be_reused_in_a_loop():
    k = Kernel()
    out = k.zeros((2, 2), "S32")
    row = k.full(2, 1, "S32")
    out[0] = row
    for i in k.range(1, 2):
        row = k.full(2, 5, "S32")
        out[i] = row
    assert k.run(backend="python")[out].tolist() == [[1, 1], [5, 5]]


def test_a_misspelt_operation():
    with pytest.raises(AttributeError, match="did you mean trowmax"):
        Kernel().rowmax()
