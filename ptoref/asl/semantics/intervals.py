"""Interval arithmetic on integers. Each rule holds if its operation's precondition does."""

from typing import TypeAlias

Interval: TypeAlias = tuple[int | None, int | None]  # None is no bound
ANYTHING: Interval = (None, None)
# Bounds of more bits than this count as no bound: they prove nothing useful, and cost time.
_MAX_BITS = 4096


def hull(first: Interval, second: Interval) -> Interval:
    (a, b), (c, d) = first, second
    return None if a is None or c is None else min(a, c), None if b is None or d is None else max(b, d)


def meet(first: Interval, second: Interval) -> Interval:
    (a, b), (c, d) = first, second
    return a if c is None or (a is not None and a > c) else c, b if d is None or (b is not None and b < d) else d


def of_width(width: int | None) -> Interval:
    return 0, None if width is None or width > _MAX_BITS else (1 << max(width, 0)) - 1


def capped(value: Interval) -> Interval:
    """Without bounds that are too long to be of use."""
    low, high = value
    if low is not None and low.bit_length() > _MAX_BITS:
        low = 0 if low > 0 else None
    return low, None if high is None or high.bit_length() > _MAX_BITS else high


def add(first: Interval, second: Interval) -> Interval:
    (a, b), (c, d) = first, second
    return None if a is None or c is None else a + c, None if b is None or d is None else b + d


def negate(value: Interval) -> Interval:
    low, high = value
    return None if high is None else -high, None if low is None else -low


def absolute(value: Interval) -> Interval:
    return meet(hull(value, negate(value)), (max(value[0] or 0, 0), None))


def multiply(first: Interval, second: Interval) -> Interval:
    (a, b), (c, d) = first, second
    if a is not None and b is not None and c is not None and d is not None:
        corners = a * c, a * d, b * c, b * d
        return min(corners), max(corners)
    return (a * c if a is not None and c is not None and a >= 0 and c >= 0 else None), None


def divide(first: Interval, second: Interval) -> Interval:
    (a, b), (c, d) = first, second
    least = max(c or 1, 1)
    most = None if d is None else max(d, 1)
    low = None if a is None else a // least if a < 0 else a // most if most else 0
    high = None if b is None else b // least if b >= 0 else b // most if most else -1
    return low, high


def two_to_the(exponent: Interval) -> Interval:
    low, high = exponent
    return 1 << min(max(low or 0, 0), _MAX_BITS), None if high is None or high > _MAX_BITS else 1 << max(high, 0)


def modulo(value: Interval, divisor: Interval) -> Interval:
    (low, high), most = value, divisor[1]
    return meet((0, None if most is None else most - 1), (0, high if low is not None and low >= 0 else None))


def signed(_: Interval, width: Interval) -> Interval:
    half = two_to_the(add(width, (-1, -1)))[1]
    return ANYTHING if half is None else (-half, half - 1)


def bit_length(value: Interval) -> Interval:
    """It bounds the number of set bits too."""
    low, high = value
    return int(low is not None and low > 0), None if high is None else high.bit_length()


def power(base: Interval, exponent: Interval) -> Interval:
    (a, b), (c, d) = base, exponent
    if a is None or b is None or d is None or max(-a, b).bit_length() * d > _MAX_BITS:
        return (None if a is None or a < 0 else min(a, 1)), None
    most: int = max(max(-a, b, 0) ** max(d, 0), 1)
    return (-most if a < 0 else 0 if a == 0 else a ** min(max(c or 0, 0), max(d, 0))), most


def bitwise(op: str, first: Interval, second: Interval) -> Interval:
    (a, b), (c, d) = first, second
    naturals = [high for low, high in (first, second) if low is not None and low >= 0]
    if op == "and" and naturals:
        return 0, min((high for high in naturals if high is not None), default=None)
    if a is None or b is None or c is None or d is None:
        return (0 if len(naturals) == 2 else None), None
    top = 1 << max(~a, b, ~c, d, 0).bit_length()
    if len(naturals) < 2:
        return -top, top - 1
    return (max(a, c) if op == "or" else 0), min(top - 1, b + d)


def is_below(first: Interval, second: Interval, gap: int = 0) -> bool:
    """Whether every value of the first, plus the gap, is at most every value of the second."""
    return first[1] is not None and second[0] is not None and first[1] + gap <= second[0]


def less(gap: int, first: Interval, second: Interval) -> Interval:
    """The truth of `first + gap <= second`, as 0 or 1."""
    return int(is_below(first, second, gap)), int(not is_below(second, first, 1 - gap))


def differ(first: Interval, second: Interval) -> Interval:
    return int(is_below(first, second, 1) or is_below(second, first, 1)), 1
