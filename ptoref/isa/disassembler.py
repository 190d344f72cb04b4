"""Turns bytes into text."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from ptoref.isa.decoder import broken_rule
from ptoref.isa.forms import Form
from ptoref.isa.loading import load
from ptoref.isa.printer import Printer, printer
from ptoref.isa.release import Isa
from ptoref.isa.targets import DEFAULT_TARGET

_MOST_REMEMBERED = 1 << 18
_T = TypeVar("_T")


class Instruction(NamedTuple):
    address: int
    bytes: bytes
    text: str  # assembles to these bytes, or to others that mean the same
    legal: bool
    form: Form | None
    reason: str | None  # why it is not legal
    target: int | None  # the address that it branches to or accesses, if it names one


def disassemble(code: bytes, base: int = 0, isa: str | Isa = DEFAULT_TARGET) -> list[Instruction]:
    """The instructions in `code`, which lies at `base`. Bytes that do not decode come back as data."""
    return list(instructions(code, base, isa))


def instructions(code: bytes, base: int = 0, isa: str | Isa = DEFAULT_TARGET) -> Iterator[Instruction]:
    """As `disassemble`, one at a time."""
    isa = load(isa) if isinstance(isa, str) else isa
    return (
        Instruction(address, *rest)
        for address, _, rest in scan(memoryview(code).tobytes(), base, isa, _fields_after_address)
    )


def data_text(data: bytes) -> str:
    """How bytes that are no instruction are printed."""
    return ".byte 0x" + data.hex(",").replace(",", ", 0x")


def _fields_after_address(
    data: bytes, text: str, form: Form | None, reason: str | None, target: int | None
) -> tuple[bytes, str, bool, Form | None, str | None, int | None]:
    return data, text, reason is None, form, reason, target


def scan(
    code: bytes, base: int, isa: Isa, describe: Callable[[bytes, str, Form | None, str | None, int | None], _T]
) -> Iterator[tuple[int, int, _T]]:
    """Each instruction's address, its length, and `describe(bytes, text, form, reason, target)`.

    Programs repeat themselves, so a description that does not depend on the address is made once.
    """
    reach, match, unmatched = isa.decoder.reach, isa.decoder.match, isa.decoder.unmatched
    printers: dict[Form, Printer] = {}
    remembered: dict[bytes, tuple[int, _T]] = {}
    offset, size = 0, len(code)
    while offset < size:
        window = code[offset : offset + reach[code[offset]]]
        known = remembered.get(window)
        if known is None:
            address, word, target = base + offset, int.from_bytes(window, "little"), None
            form = match(word, len(window))
            reason = broken_rule(form, word) if form and form.has_rules else None
            if form and (reason is None or form.refused):
                text_of, target_of = printers.get(form) or printers.setdefault(form, printer(isa, form))
                data, text = window[: form.length], text_of(word, address)
                target = target_of and target_of(word, address)
            else:
                length, reason = (form.length, reason) if form else unmatched(word, len(window))
                text = data_text(data := window[:length])
            known = len(data), describe(data, text, form, reason, target)
            if target is None and len(remembered) < _MOST_REMEMBERED:
                remembered[window] = known
        length, description = known
        yield base + offset, length, description
        offset += length
