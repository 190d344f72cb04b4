"""How ASL prints its values."""

from collections.abc import Sequence


def show(value: object) -> str:
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int) and value.bit_length() > 10_000:
        from decimal import Decimal  # `str` refuses integers of more than 4,300 digits.

        return str(Decimal(value))
    return str(value)


def show_bits(value: int, width: int) -> str:
    return f"0x{value:0{(width + 3) // 4}x}" if width else "0x"


def fill_in(message: str, details: Sequence[object]) -> str:
    """Puts each detail in the place of a `{}`."""
    first, *rest = message.split("{}", len(details))
    return first + "".join(_brief(detail) + text for detail, text in zip(details, rest, strict=False))


def _brief(value: object) -> str:
    if isinstance(value, int) and value.bit_length() > 512:
        return f"(a number of {value.bit_length()} bits)"
    return show(value)
