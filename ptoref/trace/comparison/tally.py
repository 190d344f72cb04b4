"""Counts what a trace has shown, and what it has not."""

from collections import Counter

from ptoref.trace.report import Differs
from ptoref.trace.waivers import Kinds, Waivers

COMPARED = ("register writes", "source values", "memory accesses", "traps", "tiles", "bytes stored from tiles")


class Tally:
    def __init__(self, waivers: Waivers) -> None:
        self.waivers = waivers
        self.compared = dict.fromkeys(COMPARED, 0)
        self.unshown: dict[Kinds, int] = {}
        self.first_gap: Differs | None = None  # the first effect that is neither shown nor waived
        self.differences = 0  # after which the check has gone on

    def lacks(self, kinds: Kinds, field: str, what: str, count: int = 1) -> None:
        """The reference has an effect that the trace does not show, as it should in `field`."""
        self.unshown[kinds] = self.unshown.get(kinds, 0) + count
        if not self.first_gap and not self.waivers.covering(kinds):
            is_flag = field.endswith("_valid")
            self.first_gap = Differs(
                field, 1 if is_flag else "present", 0 if is_flag else "missing", f"the trace lacks {what}"
            )

    def by_kind(self) -> tuple[dict[str, int], dict[str, int]]:
        """How many effects went unshown under each waiver, and how many of each kind without one."""
        waived, missing = dict.fromkeys(self.waivers.kinds, 0), Counter[str]()
        for kinds, count in self.unshown.items():
            if waiver := self.waivers.covering(kinds):
                waived[waiver] += count
            else:
                missing[kinds[0]] += count
        return waived, dict(missing)
