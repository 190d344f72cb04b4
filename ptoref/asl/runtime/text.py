"""How ASL prints its values."""

from collections.abc import Sequence


def show(value: object) -> str:
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    try:
        return str(value)
    except ValueError:  # Python's own conversion stops at 4,300 digits.
        from decimal import Decimal

        numerator, denominator = value.as_integer_ratio()  # type: ignore[attr-defined]
        return f"{Decimal(numerator)}" if denominator == 1 else f"{Decimal(numerator)}/{Decimal(denominator)}"


def show_bits(value: int, width: int) -> str:
    return f"0x{value:0{(width + 3) // 4}x}" if width else "0x"


def fill_in(message: str, details: Sequence[object]) -> str:
    """Puts each detail in the place of a `{}`."""
    first, *rest = message.split("{}", len(details))
    return first + "".join(brief(detail) + text for detail, text in zip(details, rest, strict=False))


def brief(value: object) -> str:
    """A value for a message."""
    size = getattr(value, "numerator", 0).bit_length()
    return f"(a number of {size} bits)" if size > 512 else show(value)
