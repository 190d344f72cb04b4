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
    form = formats.lookup(dtype)
    kind = "float" if form.is_float else f"{form.encoding} integer"
    rows = _float_rows(form) if form.is_float else _integer_rows(form)
    if form.bits < 8:
        rows.append(("Packing", "two lanes in a byte, the even one in the low nibble"))
    if form.added:
        rows.append(("Saturates", "always" if form.added.saturates else "with sat" if form.nan else "having no NaN"))
        rows.append(("Allowed in", ", ".join(["movement", "conversion", *form.added.allow])))
        if "mx" in form.added.allow:
            rows.append(("Scales", f"one {form.added.scale} for each {form.added.block} elements"))
    rows.append(("NumPy type", form.numpy_name or f"none; to_numpy gives the bits, as {form.carrier}"))
    title = f"{form.name}: {form.bits}-bit {kind}, type code {form.code}"
    return "\n".join([title, "", *(f"  {label:<17}{text}" for label, text in rows)])


def _integer_rows(form: Format) -> list[tuple[str, str]]:
    return [
        ("Layout", "two's complement" if form.sign else "plain binary"),
        ("Lowest", f"{_hex(form, form.lowest)}  {-form.lowest}"),
        ("Largest", f"{_hex(form, form.largest)}  {form.largest}"),
    ]


def _float_rows(form: Format) -> list[tuple[str, str]]:
    if form.encoding == "tapered":
        rows = [("" if at else "Layout", line) for at, line in enumerate(_TAPERED_LAYOUT)]
        least_normal = _TAPERED_LEAST_NORMAL
    else:
        rows = [("Layout", _fields(form)), ("Bias", str(form.bias))]
        least_normal = 1 << form.padding + form.mantissa_bits if form.encoding == "float" else 0
    rows += [("Largest", _value(form, form.largest)), ("Least normal", _value(form, least_normal))]
    rows.append(("Least subnormal", _value(form, 1 << form.padding) if least_normal else "none"))
    zeros = "none" if form.encoding == "scale" else "one, without a sign" if form.nan == form.sign else "both signs"
    return [*rows, ("Zero", zeros), ("Infinity", _hex(form, form.infinity)), ("Canonical NaN", _hex(form, form.nan))]


def _fields(form: Format) -> str:
    sizes = [
        ("zero", form.bits - form.valid.bit_length()),
        ("sign", form.sign.bit_count()),
        ("exponent", form.exponent_bits),
        ("mantissa", form.mantissa_bits),
        ("zero", form.padding),
    ]
    fields, top = [], form.bits
    for name, size in sizes:
        if size:
            fields.append(f"{name} [{top - 1}]" if size == 1 else f"{name} [{top - 1}:{top - size}]")
        top -= size
    return "  ".join(fields)


def _hex(form: Format, code: int | None) -> str:
    return "none" if code is None else f"0x{code:0{form.bits // 4}X}"


def _value(form: Format, code: int) -> str:
    (value,) = struct.unpack("<d", convert(code, src=form, dst="FP64")[0].to_bytes(8, "little"))
    fraction, exponent = math.frexp(value)
    power = f" = 2^{exponent - 1}" if fraction == 0.5 else ""
    return f"{_hex(form, code)}  {repr(value).removesuffix('.0')}{power}"
