"""The outcome of a check, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from ptoref.machine.machine import Machine
from ptoref.machine.records import Access, RegisterUse, Step, flag_names
from ptoref.trace.commit import KEPT, QUEUES

if TYPE_CHECKING:
    from ptoref.trace.report.tile_difference import TileDifference

Verdict = Literal[
    "match",
    "mismatch",
    "empty",
    "short",
    "long",
    "died",
    "unfinished",
    "guest_failed",
    "simulator_error",
    "limit",
    "lost",
]

_MOST_EFFECTS = 3


class Differs(Exception):
    """A field is not what the reference has. The comparison adds where."""

    def __init__(
        self,
        name: str,
        expected: int | str,
        actual: int | str,
        detail: str = "",
        tile: "TileDifference | None" = None,
    ) -> None:
        self.field, self.expected, self.actual, self.detail, self.tile = name, expected, actual, detail, tile


def same(field: str, expected: int, actual: int, detail: str = "") -> None:
    if expected != actual:
        raise Differs(field, expected, actual, detail)


class Mismatch(AssertionError):
    """The trace does not pass. Its text is the report."""

    def __init__(self, report: "Report") -> None:
        super().__init__(report)
        self.report = report


@dataclass(frozen=True)
class Listed:
    """An instruction, as the reference ran it."""

    step: int  # the first is 1
    pc: int
    place: str  # the pc with its symbol
    bytes: str
    text: str
    effects: str


@dataclass(frozen=True)
class Difference:
    line: int | None  # of the trace
    field: str | None = None  # None where no value is wrong, as when the trace is too short
    expected: int | str | None = None
    actual: int | str | None = None
    detail: str = ""
    instruction: Listed | None = None  # None past the end of the program
    name: str | None = None  # its mnemonic, or the tile operation that it completes
    asl: str | None = None  # the file that defines it
    before: Sequence[Listed] = ()
    tile: "TileDifference | None" = None


@dataclass
class Distinct:
    """The differences in one field of one instruction or operation, in a check that keeps going."""

    name: str | None
    field: str
    line: int | None  # of the first, as are the next four
    step: int
    place: str
    expected: int | str
    actual: int | str
    count: int = 0


@dataclass(frozen=True)
class Report:
    """It is true only if the trace passed."""

    verdict: Verdict
    message: str
    trace: str
    records: int = 0
    steps: int = 0
    compared: dict[str, int] = field(default_factory=dict)
    unchecked: dict[str, int] = field(default_factory=dict)  # each waiver, with the effects that it let go unshown
    missing: dict[str, int] = field(default_factory=dict)  # the kinds of effect that are neither shown nor waived
    followed: dict[str, int] = field(default_factory=dict)  # what was taken from the trace
    guessed: dict[str, int] = field(default_factory=dict)  # what would have been, had the trace shown it
    largest_errors: dict[str, int] = field(default_factory=dict)  # in ULPs, of each function with an error bound
    notes: list[str] = field(default_factory=list)
    difference: Difference | None = None
    distinct: list[Distinct] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return self.verdict == "match"

    def __bool__(self) -> bool:
        return self.passed

    @property
    def status(self) -> int:
        """The exit status."""
        return 0 if self.passed else 3 if self.verdict == "limit" else 1

    def to_json(self) -> dict[str, Any]:
        facts: dict[str, Any] = {"passed": self.passed, "status": self.status} | asdict(self)
        if self.difference and self.difference.tile:
            del facts["difference"]["tile"]["heat"]
        return facts

    def to_html(self) -> str:
        """One self-contained page."""
        from ptoref.trace.report.page import page_of

        return page_of(self)

    def __repr__(self) -> str:
        return f"<Report {self.verdict}: {self.message}>"

    def __str__(self) -> str:
        from ptoref.trace.report.text import text_of

        return text_of(self)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def counts_text(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{what} ({count:,})" for what, count in counts.items())


def errors_text(errors: Mapping[str, int]) -> str:
    return ", ".join(f"{function} {counted(ulps, 'ULP')}" for function, ulps in errors.items())


def flags_text(flags: int) -> str:
    return " ".join(flag_names(flags)) or "no flags"


def write_text(write: RegisterUse, names: Sequence[str]) -> str:
    selector = write.selector
    name = names[selector] if selector < len(names) else QUEUES.get(selector, f"destination {selector}")
    return f"{name} = {write.value:#x}"


def access_text(access: Access) -> str:
    kind, way = ("store", "to") if access.is_store else ("load", "from")
    return f"{access.size}-byte {kind} of {access.value:#x} {way} {access.address:#x}"


def listed(step: Step, number: int, machine: Machine) -> Listed:
    effects = [write_text(each, machine.gpr.names) for each in step.writes if each.selector in KEPT]
    effects += map(access_text, step.accesses[: _MOST_EFFECTS + 1])
    if len(effects) > _MOST_EFFECTS:
        effects[_MOST_EFFECTS:] = ["..."]
    if step.operation:
        tiles = ", ".join(f"{tile.dtype} {tile.rows}x{tile.columns}" for tile in step.tiles)
        effects.append(f"{step.operation} -> {tiles}" if tiles else step.operation)
    if step.fault:
        effects.append(f"{step.fault.name} fault")
    place = f"PE {step.pe} " * (machine.pes > 1) + machine.place(step.pc)
    return Listed(number, step.pc, place, step.bytes.hex(), step.text, "; ".join(effects))


def difference_at(
    steps: Sequence[Step], last_number: int, machine: Machine, line: int | None, differs: Differs | None
) -> Difference:
    """The difference is at the last of `steps`."""
    from ptoref.explain.sources import defining_file, short_path

    *before, here = (listed(step, n, machine) for n, step in enumerate(steps, last_number - len(steps) + 1))
    form, operation = machine.isa.decode(steps[-1].bytes).form, steps[-1].operation
    name = operation or (form.mnemonic if form else None)
    defined = operation or (form.name if form else None)
    asl = short_path(defining_file(defined, machine.isa)) if defined else None
    if differs is None:
        return Difference(line, instruction=here, name=name, asl=asl, before=before)
    values = differs.field, differs.expected, differs.actual, differs.detail
    return Difference(line, *values, here, name, asl, before, differs.tile)
