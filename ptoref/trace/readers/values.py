"""Numbers and bytes, as simulators and testbenches spell them."""

import re
from typing import Any

WORD = 1 << 64

_PREFIXED = re.compile(r"([-+]?)(?:0x|[0-9]*'s?h)([0-9a-fxz_]+)")
_UNKNOWN = re.compile(r"[xz]")


class BadValue(Exception):
    """The message continues a sentence that starts with the field's name."""


def shown(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 44 else f"{text[:40]}..."


def word_of(value: Any, radix: int = 10) -> int:
    """An unsigned 64-bit number. `radix` is that of a string without a prefix."""
    if isinstance(value, str):
        number = _spelled(value, radix)
    elif isinstance(value, float):
        if not value.is_integer() or 1 << 53 <= abs(value) < WORD:
            raise BadValue(f"is {value}; it must be an integer, written without a point or an exponent")
        number = int(value)
    elif hasattr(value, "__int__"):
        try:
            number = int(value)
        except (ValueError, TypeError):
            raise BadValue(f"is {shown(value)}, which has x or z digits, or is no number") from None
    else:
        raise BadValue(f"is {'null' if value is None else shown(value)}; it must be a number")
    if not -WORD // 2 <= number < WORD:
        raise BadValue("does not fit in 64 bits")
    return number % WORD


def _spelled(value: str, radix: int) -> int:
    text = value.strip().lower()
    if re.fullmatch(
        r"-?[0-9]{1,15}\.0+", text
    ):  # A spreadsheet has saved it, and it is too short to have been rounded.
        text = text.partition(".")[0]
    if prefixed := _PREFIXED.fullmatch(text):
        text, radix = prefixed[1] + prefixed[2], 16
    if re.fullmatch(r"[-+]?[0-9a-fxz_]+", text) and _UNKNOWN.search(text):
        raise BadValue(f"is {shown(value)}: a valid field has x or z digits")
    if radix == 10 and re.fullmatch(r"[0-9a-f]+", text) and not re.fullmatch(r"0*[0-9]|[1-9][0-9]+", text):
        raise BadValue(f"is {shown(value)}, which looks like hex without 0x; if all such strings are, say --radix 16")
    try:
        return int(text, radix)
    except ValueError:
        raise BadValue(f"is {shown(value)}; it must be a decimal or 0x hex number") from None


def bytes_of(value: Any) -> tuple[bytes, tuple[int, ...]]:
    """The bytes, and the places of the hex digits that were x or z."""
    if not isinstance(value, str):
        try:
            return bytes(memoryview(value)), ()
        except TypeError:
            raise BadValue(f"is {shown(value)}; it must be a string of hex digits") from None
    try:
        return bytes.fromhex(value), ()
    except ValueError:
        text = "".join(value.lower().split())
    if re.fullmatch(r"0x[0-9a-f]+", text):
        raise BadValue("starts with 0x, as a number does; it must be two hex digits for each byte, lowest byte first")
    try:
        return bytes.fromhex(_UNKNOWN.sub("0", text)), tuple(each.start() for each in _UNKNOWN.finditer(text))
    except ValueError:
        raise BadValue(f"is {shown(value)}; it must be two hex digits for each byte") from None
