"""NumPy's elementwise functions, as tile operations. Each takes the recorder, and then tiles and scalars."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

from ptoref.kernel.errors import KernelError
from ptoref.kernel.recorder import Recorder
from ptoref.kernel.tiles import TileValue, as_tile, combine, where

Function = Callable[..., Any]


def operation(name: str, **keywords: Any) -> Function:
    return lambda recorder, tile: tile._apply(name, **keywords)


def _combining(stem: str, *more: str) -> Function:
    return lambda recorder, left, right: combine(recorder, stem, left, right, *more)


def _in_fp32(function: Function) -> Function:
    """For what takes several operations: a narrow float is then rounded only at the end."""

    def widened(recorder: Recorder, *operands: Any) -> Any:
        elements = {each.element for each in operands if isinstance(each, TileValue)}
        element = elements.pop()
        if elements or not element.is_float or element.name in ("FP32", "FP64"):
            return function(recorder, *operands)
        wide = (each.astype("FP32") if isinstance(each, TileValue) else each for each in operands)
        return function(recorder, *wide).astype(element)

    return widened


def _tanh(recorder: Recorder, x: Any) -> Any:
    """Near zero the quotient of exponentials would cancel, so Lambert's continued fraction serves there."""
    if not x.element.is_float:
        raise KernelError(f"tanh needs floats, not {x!r}; .astype() converts")
    size = abs(x)
    is_small = size < 0.5
    small = where(recorder, is_small, x, 0.0)
    square, tail = small * small, 19.0 if x.element.bits == 64 else 11.0
    for odd in range(int(tail) - 2, 0, -2):
        tail = square / tail + odd
    decay = (size * -2.0)._apply("TEXP")
    large = (1.0 - decay) / (decay + 1.0)
    return where(recorder, is_small, small / tail, where(recorder, x < 0.0, -large, large))


def _power(recorder: Recorder, base: Any, exponent: Any) -> Any:
    kind = (base if isinstance(base, TileValue) else exponent).type
    if isinstance(exponent, Real) and float(exponent).is_integer() and (float(exponent) >= 0 or kind.element.is_float):
        whole = _repeated_product(base, abs(int(float(exponent)))) if exponent else as_tile(recorder, 1, kind)
        return whole._apply("TRECIP") if float(exponent) < 0 else whole
    if not kind.element.is_float:
        raise KernelError(f"the power of an integer must be a whole number from 0 up, not {exponent!r}")
    if isinstance(exponent, Real) and abs(float(exponent)) == 0.5:
        return base._apply("TSQRT" if float(exponent) > 0 else "TRSQRT")
    base, exponent = (
        each if isinstance(each, TileValue) else as_tile(recorder, each, kind) for each in (base, exponent)
    )
    size = (abs(base)._apply("TLOG") * exponent)._apply("TEXP")
    size = where(recorder, (exponent == 0.0) | (abs(base) == 1.0), 1.0, size)
    parity = exponent % 2.0
    of_negative = where(recorder, parity == 1.0, -size, where(recorder, parity == 0.0, size, math.nan))
    return where(recorder, base < 0.0, of_negative, size)


def _repeated_product(base: Any, count: int) -> Any:
    if count == 1:
        return base.copy()
    half = _repeated_product(base, count // 2)
    return half * half * base if count % 2 else half * half


def _to_whole_number(rounding: str) -> Function:
    """Rounds floats by way of an integer type. A float that is too large for that is a whole number already."""

    def function(recorder: Recorder, x: Any) -> Any:
        if not x.element.is_float:
            return x.copy()
        integers, has_fraction = ("S64", abs(x) < 2.0**52) if x.element.bits == 64 else ("S32", abs(x) < 2.0**23)
        rounded = where(recorder, has_fraction, x, 0.0).astype(integers, rounding).astype(x.element)
        signed = where(recorder, rounded == 0.0, where(recorder, has_fraction, x, 0.0) * 0.0, rounded)
        return where(recorder, has_fraction, signed, x)

    return _in_fp32(function)


def _floor_divide(recorder: Recorder, left: Any, right: Any) -> Any:
    typed = left if isinstance(left, TileValue) else right
    if typed.element.is_float:
        raise KernelError(f"// needs integers, not {typed!r}; np.floor(x / y) is nearly the same for floats")
    quotient = combine(recorder, "DIV", left, right)
    if not typed.element.is_signed:
        return quotient
    rest = left - quotient * right  # TDIV rounds toward zero.
    return where(recorder, (rest != 0) & ((rest ^ right) < 0), quotient - 1, quotient)


def _sign(recorder: Recorder, x: Any) -> Any:
    """A zero and a NaN stay as they are."""
    capped = where(recorder, x > 0, 1, x)
    return where(recorder, x < 0, -1, capped) if x.element.is_float or x.element.is_signed else capped


def _magnitude_test(test: Callable[[Any], Any]) -> Function:
    """Compares magnitudes with infinity, in a type that has one."""
    return lambda recorder, x: test(abs(x if x.dtype in ("FP32", "FP64") else x.astype("FP32")))


def _logical(stem: str) -> Function:
    def function(recorder: Recorder, *operands: Any) -> Any:
        truths = (each.astype(bool) if isinstance(each, TileValue) else bool(each) for each in operands)
        return _combining(stem)(recorder, *truths)

    return function


_STEMS = {"add": "ADD", "subtract": "SUB", "multiply": "MUL", "divide": "DIV", "remainder": "REM"}
_STEMS |= {"bitwise_and": "AND", "bitwise_or": "OR", "bitwise_xor": "XOR", "left_shift": "SHL", "right_shift": "SHR"}
_STEMS |= {"maximum": "MAX", "minimum": "MIN", "fmax": "MAX", "fmin": "MIN"}
_ROUNDINGS = {"floor": "RTM", "ceil": "RTP", "trunc": "RTZ", "rint": "RNE"}
_COMPARISONS = {"equal": "EQ", "not_equal": "NE", "less": "LT", "less_equal": "LE"}
_COMPARISONS |= {"greater": "GT", "greater_equal": "GE"}
_UNARY = {"negative": "TNEG", "absolute": "TABS", "fabs": "TABS", "exp": "TEXP", "log": "TLOG", "sqrt": "TSQRT"}
_UNARY |= {"reciprocal": "TRECIP"}

FUNCTIONS: dict[str, Function] = {
    **{name: _combining(stem) for name, stem in _STEMS.items()},
    **{name: _combining("CMP", comparison) for name, comparison in _COMPARISONS.items()},
    **{name: operation(each) for name, each in _UNARY.items()},
    **{f"logical_{stem.lower()}": _logical(stem) for stem in ("AND", "OR", "XOR")},
    **{name: _to_whole_number(rounding) for name, rounding in _ROUNDINGS.items()},
    "where": where,
    "positive": lambda recorder, x: x.copy(),
    "sign": _sign,
    "floor_divide": _floor_divide,
    "isinf": _magnitude_test(lambda size: size == math.inf),
    "isfinite": _magnitude_test(lambda size: size < math.inf),
    "logical_not": lambda recorder, x: x == 0,
    "invert": lambda recorder, x: x ^ True if x.dtype == "bool" else x._apply("TNOT"),
    "isnan": lambda recorder, x: x != x,
    "square": lambda recorder, x: x * x,
    "power": _in_fp32(_power),
    "tanh": _in_fp32(_tanh),
}
