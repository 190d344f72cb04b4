"""Nothing that the host process has set changes a bit, or stops a run."""

import os
import platform
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="sets the processor's mode through glibc"
)

MODES = """
import ctypes, numpy as np
from ptoref import numeric
from ptoref.kernel import Kernel
libc, saved = ctypes.CDLL(None), (ctypes.c_uint32 * 8)()

def mxcsr(value=None):
    libc.fegetenv(saved)
    if value is not None:
        saved[7] = value
        libc.fesetenv(saved)
    return saved[7] & -64

a = np.uint32([0x3F800001, 0x00000003, 0x00800000, 0x7F7FFFFF, 0x7F800000, 0xBF800001])
b = np.uint32([0x3F800001, 0x40000000, 0x3F000000, 0x40000000, 0x00000000, 0x3F800001])
products = [0x3F800002, 0x00000006, 0x00400000, 0x7F800000, 0x7FC00000, 0xBF800002]
subnormal = a.view(np.float32)[1]
# Flushing, each direction of rounding, traps on all but inexact results, and the default.
for mode in 0x9FC0, 0x3F80, 0x5F80, 0x7F80, 0x1100, 0x1F80:
    mxcsr(mode)
    bits, flags = numeric.mul(a, b, "FP32", backend="numba")
    assert (bits.tolist(), flags.tolist()) == (products, [16, 0, 0, 20, 1, 16]), hex(mode)
    k = Kernel()
    out = k.output(k.full((1, 1), subnormal)), k.output(k.full((1, 1), 2**53 + 1, "FP64"))
    result = k.run(backend="python")
    assert [result[each].tobytes()[::-1].hex() for each in out] == ["00000003", "4340000000000000"], hex(mode)
    assert mxcsr() == mode

# Straight into a compiled loop, with no guard in Python around it.
asl, results, flags = numeric.engine.instance("numba"), np.zeros_like(a), np.zeros(len(a), np.uint8)
for name, array in zip(("First", "Second", "Result", "Flags"), (a, b, results, flags)):
    asl[f"{name}Address"] = array.ctypes.data
for mode in 0x9FC0, 0x5F80, 0x0000:
    mxcsr(mode)
    asl.function("EachMul")(len(products), asl["FP32"], asl["Nearest"])
    assert mxcsr() == mode
    mxcsr(0x1F80)
    assert results.tolist() == products, hex(mode)
"""

NUMBA = """
import sys, numpy as np
if sys.argv[1] == "first":
    import numba
from ptoref import numeric
assert numeric.mul(np.uint32([0x3F800001]), 0x3F800001, "FP32", backend="numba")[0].tolist() == [0x3F800002]
import numba
assert numba.njit(own := lambda: 0) is own  # The user's own code is still not compiled.
"""


def run(source, *arguments, **environment):
    command = [sys.executable, "-c", source, *arguments]
    ran = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "", "")


def test_the_floating_point_mode_changes_at_any_time():
    run(MODES)


@pytest.mark.parametrize(
    ("numba_is_imported", "settings"),
    [("first", {}), ("later", {"NUMBA_NUM_THREADS": "0", "NUMBA_OPT": "fast", "NUMBA_CPU_NAME": "none"})],
)
def test_settings_for_numba(tmp_path, numba_is_imported, settings):
    noisy = dict.fromkeys(("NUMBA_DISABLE_JIT", "NUMBA_DEBUGINFO", "NUMBA_BOUNDSCHECK", "NUMBA_DUMP_LLVM"), "1")
    run(NUMBA, numba_is_imported, PTOREF_CACHE=str(tmp_path / "cache"), **noisy, **settings)
