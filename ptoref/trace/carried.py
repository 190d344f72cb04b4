"""What a trace may leave out. It must do so everywhere or nowhere: a gap in what it otherwise has is a difference."""

from collections import Counter
from collections.abc import Iterable
from enum import Enum


class Extra(Enum):
    """Each value is the field, and what users are told that it is."""

    TILES = "tiles", "tile data"
    STORES = "stores", "what tile operations stored to memory"
    FLAGS = "flags", "flags"
    QUEUES = "writes", "writes to the T and U queues"
    MORE_WRITES = "writes", "second results"
    MORE_ACCESSES = "accesses", "further accesses of pairs and DMA"
    ATOMIC_LOADS = "accesses", "the loads of atomics"
    COPY_LOADS = "accesses", "the loads of copies"
    MARKERS = "pc", "some block markers"
    LENGTH = "len", "instruction lengths"
    DIRECTION = "mem_is_store", "the direction of accesses"
    TRAP_ARGUMENT = "traparg0", "trap arguments"

    def __init__(self, field: str, description: str) -> None:
        self.field = field
        self.description = description


REQUIREMENTS = {
    "tiles": (Extra.TILES,),
    "stores": (Extra.STORES,),
    "flags": (Extra.FLAGS,),
    "queues": (Extra.QUEUES,),
    "all": tuple(Extra),
}

Gap = tuple[Extra, ...]
"""Something left out, which a trace that carries all of these extras would have."""


class Carried:
    def __init__(self, required: Iterable[Extra]) -> None:
        self.required = frozenset(required)
        self.first_line: dict[Extra, int] = {}  # of each extra that the trace has shown
        self.gaps: Counter[Gap] = Counter()
        self.compared: Counter[str] = Counter()
        self.changed = False  # there is a new kind of extra or of gap, which may conflict

    def has(self, extra: Extra, line: int) -> None:
        if extra not in self.first_line:
            self.first_line[extra] = line
            self.changed = True

    def lacks(self, *gap: Extra) -> None:
        self.changed = self.changed or gap not in self.gaps
        self.gaps[gap] += 1

    def note(self, extra: Extra, line: int, is_there: bool) -> bool:
        if is_there:
            self.has(extra, line)
        else:
            self.lacks(extra)
        return is_there

    def conflict(self) -> Gap | None:
        """The earliest gap that this trace has no excuse for."""
        return next((gap for gap in self.gaps if all(e in self.first_line or e in self.required for e in gap)), None)

    def missing(self) -> list[str]:
        """What went unchecked."""
        lacking = {extra for gap in self.gaps for extra in gap} | {Extra.FLAGS}
        return [extra.description for extra in Extra if extra in lacking and extra not in self.first_line]
