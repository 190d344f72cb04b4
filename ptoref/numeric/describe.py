"""The text of `ptoref explain` for a data type."""

import math
import struct

from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.numeric import formats
from ptoref.numeric.formats import DType, Format
from ptoref.numeric.operations import convert

_TAPERED_LAYOUT = [
    "s 11 seee m     exponents ±8 to ±15",
    "s 10 see mm     exponents ±4 to ±7",
    "s 01 se mmm     exponents ±2 and ±3",
    "s 001 s mmm     exponents ±1",
    "s 0001 mmm      exponent 0",
    "s 0000 MMM      the subnormal 2^(M-23), or zero",
]
_TAPERED_LEAST_NORMAL = 0x7E


@default_float_mode()
def describe(dtype: DType) -> str:
    """A data type's layout and limits. `formats.find` tells whether a name is a data type at all."""
    fmt = formats.lookup(dtype)
    kind = "float" if fmt.is_float else f"{fmt.encoding} integer"
    rows = _float_rows(fmt) if fmt.is_float else _integer_rows(fmt)
    if fmt.bits < 8:
        rows.append(("Packing", "two lanes in a byte, the even one in the low nibble"))
    if fmt.added:
        rows.append(("Saturates", "always" if fmt.added.saturates else "with sat" if fmt.nan else "having no NaN"))
        rows.append(("Allowed in", ", ".join(["movement", "conversion", *fmt.added.allow])))
        if "mx" in fmt.added.allow:
            rows.append(("Scales", f"one {fmt.added.scale} for each {fmt.added.block} elements"))
    rows.append(("NumPy type", fmt.numpy_name or f"none; to_numpy gives the bits, as {fmt.carrier}"))
    title = f"{fmt.name}: {fmt.bits}-bit {kind}, type code {fmt.code}"
    return "\n".join([title, "", *(f"  {label:<17}{text}" for label, text in rows)])


def _integer_rows(fmt: Format) -> list[tuple[str, str]]:
    return [
        ("Layout", "two's complement" if fmt.sign else "plain binary"),
        ("Lowest", f"{_hex(fmt, fmt.lowest)}  {-fmt.lowest}"),
        ("Largest", f"{_hex(fmt, fmt.largest)}  {fmt.largest}"),
    ]


def _float_rows(fmt: Format) -> list[tuple[str, str]]:
    if fmt.encoding == "tapered":
        rows = [("" if at else "Layout", line) for at, line in enumerate(_TAPERED_LAYOUT)]
        least_normal = _TAPERED_LEAST_NORMAL
    else:
        rows = [("Layout", _fields(fmt)), ("Bias", str(fmt.bias))]
        least_normal = 1 << fmt.padding + fmt.mantissa_bits if fmt.encoding == "float" else 0
    rows += [("Largest", _value(fmt, fmt.largest)), ("Least normal", _value(fmt, least_normal))]
    rows.append(("Least subnormal", _value(fmt, 1 << fmt.padding) if least_normal else "none"))
    zeros = "none" if fmt.encoding == "scale" else "one, without a sign" if fmt.nan == fmt.sign else "both signs"
    return [*rows, ("Zero", zeros), ("Infinity", _hex(fmt, fmt.infinity)), ("Canonical NaN", _hex(fmt, fmt.nan))]


def _fields(fmt: Format) -> str:
    sizes = [
        ("zero", fmt.bits - fmt.valid.bit_length()),
        ("sign", fmt.sign.bit_count()),
        ("exponent", fmt.exponent_bits),
        ("mantissa", fmt.mantissa_bits),
        ("zero", fmt.padding),
    ]
    fields, top = [], fmt.bits
    for name, size in sizes:
        if size:
            fields.append(f"{name} [{top - 1}]" if size == 1 else f"{name} [{top - 1}:{top - size}]")
        top -= size
    return "  ".join(fields)


def _hex(fmt: Format, code: int | None) -> str:
    return "none" if code is None else f"0x{code:0{fmt.bits // 4}X}"


def _value(fmt: Format, code: int) -> str:
    (value,) = struct.unpack("<d", convert(code, src=fmt, dst="FP64")[0].to_bytes(8, "little"))
    fraction, exponent = math.frexp(value)
    power = f" = 2^{exponent - 1}" if fraction == 0.5 else ""
    return f"{_hex(fmt, code)}  {repr(value).removesuffix('.0')}{power}"
