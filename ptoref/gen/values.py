"""Data that favours the edges: zeros, ends of ranges, infinities, NaNs, subnormals, ties and repeats."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

from ptoref.asl import Instance
from ptoref.gen.options import Options
from ptoref.gen.rng import Rng
from ptoref.isa import DataType
from ptoref.numeric import convert, engine

_MOST_DISTINCT = 256  # A large tile repeats its values, in no order.
_BINADES = (1, 2, 4, 11, 18)  # on either side of 1
_FRACTION_BITS = (1, 2, 3, 4, 4, 8, 11, 64)
_NUDGES = (0, 0, 0, 0, 0, 0, 1, -1)


@cache
def rule(name: str) -> Callable[..., Any]:
    """A function of the ASL whose result depends on its arguments alone. It knows no extension."""
    return _state().function(name)


@cache
def _state() -> Instance:
    return Options().machine(None).state


def width_of(dtype: DataType) -> int:
    return dtype.bits // dtype.lanes


def is_integer(dtype: DataType) -> bool:
    return dtype.kind.endswith("integer")


class _Landmarks(NamedTuple):
    valid: int  # the bits that may be set
    one: int
    extremes: list[int]  # zero, the least values, one, the largest, infinity, and NaNs of both kinds
    edges: list[int]  # those, and their neighbours
    width: int
    sign: int  # the bit that negates a float; 0 for an integer


@cache
def _landmarks(dtype: DataType) -> _Landmarks:
    width = width_of(dtype)
    fact = partial(engine.function, variant=engine.Variant(added=(dtype.added,))) if dtype.added else rule
    valid = sum(1 << bit for bit in range(width) if fact("IsValidEncoding")(dtype.code, 1 << bit))
    one, largest, step = fact("One")(dtype.code), fact("LargestFinite")(dtype.code), valid & -valid
    # The lowest bit of one is the lowest of the exponent, and so is the least normal number.
    centres = [0, one, one & -one, largest, largest + step, valid >> 1]
    extremes = [each & valid for each in (*centres, 0, step, largest + step, largest + 2 * step, valid)]
    edges = [(centre + n * step) & valid for centre in centres for n in (-1, 0, 0, 1)]
    width = valid.bit_length()
    return _Landmarks(valid, one, extremes, edges, width, 0 if is_integer(dtype) else 1 << width - 1)


def has_unused_bits(dtype: DataType) -> bool:
    return _landmarks(dtype).valid.bit_count() < width_of(dtype)


def element(rng: Rng, dtype: DataType, edges: float = 0.3) -> int:
    """`edges` is the chance of a value at an edge of the type."""
    return _element(rng, _landmarks(dtype), edges)


def _element(rng: Rng, landmarks: _Landmarks, edges: float) -> int:
    valid, one, _, edge_values, width, sign = landmarks
    # Many small choices come from one draw, since a program has thousands of elements.
    share, choices = rng.fraction(), rng.bits(32)
    if share < edges:
        value = edge_values[(choices >> 8) % len(edge_values)]
    elif share < edges * (2 - edges) or (not sign and choices & 6 == 0):
        value = rng.bits(width)
    elif not sign:
        number = choices >> 8
        value = (number % 70, -(number % 9), (1 << number % width) - (choices & 1))[(choices >> 1 & 3) - 1]
    else:
        # A number near 1 with few bits is often a tie, or next to one, for a narrower format.
        binade = one & -one or 1
        reach = binade * _BINADES[(choices >> 8) % len(_BINADES)]
        value = one + rng.between(-min(reach, one), reach)
        value = (value & -(binade >> _FRACTION_BITS[choices >> 1 & 7] or 1)) + _NUDGES[choices >> 4 & 7]
    return (value ^ sign if choices & 1 else value) & valid


def elements(rng: Rng, dtype: DataType, count: int, extremes: bool = False) -> list[int]:
    """Some tiles have no values at the edges, since one NaN would hide all the other terms of a sum."""
    landmarks = _landmarks(dtype)
    if extremes:
        return [rng.pick(landmarks.extremes) ^ landmarks.sign * rng.bits(1) for _ in range(count)]
    edges, repeats = rng.pick((0, 0.05, 0.3, 0.3, 0.7)), rng.pick((0, 0.1, 0.5))
    values = [_element(rng, landmarks, edges)]
    for _ in range(min(count, _MOST_DISTINCT) - 1):
        values.append(rng.pick(values) if rng.fraction() < repeats else _element(rng, landmarks, edges))
    return values[:count] + [rng.pick(values) for _ in range(count - len(values))]


def packed(values: list[int], dtype: DataType) -> bytes:
    width = width_of(dtype)
    if width == 4:
        return bytes(low | high << 4 for low, high in zip(values[::2], [*values[1::2], 0], strict=False))
    return b"".join([value.to_bytes(width // 8, "little") for value in values])


def toward(rng: Rng, source: DataType, result: DataType, count: int) -> list[int]:
    """Elements of which many lie at or between neighbouring values of another type, or just beyond its ends."""
    valid, one, *_ = _landmarks(source)

    def near() -> int:
        mark = element(rng, result, 0.5)
        low, high = (_converted(each & _landmarks(result).valid, result, source) for each in (mark - 1, mark))
        half = (high - low) // 2 if low or is_integer(source) else one & -one  # Half of the least value.
        return (high + rng.pick((0, half, half, -half, 2 * half)) + rng.pick((0, 0, 0, 1, -1))) & valid

    return [near() if rng.chance(0.5) else each for each in elements(rng, source, count)]


def borders(rng: Rng, source: DataType, result: DataType, count: int) -> list[int]:
    """Elements within one step of another type's least, least normal or largest value, or of any other value."""
    (valid, one, *_, sign), marks = _landmarks(source), _landmarks(result)
    step, least_bit = marks.valid & -marks.valid, valid & -valid
    _, _, least_normal, largest, *_ = marks.extremes
    ends = (largest, largest + step, step) if is_integer(result) else (step, least_normal, largest)

    def near() -> int:
        mark = rng.pick(ends) if rng.chance(0.6) else element(rng, result) & ~marks.sign
        low, high = (_converted(each & marks.valid, result, source) for each in (mark - step, mark))
        gap = high - low if low or is_integer(source) else 2 * (one & -one)
        value = high + gap * rng.pick((-3, -2, -2, -1, 0, 0, 1, 2, 2, 4)) // 4 + least_bit * rng.pick((0, 0, 1, -1))
        return (value ^ sign * rng.bits(1)) & valid

    return [near() if rng.chance(0.8) else element(rng, source) for _ in range(count)]


def beside(rng: Rng, dtype: DataType, value: int) -> int:
    """The same value or a neighbour, with either sign. Such pairs cancel, tie, or differ in the last place."""
    valid, *_, sign = _landmarks(dtype)
    return (value + (valid & -valid) * rng.pick((0, 0, 1, -1)) ^ sign * rng.bits(1)) & valid


def few(rng: Rng, dtype: DataType, zeros: float = 0.4) -> list[int]:
    """So few values that many lanes are equal. `zeros` is the chance of both zeros, which are equal yet differ."""
    return elements(rng, dtype, 3) + ([0, _landmarks(dtype).sign] if rng.chance(zeros) else [element(rng, dtype)])


def _converted(value: int, source: DataType, result: DataType) -> int:
    if (source.added or result.added) and result.kind != "scale":
        return int(convert(value, source, result)[0])
    if not rule("IsConvertible")(source.code, result.code):
        return value
    converted: int = rule("ConvertElement")(source.code, result.code, value, rule("RequestedRounding")(_state()["RNE"]))
    return converted
