"""Whether two builds gave the same results, though they may use other registers and addresses on the way."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ptoref.compare.by_value import ByValue
from ptoref.compare.outcome import Outcome, within_page
from ptoref.compare.values import Distance
from ptoref.isa.listing import printable
from ptoref.machine.memory import PAGE_SIZE
from ptoref.machine.platform import DEVICES

_PRIVATE = ("__", ".")  # how the names of a compiler's own data start
_SHOWN_BYTES = 8


class Difference(NamedTuple):
    place: str
    a: str
    b: str


class Finding(NamedTuple):
    subject: str  # what was compared
    difference: Difference | None
    distance: Distance | None = None  # if it was compared by value
    differs_in_size: bool = False  # and so could not be compared by value


class MemoryResult(NamedTuple):
    """A result in memory, and where it is in each build."""

    name: str
    a: range
    b: range
    has_stated_length: bool = False


def findings(
    a: Outcome, b: Outcome, chosen: Sequence[str | MemoryResult] = (), by_value: ByValue | None = None
) -> Iterator[Finding]:
    """The ending and the output are always compared. `chosen` takes the place of the other results."""
    passed = a.result.passed and b.result.passed
    yield Finding(
        "the ending", None if passed or a.ending == b.ending else Difference("the ending", a.ending, b.ending)
    )
    if a.machine.output or b.machine.output:
        yield Finding("the output", _first_difference("the output", bytes(a.machine.output), bytes(b.machine.output)))
    for each in chosen:
        yield _register(a, b, each) if isinstance(each, str) else _in_memory(a, b, each, by_value)
    if not chosen:
        yield from _memory(a, b, by_value)
        if "end" in (a.result.reason, b.result.reason):
            yield _register(a, b, "a0")


def _register(a: Outcome, b: Outcome, name: str) -> Finding:
    for pe in range(a.machine.pes):
        in_a, in_b = (hex(each.machine.pe(pe).gpr[name]) for each in (a, b))
        if in_a != in_b:
            return Finding(name, Difference(f"{name} of PE {pe}" if a.machine.pes > 1 else name, in_a, in_b))
    return Finding(name, None)


def _in_memory(a: Outcome, b: Outcome, result: MemoryResult, by_value: ByValue | None) -> Finding:
    if finding := _by_value(a, b, result, by_value):
        return finding
    name = printable(result.name)
    left, right = (run.machine.memory.read(at.start, len(at)) for run, at in ((a, result.a), (b, result.b)))
    return Finding(name, _first_difference(name, left, right))


def _by_value(a: Outcome, b: Outcome, result: MemoryResult, by_value: ByValue | None) -> Finding | None:
    name, in_b = printable(result.name), result.b.start if result.has_stated_length else result.b
    measured = by_value and by_value.measure(result.name, a, b, result.a, in_b)
    if not isinstance(measured, Distance):
        return Finding(name, Difference(f"the size of {name}", *measured), differs_in_size=True) if measured else None
    worst = measured.worst if measured.beyond else None
    return Finding(name, worst and Difference(f"{name}{list(worst.place)}", worst.a, worst.b), measured)


def _first_difference(name: str, a: bytes, b: bytes) -> Difference | None:
    if a == b:
        return None
    common = min(len(a), len(b))
    unequal = np.frombuffer(a, np.uint8, common) != np.frombuffer(b, np.uint8, common)
    at = int(unequal.argmax()) if unequal.any() else common
    return Difference(f"{name}+{at:#x}", *(each[at : at + _SHOWN_BYTES].hex(" ") or "(it ends)" for each in (a, b)))


def _memory(a: Outcome, b: Outcome, by_value: ByValue | None) -> Iterator[Finding]:
    """Compares what either run changed: named data by its name, and the rest by its address."""
    changed_names, unnamed = _changes(a, b)
    for name in changed_names:
        if name in a.objects and name in b.objects:
            yield _by_value(a, b, MemoryResult(name, a.objects[name], b.objects[name]), by_value) or _named(a, b, name)
        else:
            has = ("it was written" if name in run.objects else "there is no such symbol" for run in (a, b))
            yield Finding(printable(name), Difference(printable(name), *has))
    if count := sum(int(changed.sum()) for changed in unnamed.values()):
        yield Finding(f"{count:,} changed byte{'s' * (count != 1)} with no name", _unnamed_difference(a, b, unnamed))


def _changes(a: Outcome, b: Outcome) -> tuple[list[str], dict[int, NDArray[np.bool_]]]:
    """The named data that either run changed, and for each page, the other bytes that count and were changed."""
    changed_names: dict[str, None] = {}
    unnamed: dict[int, NDArray[np.bool_]] = {}
    for run in a, b:
        pages = dict(run.changes())
        rest = {page: changed.copy() for page, changed in pages.items()}
        for name, span in run.objects.items():
            is_result = not name.startswith(_PRIVATE) and not any(stack.start in span for stack in run.stacks)
            for page in range(span.start & -PAGE_SIZE, span.stop, PAGE_SIZE):
                if page in pages:
                    if is_result and pages[page][within_page(span, page)].any():
                        changed_names[name] = None
                    if is_result or name.startswith(_PRIVATE):
                        rest[page][within_page(span, page)] = False
        for page, changed in rest.items():
            if run.result.reason == "exit" or run.machine.output:
                changed[within_page(DEVICES, page)] = False
            unnamed[page] = changed | unnamed.get(page, False)
    return list(changed_names), unnamed


def _named(a: Outcome, b: Outcome, name: str) -> Finding:
    """A symbol without a size may take in more padding in one build than in the other."""
    left, right = (run.machine.memory.read(run.objects[name].start, len(run.objects[name])) for run in (a, b))
    size, name = max(len(left), len(right)), printable(name)
    return Finding(name, _first_difference(name, left.ljust(size, b"\0"), right.ljust(size, b"\0")))


def _unnamed_difference(a: Outcome, b: Outcome, changed: dict[int, NDArray[np.bool_]]) -> Difference | None:
    for page in sorted(changed):
        left, right = (np.frombuffer(run.machine.memory.peek(page, PAGE_SIZE), np.uint8) for run in (a, b))
        unequal = (left != right) & changed[page]
        if unequal.any():
            address = page + int(unequal.argmax())
            shown = (run.machine.memory.peek(address, _SHOWN_BYTES).hex(" ") for run in (a, b))
            return Difference(f"memory at {address:#x}", *shown)
    return None
