"""The values that a user types: numbers, symbols and registers, and their sums and differences."""

import operator
import re
from collections.abc import Sequence
from difflib import get_close_matches

from ptoref.errors import InputError
from ptoref.image.model import ADDRESS_SPACE
from ptoref.machine.machine import Machine

_NUMBER = re.compile(r"0x[0-9a-f]{1,32}|[0-9]{1,40}")
_TEMPORARY = re.compile(r"([tu])#([1-4])")
_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class EmptyQueueError(InputError):
    pass


def register_names(machine: Machine) -> list[str]:
    return [*machine.gpr.names, "pc", "flags"]


def is_register(text: str, machine: Machine) -> bool:
    """A symbol hides a register of the same name, unless that is written with a $."""
    name = text.removeprefix("$").lower()
    numbered = (f"r{number}" for number in range(len(machine.gpr)))
    return text not in machine.symbols and name in (*register_names(machine), *numbered)


def temporaries(machine: Machine, queue: str) -> list[int]:
    """The results in the queue t or u, newest first."""
    held = machine.state.pe.queue_t if queue == "t" else machine.state.pe.queue_u
    return list(held.values[: held.depth])


def evaluate(text: str, machine: Machine) -> int:
    """The value of a text such as 0x100, table+8 or sp-16. Sums wrap at 64 bits."""
    if text in machine.symbols:
        return machine.symbols[text]
    signs_and_terms = re.split(r"([-+])", text if text.startswith(("-", "+")) else f"+{text}")[1:]
    terms = zip(signs_and_terms[::2], signs_and_terms[1::2], strict=True)
    return sum(int(f"{sign}1") * _term(term.strip(), machine) for sign, term in terms) % ADDRESS_SPACE


def _term(text: str, machine: Machine) -> int:
    name = text.removeprefix("$").lower()
    if text in machine.symbols:
        return machine.symbols[text]
    if is_register(text, machine):
        return machine.pc if name == "pc" else machine.flags if name == "flags" else machine.gpr[name]
    if temporary := _TEMPORARY.fullmatch(name):
        held, age = temporaries(machine, temporary[1]), int(temporary[2])
        if age > len(held):
            raise EmptyQueueError(f"{name} is not there: that queue holds {len(held)} of 4 results")
        return held[age - 1]
    if _NUMBER.fullmatch(digits := text.lower().replace("_", "")):
        number = int(digits, 16 if "x" in digits else 10)
        if number >= ADDRESS_SPACE:
            raise InputError(f"{text} does not fit in 64 bits")
        return number
    close = get_close_matches(text, [*machine.symbols, *register_names(machine)], 1)
    raise InputError(
        f"{text!r} is not a number, a symbol or a register" + "".join(f"; did you mean {c}?" for c in close)
    )


def signed(value: int) -> int:
    return value - (value >> 63 << 64)


def holds(condition: Sequence[str], machine: Machine) -> bool:
    """Evaluates signed comparisons joined by `and`. A comparison is false if it names an empty place in a queue."""
    words, results = [*condition, "and"], []
    for first in range(0, max(len(words), 4), 4):
        match words[first : first + 4]:
            case [left, comparison, right, "and" | "&&"] if comparison in _COMPARISONS:
                sides = [_signed_value(left, machine), _signed_value(right, machine)]
                results.append(None not in sides and _COMPARISONS[comparison](*sides))  # type: ignore[arg-type]
            case _:
                raise InputError(f"a condition is such as `a0 == 5 and t#1 < 0`, with {' '.join(_COMPARISONS)}")
    return all(results)


def _signed_value(text: str, machine: Machine) -> int | None:
    try:
        return signed(evaluate(text, machine))
    except EmptyQueueError:
        return None


def count(text: str, machine: Machine, most: int) -> int:
    value = evaluate(text, machine)
    if not 1 <= value <= most:
        raise InputError(f"{text} is out of range; it must be 1 to {most:,}")
    return value


def span(text: str, size: int, what: str) -> range:
    """Rows or columns: 3, or 2:6 as in Python, with either end left out."""
    match = re.fullmatch(r"([0-9]{0,9})(:?)([0-9]{0,9})", text)
    if not match or not text or (match[3] and not match[2]):
        raise InputError(f"{text!r} does not choose {what}s; write one such as 3, or a range such as 2:6")
    first = int(match[1] or 0)
    chosen = range(first, min(int(match[3] or size) if match[2] else first + 1, size))
    if not chosen:
        raise InputError(f"{text} has no {what} of the tile; they are 0 to {size - 1}")
    return chosen
