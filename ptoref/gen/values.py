"""Data that favours the edges: zeros, ends of ranges, infinities, NaNs, subnormals, ties and repeats."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

from ptoref.asl import Instance
from ptoref.gen.dice import Dice
from ptoref.gen.options import Options
from ptoref.isa import DataType
from ptoref.numeric import convert, engine

_MOST_DISTINCT = 256  # A large tile repeats its values, in no order.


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
    edges: list[int]


@cache
def _landmarks(dtype: DataType) -> _Landmarks:
    width = width_of(dtype)
    fact = partial(engine.function, variant=engine.Variant(added=(dtype.added,))) if dtype.added else rule
    valid = sum(1 << bit for bit in range(width) if fact("IsValidEncoding")(dtype.code, 1 << bit))
    one, largest, step = fact("One")(dtype.code), fact("LargestFinite")(dtype.code), valid & -valid
    # One's lowest bit is that of the exponent, and so the least normal number.
    centres = [0, one, one & -one, largest, largest + step, valid >> 1]
    return _Landmarks(valid, one, [(centre + n * step) & valid for centre in centres for n in (-1, 0, 0, 1)])


def element(dice: Dice, dtype: DataType, edges: float = 0.3) -> int:
    valid, one, landmarks = _landmarks(dtype)
    width = valid.bit_length()
    if dice.chance(edges):
        value = dice.pick(landmarks)
    elif dice.chance(edges):
        value = dice.bits(width)
    elif is_integer(dtype):
        value = dice.pick((dice.below(70), -dice.below(9), (1 << dice.below(width)) - dice.below(2), dice.bits(width)))
    else:
        # A number near 1 with few bits is often a tie, or next to one, for a narrower format.
        binade = max(one & -one, 1)
        reach = binade * dice.pick((1, 2, 4, 11, 18))
        value = one + dice.between(-min(reach, one), reach)
        value = (value & -(binade >> dice.pick((1, 2, 3, 4, 4, 8, 11, 64)) or 1)) + dice.pick((0, 0, 0, 0, 1, -1))
    if not is_integer(dtype) and dice.chance(0.4):
        value ^= 1 << width - 1
    return value & valid


def elements(dice: Dice, dtype: DataType, count: int) -> list[int]:
    """Some tiles are tame, since one NaN would hide all the other terms of a sum."""
    edges, repeats = dice.pick((0, 0.05, 0.3, 0.3, 0.7)), dice.pick((0, 0.1, 0.5))
    values: list[int] = []
    for _ in range(min(count, _MOST_DISTINCT)):
        values.append(dice.pick(values) if values and dice.chance(repeats) else element(dice, dtype, edges))
    return values + [dice.pick(values) for _ in range(count - len(values))]


def packed(values: list[int], dtype: DataType) -> bytes:
    width = width_of(dtype)
    if width == 4:
        return bytes(low | high << 4 for low, high in zip(values[::2], [*values[1::2], 0], strict=False))
    return b"".join([value.to_bytes(width // 8, "little") for value in values])


def toward(dice: Dice, source: DataType, result: DataType, count: int) -> list[int]:
    """Elements of which many lie at or between neighbouring values of another type, or just beyond its ends."""
    valid, one, _ = _landmarks(source)

    def near() -> int:
        mark = element(dice, result, 0.5)
        low, high = (_converted(each & _landmarks(result).valid, result, source) for each in (mark - 1, mark))
        half = (high - low) // 2 if low or is_integer(source) else one & -one  # Below the least value, halve it.
        return (high + dice.pick((0, half, half, -half, 2 * half)) + dice.pick((0, 0, 0, 1, -1))) & valid

    return [near() if dice.chance(0.5) else each for each in elements(dice, source, count)]


def _converted(value: int, source: DataType, result: DataType) -> int:
    if (source.added or result.added) and result.kind != "scale":
        return int(convert(value, source, result)[0])
    if not rule("IsConvertible")(source.code, result.code):
        return value
    converted: int = rule("ConvertElement")(source.code, result.code, value, rule("RequestedRounding")(_state()["RNE"]))
    return converted
