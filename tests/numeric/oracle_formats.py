"""The formats as the oracle knows them: from NumPy, ml_dtypes and the published tables, and nothing from ptoref."""

import functools
import itertools
from typing import NamedTuple

import ml_dtypes
import numpy as np


class Float(NamedTuple):
    bits: int
    carrier: type | None  # a type whose values include ours, with the same encoding
    mantissa: int
    least_normal: int  # as a power of two
    largest: float
    nan: int | None = None
    infinite: bool = False
    padding: int = 0


FLOATS = {
    "FP64": Float(64, np.float64, 52, -1022, float(np.finfo(np.float64).max), 0x7FF8 << 48, True),
    "FP32": Float(32, np.float32, 23, -126, (2 - 2**-23) * 2.0**127, 0x7FC00000, True),
    "TF32": Float(32, np.float32, 10, -126, (2 - 2**-10) * 2.0**127, 0x7FC00000, True, padding=13),
    "HF32": Float(32, np.float32, 11, -126, (2 - 2**-11) * 2.0**127, 0x7FC00000, True, padding=12),
    "FP16": Float(16, np.float16, 10, -14, 65504.0, 0x7E00, True),
    "BF16": Float(16, ml_dtypes.bfloat16, 7, -126, (2 - 2**-7) * 2.0**127, 0x7FC0, True),
    "HiF8": Float(8, None, 1, -15, 32768.0, 0x80, True),
    "E4M3": Float(8, ml_dtypes.float8_e4m3fn, 3, -6, 448.0, 0x7F),
    "E5M2": Float(8, ml_dtypes.float8_e5m2, 2, -14, 57344.0, 0x7E, True),
    "E3M2": Float(6, ml_dtypes.float6_e3m2fn, 2, -2, 28.0),
    "E2M3": Float(6, ml_dtypes.float6_e2m3fn, 3, 0, 7.5),
    "E2M1": Float(4, ml_dtypes.float4_e2m1fn, 1, 0, 6.0),
    "E1M2": Float(4, None, 2, 0, 1.75),
    "HiF4": Float(4, None, 2, 0, 1.75),
}
INTEGERS = {
    f"{letter}{bits}": (-(1 << bits - 1), (1 << bits - 1) - 1) if letter == "S" else (0, (1 << bits) - 1)
    for letter in "SU"
    for bits in (64, 32, 16, 8, 4)
}
TYPES = [*FLOATS, "E8M0", *INTEGERS]
MODES = ["RNE", "RTZ", "RTM", "RTP", "RNA", "RTO", "RHB"]
ROUNDINGS = list(itertools.product(MODES, (False, True)))
NV, DZ, OF, UF, NX = 1, 2, 4, 8, 16


def width(name):
    return FLOATS[name].bits if name in FLOATS else 8 if name == "E8M0" else int(name[1:])


def every_code(name):
    return np.arange(1 << width(name), dtype=np.uint64)


def destinations(src):
    return [dst for dst in TYPES if dst != "E8M0" or src in ("FP32", "FP16", "BF16")]


def hif8_magnitude(code):
    text = f"{code:07b}"
    for prefix, exponent_bits in (("11", 4), ("10", 3), ("01", 2), ("001", 1), ("0001", 0)):
        if text.startswith(prefix):
            field, mantissa = text[len(prefix) :][:exponent_bits], text[len(prefix) + exponent_bits :]
            exponent = int("1" + field[1:], 2) * (-1 if field[0] == "1" else 1) if field else 0
            return np.inf if code == 0x6F else (1 + int(mantissa, 2) / 2 ** len(mantissa)) * 2.0**exponent
    return 2.0 ** (code - 23) if code else 0.0


def decode(name, codes):
    """The values of float codes, as float64."""
    codes = np.asarray(codes, np.uint64)
    if name == "HiF8":
        magnitudes = [hif8_magnitude(code) for code in range(128)]
        return np.array([*magnitudes, np.nan, *(-value for value in magnitudes[1:])])[codes]
    if name in ("E1M2", "HiF4"):
        return np.where(codes & 8, -0.25, 0.25) * (codes & 7)
    carrier = np.dtype(ml_dtypes.float8_e8m0fnu if name == "E8M0" else FLOATS[name].carrier)
    with np.errstate(invalid="ignore"):
        return codes.astype(f"u{carrier.itemsize}").view(carrier).astype(np.float64)


def is_signaling(name, codes):
    if name not in FLOATS or name == "HiF8" or not FLOATS[name].infinite:
        return np.zeros(len(codes), bool)
    quiet = 1 << FLOATS[name].mantissa + FLOATS[name].padding - 1
    return np.isnan(decode(name, codes)) & (np.asarray(codes, np.uint64) & quiet == 0)


@functools.cache
def sorted_magnitudes(name):
    """The magnitudes of a small format in ascending order, and their codes."""
    values = decode(name, every_code(name)[: 1 << width(name) - 1])
    codes = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    return values[codes], codes.astype(np.uint64)


def encode(name, negative, magnitudes):
    """The codes of values that the format holds exactly."""
    bits = width(name)
    if bits >= 32:
        codes = magnitudes.astype(f"f{bits // 8}").view(f"u{bits // 8}").astype(np.uint64)
    else:
        values, codes = sorted_magnitudes(name)
        codes = codes[np.searchsorted(values, magnitudes)]
    assert np.array_equal(decode(name, codes), magnitudes)
    signed = negative & (magnitudes > 0) if name == "HiF8" else negative
    return codes | signed.astype(np.uint64) << bits - 1
