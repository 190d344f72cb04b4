"""The operations of ptoref.numeric: they check their arguments, and hand them to the ASL."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, Protocol

from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.errors import InputError
from ptoref.numeric import engine, formats
from ptoref.numeric.formats import DType, Format

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

NV, DZ, OF, UF, NX = 1, 2, 4, 8, 16

Result = tuple[Any, Any]
"""Bits and flags: two integers if every operand was one, and otherwise two arrays."""


def convert(
    x: ArrayLike, src: DType, dst: DType, mode: str = "RNE", saturate: bool = False, backend: str = "auto"
) -> Result:
    """Rounds x from one type to another, as TCVT does."""
    source, destination = formats.lookup(src), formats.lookup(dst)
    added = _added(source, destination)
    convertible = engine.function("IsConvertible", added)
    if not convertible(source.code, destination.code):
        sources = _names(lambda form: convertible(form.code, destination.code))
        raise InputError(f"{source.lane_name} does not convert to {destination.lane_name}; only {sources} do")
    arguments = source.code, destination.code, _rounding(mode, saturate, added)
    return _apply("EachConvert", arguments, [x], source, destination.carrier, backend, added)


def from_number(value: int | float, dtype: DType) -> int:
    """The bits of a Python number in a float type: its exact value, rounded once, to nearest even."""
    form = _type_among(dtype, ("float", "tapered", "scale"))
    added = _added(form)
    if isinstance(value, float):
        exact = engine.function("Unpack", added)(formats.lookup("FP64").code, int.from_bytes(struct.pack(">d", value)))
    else:
        exact = engine.function("CutToNumber", added)(max(value.bit_length(), 64), value < 0, abs(value), 0)
    return engine.round_number(form.code, exact, _rounding("RNE", False, added), added)


def compare(a: ArrayLike, b: ArrayLike, dtype: DType, comparison: str, backend: str = "auto") -> Result:
    """Whether a is EQ, NE, LT, LE, GT or GE to b, as tiles compare: with a NaN only NE holds."""
    form = formats.lookup(dtype)
    arguments = form.code, _choice("comparison", comparison, "Comparison")
    holds, flags = _apply("EachCompare", arguments, [a, b], form, "bool", backend, _added(form))
    return (bool(holds) if isinstance(holds, int) else holds), flags


def minimum(
    a: ArrayLike, b: ArrayLike, dtype: DType, mode: str = "RNE", saturate: bool = False, backend: str = "auto"
) -> Result:
    """The lesser value. A lone NaN loses, and -0 is less than +0."""
    return _extremum(False, [a, b], dtype, mode, saturate, backend)


def maximum(
    a: ArrayLike, b: ArrayLike, dtype: DType, mode: str = "RNE", saturate: bool = False, backend: str = "auto"
) -> Result:
    """The greater value. A lone NaN loses, and +0 is greater than -0."""
    return _extremum(True, [a, b], dtype, mode, saturate, backend)


def fma(
    a: ArrayLike,
    b: ArrayLike,
    c: ArrayLike,
    dtype: DType,
    mode: str = "RNE",
    saturate: bool = False,
    backend: str = "auto",
) -> Result:
    """a * b + c, rounded once."""
    return _arithmetic("EachMulAdd", [a, b, c], dtype, mode, saturate, backend)


class Unary(Protocol):
    def __call__(
        self, x: ArrayLike, dtype: DType, mode: str = "RNE", saturate: bool = False, backend: str = "auto"
    ) -> Result: ...


class Binary(Protocol):
    def __call__(
        self, a: ArrayLike, b: ArrayLike, dtype: DType, mode: str = "RNE", saturate: bool = False, backend: str = "auto"
    ) -> Result: ...


def _unary(name: str, meaning: str) -> Unary:
    def operation(
        x: ArrayLike, dtype: DType, mode: str = "RNE", saturate: bool = False, backend: str = "auto"
    ) -> Result:
        return _arithmetic(f"Each{name.title()}", [x], dtype, mode, saturate, backend)

    _label(operation, name, meaning)
    return operation


def _binary(name: str, meaning: str) -> Binary:
    def operation(
        a: ArrayLike, b: ArrayLike, dtype: DType, mode: str = "RNE", saturate: bool = False, backend: str = "auto"
    ) -> Result:
        return _arithmetic(f"Each{name.title()}", [a, b], dtype, mode, saturate, backend)

    _label(operation, name, meaning)
    return operation


def _label(operation: Callable[..., Result], name: str, meaning: str) -> None:
    operation.__name__ = operation.__qualname__ = name
    operation.__doc__ = f"{meaning}, correctly rounded."


add = _binary("add", "a + b")
sub = _binary("sub", "a - b")
mul = _binary("mul", "a * b")
div = _binary("div", "a / b")
remainder = _binary("remainder", "a - b * floor(a / b)")
sqrt = _unary("sqrt", "The square root")
recip = _unary("recip", "1 / x")
rsqrt = _unary("rsqrt", "1 / sqrt(x)")
exp = _unary("exp", "e to the power x")
log = _unary("log", "The natural logarithm")


def _names(wanted: Callable[[Format], bool]) -> str:
    return ", ".join(form.lane_name for form in formats.table().values() if wanted(form))


def _type_among(dtype: DType, encodings: Sequence[str]) -> Format:
    form = formats.lookup(dtype)
    if form.encoding not in encodings:
        allowed = _names(lambda other: other.encoding in encodings)
        raise InputError(f"this operation does not take {form.lane_name}; it takes {allowed}")
    return form


def _choice(what: str, label: str, enumeration: str) -> int:
    labels = engine.program().labels(enumeration)
    if not isinstance(label, str) or label.upper() not in labels:
        raise InputError(f"unknown {what} {label!r}; the {what}s are {', '.join(labels)}")
    return labels.index(label.upper())


def _added(*forms: Format) -> engine.Added:
    added = sorted({form.added for form in forms if form.added})
    if len({each.code for each in added}) < len(added):
        names = " and ".join(each.name for each in added)
        raise InputError(f"{names} are different formats with one type code, {added[0].code}; convert through FP32")
    return tuple(added)


def _rounding(mode: str, saturate: bool, added: engine.Added) -> Any:
    if saturate not in (False, True):
        raise InputError(f"saturate is True or False, not {saturate!r}")
    return engine.program(added).record("Rounding")(_choice("rounding mode", mode, "RoundingMode"), bool(saturate))


def _arithmetic(loop: str, operands: list[ArrayLike], dtype: DType, mode: str, saturate: bool, backend: str) -> Result:
    form = _type_among(dtype, ("float", "tapered"))
    return _apply(
        loop, (form.code, _rounding(mode, saturate, _added(form))), operands, form, form.carrier, backend, _added(form)
    )


def _extremum(
    greater: bool, operands: list[ArrayLike], dtype: DType, mode: str, saturate: bool, backend: str
) -> Result:
    form = _type_among(dtype, ("float", "tapered", "signed", "unsigned"))
    arguments = form.code, greater, _rounding(mode, saturate, _added(form))
    return _apply("EachExtremum", arguments, operands, form, form.carrier, backend, _added(form))


def _apply(
    loop: str,
    arguments: tuple[Any, ...],
    operands: list[Any],
    form: Format,
    result_type: str,
    backend: str,
    added: engine.Added,
) -> Result:
    if all(isinstance(operand, Integral) for operand in operands):
        patterns = [int(operand) for operand in operands]
        for pattern in patterns:
            formats.check_pattern(form, pattern, form.valid)
        return engine.run_once(loop, arguments, patterns, backend, added)
    with default_float_mode():
        arrays = [formats.as_patterns(form, operand, form.valid) for operand in operands]
        return engine.run_arrays(loop, arguments, arrays, result_type, backend, added)
