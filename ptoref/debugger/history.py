"""The snapshots of a run: dense near its latest step, sparse far from it, and bounded in number and in size."""

from bisect import bisect_right
from typing import NamedTuple

from ptoref.files import MIB
from ptoref.machine import snapshots
from ptoref.machine.machine import Machine

MOST_CHECKPOINTS = 48
MOST_BYTES = 256 * MIB  # beyond the first checkpoint and the last, which always stay


class Checkpoint(NamedTuple):
    snapshot: snapshots.Snapshot
    printed: int  # how many bytes the program had sent to the UART
    size: int  # the bytes that its snapshot does not share with the snapshot before

    @property
    def steps(self) -> int:
        return self.snapshot.steps


class History:
    def __init__(self, machine: Machine, printed: int) -> None:
        self._machine = machine
        self.checkpoints = [Checkpoint(snapshots.take(machine), printed, 0)]

    def record(self, printed: int) -> None:
        kept = self.checkpoints
        if kept[-1].steps < self._machine.steps:
            snapshot = snapshots.take(self._machine, kept[-1].snapshot)
            kept.append(Checkpoint(snapshot, printed, snapshot.bytes_beyond(kept[-1].snapshot)))
        while len(kept) > MOST_CHECKPOINTS or sum(each.size for each in kept[1:-1]) > MOST_BYTES:
            self._drop(min(range(1, len(kept) - 1), key=self._worth))

    def rewind(self, step: int) -> Checkpoint:
        """Puts the machine at the last checkpoint that is not after `step`, and forgets the later ones."""
        del self.checkpoints[bisect_right(self.checkpoints, step, key=lambda each: each.steps) :]
        snapshots.restore(self._machine, self.checkpoints[-1].snapshot)
        return self.checkpoints[-1]

    def _worth(self, index: int) -> float:
        """The gap that dropping this checkpoint would leave, divided by the distance from the present to that gap."""
        before, _, after = self.checkpoints[index - 1 : index + 2]
        return (after.steps - before.steps) / (self._machine.steps - after.steps + 1)

    def _drop(self, index: int) -> None:
        before, _, after = self.checkpoints[index - 1 : index + 2]
        self.checkpoints[index : index + 2] = [after._replace(size=after.snapshot.bytes_beyond(before.snapshot))]
