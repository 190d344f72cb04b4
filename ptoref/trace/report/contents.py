"""What a report holds, as plain data."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from ptoref.trace.report.tile_contents import TileDifference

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


class Differs(Exception):
    """A field is not what the reference has. The comparison catches this, and adds the place in the run."""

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
    source: str | None = None  # the line of Python that gave the instruction, if the program is a kernel


@dataclass
class Distinct:
    """The differences in one field of one instruction or operation, in a check that keeps going."""

    name: str | None
    field: str
    line: int | None  # of the first difference, which the next four fields describe too
    step: int
    place: str
    expected: int | str
    actual: int | str
    count: int = 0


@dataclass(frozen=True)
class Contents:
    """All the facts of a report. It is true only if the trace passed."""

    verdict: Verdict
    message: str
    trace: str
    records: int = 0
    steps: int = 0
    compared: dict[str, int] = field(default_factory=dict)
    unchecked: dict[str, int] = field(default_factory=dict)  # each waiver, with the effects that it let go unshown
    missing: dict[str, int] = field(default_factory=dict)  # the kinds of effect that are neither shown nor waived
    followed: dict[str, int] = field(default_factory=dict)  # what was taken from the trace
    guessed: dict[str, int] = field(default_factory=dict)  # what the reference chose, as the trace did not show it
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
