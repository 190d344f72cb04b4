"""The operations of ptoref.numeric: they check their arguments, and hand them to the ASL."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any, Protocol

from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.errors import InputError
from ptoref.numeric import engine, formats
from ptoref.numeric.formats import DType, Format
from ptoref.numeric.numerics import NumericsLike, load_numerics

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

NV, DZ, OF, UF, NX = 1, 2, 4, 8, 16
MOST_PRODUCTS = 65535

Result = tuple[Any, Any]
"""Bits and flags: two integers if every operand was one, and otherwise two arrays."""


def convert(
    x: ArrayLike,
    src: DType,
    dst: DType,
    mode: str = "RNE",
    saturate: bool = False,
    backend: str = "auto",
    numerics: NumericsLike = None,
) -> Result:
    """Rounds x from one type to another, as TCVT does."""
    source, destination = formats.lookup(src), formats.lookup(dst)
    variant = _variant(numerics, source, destination)
    convertible = engine.function("IsConvertible", variant)
    if not convertible(source.code, destination.code):
        sources = _names(lambda fmt: convertible(fmt.code, destination.code))
        raise InputError(f"{source.lane_name} does not convert to {destination.lane_name}; only {sources} do")
    arguments = source.code, destination.code, _rounding(mode, saturate, variant)
    return _apply("EachConvert", arguments, [x], source, destination.carrier, backend, variant)


def from_number(value: int | float, dtype: DType) -> int:
    """The bits of a Python number in a float type: its exact value, rounded once, to nearest even."""
    fmt = _type_among(dtype, ("float", "tapered", "scale"))
    variant = _variant(None, fmt)
    if isinstance(value, float):
        exact = engine.function("ExactValue", variant)(
            formats.lookup("FP64").code, int.from_bytes(struct.pack(">d", value))
        )
    else:
        exact = engine.function("CutToNumber", variant)(max(value.bit_length(), 64), value < 0, abs(value), 0)
    return engine.round_number(fmt.code, exact, _rounding("RNE", False, variant), variant)


def compare(
    a: ArrayLike, b: ArrayLike, dtype: DType, comparison: str, backend: str = "auto", numerics: NumericsLike = None
) -> Result:
    """Whether a is EQ, NE, LT, LE, GT or GE to b, as tiles compare: with a NaN only NE holds."""
    fmt = formats.lookup(dtype)
    arguments = fmt.code, _choice("comparison", comparison, "Comparison")
    holds, flags = _apply("EachCompare", arguments, [a, b], fmt, "bool", backend, _variant(numerics, fmt))
    return (bool(holds) if isinstance(holds, int) else holds), flags


def fma(
    a: ArrayLike,
    b: ArrayLike,
    c: ArrayLike,
    dtype: DType,
    mode: str = "RNE",
    saturate: bool = False,
    backend: str = "auto",
    numerics: NumericsLike = None,
) -> Result:
    """a * b + c, rounded once."""
    return _arithmetic("EachMulAdd", [a, b, c], dtype, mode, saturate, backend, numerics)


def dot(
    a: ArrayLike, b: ArrayLike, c: ArrayLike, dtype: DType, numerics: NumericsLike = None, backend: str = "auto"
) -> Result:
    """c plus the products of a and b along their last axis, as TMATMUL_ACC sums them.

    c and the result are FP32, or S32 or U32 for integer factors. The other axes broadcast.
    """
    fmt = formats.lookup(dtype)
    if not _is_factor(fmt):
        raise InputError(f"dot does not take {fmt.lane_name}; it takes {_names(_is_factor)}")
    sums = formats.lookup("FP32" if fmt.is_float else "S32" if fmt.sign else "U32")
    with default_float_mode():
        import numpy as np

        left, right = (formats.as_patterns(fmt, each, fmt.valid) for each in (a, b))
        start = formats.as_patterns(sums, c, sums.valid)
        try:
            (depth,) = {*left.shape[-1:], *right.shape[-1:]} if left.ndim and right.ndim else set[int]()
            shape = np.broadcast_shapes(left.shape[:-1], right.shape[:-1], start.shape)
        except ValueError:
            raise InputError(
                f"a, b and c have the shapes {left.shape}, {right.shape} and {start.shape}; "
                "a and b must have last axes of one length, and their other axes must broadcast with c"
            ) from None
        if depth > MOST_PRODUCTS:
            raise InputError(f"a sum has at most {MOST_PRODUCTS:,} products, not {depth:,}")
        left, right = (np.broadcast_to(each, (*shape, depth)) for each in (left, right))
        variant = _variant(numerics, fmt)
        bits, flags = engine.run_dots(fmt.code, left, right, np.broadcast_to(start, shape), backend, variant)
    return (bits, flags) if shape else (int(bits), int(flags))


def _is_factor(fmt: Format) -> bool:
    """Whether the type of the sums holds all its values."""
    return fmt.encoding != "scale" and fmt.bits <= (32 if fmt.is_float else 16)


class Unary(Protocol):
    def __call__(
        self,
        x: ArrayLike,
        dtype: DType,
        mode: str = "RNE",
        saturate: bool = False,
        backend: str = "auto",
        numerics: NumericsLike = None,
    ) -> Result: ...


class Binary(Protocol):
    def __call__(
        self,
        a: ArrayLike,
        b: ArrayLike,
        dtype: DType,
        mode: str = "RNE",
        saturate: bool = False,
        backend: str = "auto",
        numerics: NumericsLike = None,
    ) -> Result: ...


def _arithmetic(
    loop: str, operands: list[ArrayLike], dtype: DType, mode: str, saturate: bool, backend: str, numerics: NumericsLike
) -> Result:
    fmt = _type_among(dtype, ("float", "tapered"))
    variant = _variant(numerics, fmt)
    return _apply(loop, (fmt.code, _rounding(mode, saturate, variant)), operands, fmt, fmt.carrier, backend, variant)


def _extremum(
    greater: bool,
    operands: list[ArrayLike],
    dtype: DType,
    mode: str,
    saturate: bool,
    backend: str,
    numerics: NumericsLike,
) -> Result:
    fmt = _type_among(dtype, ("float", "tapered", "signed", "unsigned"))
    variant = _variant(numerics, fmt)
    arguments = fmt.code, greater, _rounding(mode, saturate, variant)
    return _apply("EachExtremum", arguments, operands, fmt, fmt.carrier, backend, variant)


def _unary(name: str, meaning: str) -> Unary:
    def operation(
        x: ArrayLike,
        dtype: DType,
        mode: str = "RNE",
        saturate: bool = False,
        backend: str = "auto",
        numerics: NumericsLike = None,
    ) -> Result:
        return _arithmetic(f"Each{name.title()}", [x], dtype, mode, saturate, backend, numerics)

    _label(operation, name, meaning)
    return operation


def _binary(name: str, meaning: str, run: Callable[..., Result] | None = None) -> Binary:
    run = run or partial(_arithmetic, f"Each{name.title()}")

    def operation(
        a: ArrayLike,
        b: ArrayLike,
        dtype: DType,
        mode: str = "RNE",
        saturate: bool = False,
        backend: str = "auto",
        numerics: NumericsLike = None,
    ) -> Result:
        return run([a, b], dtype, mode, saturate, backend, numerics)

    _label(operation, name, meaning)
    return operation


def _label(operation: Callable[..., Result], name: str, meaning: str) -> None:
    operation.__name__ = operation.__qualname__ = name
    operation.__doc__ = meaning


add = _binary("add", "a + b, correctly rounded.")
sub = _binary("sub", "a - b, correctly rounded.")
mul = _binary("mul", "a * b, correctly rounded.")
div = _binary("div", "a / b, correctly rounded.")
remainder = _binary("remainder", "a - b * floor(a / b), correctly rounded.")
minimum = _binary("minimum", "The lesser value. A lone NaN loses, and -0 is below +0.", partial(_extremum, False))
maximum = _binary("maximum", "The greater value. A lone NaN loses, and +0 is above -0.", partial(_extremum, True))
sqrt = _unary("sqrt", "The square root, correctly rounded.")
recip = _unary("recip", "1 / x, correctly rounded.")
rsqrt = _unary("rsqrt", "1 / sqrt(x), correctly rounded.")
exp = _unary("exp", "e to the power x, correctly rounded.")
log = _unary("log", "The natural logarithm, correctly rounded.")


def _names(wanted: Callable[[Format], bool]) -> str:
    return ", ".join(fmt.lane_name for fmt in formats.table().values() if wanted(fmt))


def _type_among(dtype: DType, encodings: Sequence[str]) -> Format:
    fmt = formats.lookup(dtype)
    if fmt.encoding not in encodings:
        allowed = _names(lambda other: other.encoding in encodings)
        raise InputError(f"this operation does not take {fmt.lane_name}; it takes {allowed}")
    return fmt


def _choice(what: str, label: str, enumeration: str) -> int:
    labels = engine.program().labels(enumeration)
    if not isinstance(label, str) or label.upper() not in labels:
        raise InputError(f"unknown {what} {label!r}; the {what}s are {', '.join(labels)}")
    return labels.index(label.upper())


def _variant(numerics: NumericsLike, *fmts: Format) -> engine.Variant:
    added = sorted({fmt.added for fmt in fmts if fmt.added})
    if len({each.code for each in added}) < len(added):
        names = " and ".join(each.name for each in added)
        raise InputError(f"{names} are different formats with one type code, {added[0].code}; convert through FP32")
    return engine.Variant(tuple(added), load_numerics(numerics))


def _rounding(mode: str, saturate: bool, variant: engine.Variant) -> Any:
    if saturate not in (False, True):
        raise InputError(f"saturate is True or False, not {saturate!r}")
    return engine.program(variant).record("Rounding")(_choice("rounding mode", mode, "RoundingMode"), bool(saturate))


def _apply(
    loop: str,
    arguments: tuple[Any, ...],
    operands: list[Any],
    fmt: Format,
    result_type: str,
    backend: str,
    variant: engine.Variant,
) -> Result:
    if all(isinstance(operand, Integral) for operand in operands):
        patterns = [int(operand) for operand in operands]
        for pattern in patterns:
            formats.check_pattern(fmt, pattern, fmt.valid)
        return engine.run_once(loop, arguments, patterns, backend, variant)
    with default_float_mode():
        arrays = [formats.as_patterns(fmt, operand, fmt.valid) for operand in operands]
        return engine.run_arrays(loop, arguments, arrays, result_type, backend, variant)
