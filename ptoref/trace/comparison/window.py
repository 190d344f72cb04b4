"""Puts commits into the program's order, and holds them back while the reference cannot run them yet."""

from collections import defaultdict, deque
from typing import NoReturn

from ptoref.errors import InputError
from ptoref.trace.commit import AgentWrite, Commit, LateRecord
from ptoref.trace.comparison.run import Comparison
from ptoref.trace.report import Differs, counted

MOST_HELD = 1 << 16


class Window:
    """The commits that have come but have not been compared. `first_seq` is None if commits come in order."""

    def __init__(self, comparison: Comparison, first_seq: int | None) -> None:
        self._comparison = comparison
        self._next_seq = first_seq
        self._end_seq = first_seq or 0  # one past the highest so far
        self._early_commits: dict[int, Commit] = {}
        self._early_writes: dict[int, list[AgentWrite]] = defaultdict(list)  # by the seq of the commit after them
        self._ordered: deque[Commit | AgentWrite] = deque()  # The first waits for a late tile.

    @property
    def is_open(self) -> bool:
        """Whether the next commit would be compared at once."""
        return self._next_seq is None and not self._ordered

    @property
    def done(self) -> bool:
        """Whether the program has ended, and nothing is held or owed."""
        comparison = self._comparison
        return comparison.done and not (self._early_commits or self._ordered or comparison.late.is_owed)

    def take(self, record: Commit | LateRecord | AgentWrite) -> None:
        if isinstance(record, LateRecord):
            self._comparison.late.take(record)
        elif self._next_seq is None:
            self._ordered.append(record)
        else:
            if isinstance(record, Commit):
                self._place_commit(record, self._next_seq)
            else:
                self._place_write(record, self._next_seq)
            self._ordered += self._early_writes.pop(self._next_seq, ())
            while commit := self._early_commits.pop(self._next_seq, None):
                self._next_seq += 1
                self._ordered += [commit, *self._early_writes.pop(self._next_seq, ())]
        self._release(MOST_HELD)

    def finish(self) -> None:
        self._release(0)
        if self._early_commits:
            assert self._next_seq is not None
            later = counted(len(self._early_commits), "later commit")
            first = self._early_commits[min(self._early_commits)]
            self._fail(first, self._next_seq, f"commit {self._next_seq} never came, though {later} did")
        if self._early_writes:
            write = self._early_writes[min(self._early_writes)][0]
            raise self._misplaced(write, f"the commits end before {self._next_seq}")

    def _release(self, most_held: int) -> None:
        comparison, ordered = self._comparison, self._ordered
        while ordered:
            record = ordered[0]
            if isinstance(record, AgentWrite):
                comparison.take_agent_write(record)
            elif comparison.awaits_tile(record) and len(ordered) <= most_held:
                return
            else:
                comparison.take(record)
            ordered.popleft()

    def _place_commit(self, commit: Commit, next_seq: int) -> None:
        seq = commit.seq
        assert seq is not None
        if seq < next_seq or seq in self._early_commits:
            self._fail(commit, next_seq, f"commit {seq} has come already, or is before --first-seq")
        if seq >= next_seq + MOST_HELD:
            self._fail(commit, next_seq, f"commit {next_seq} never came within the window of {MOST_HELD:,} commits")
        self._early_commits[seq] = commit
        self._end_seq = max(self._end_seq, seq + 1)

    def _place_write(self, write: AgentWrite, next_seq: int) -> None:
        seq = self._end_seq if write.seq is None else write.seq
        if not next_seq <= seq <= next_seq + MOST_HELD:
            raise self._misplaced(write, f"the window has the commits from {next_seq} to {next_seq + MOST_HELD}")
        self._early_writes[seq].append(write)

    def _misplaced(self, write: AgentWrite, cause: str) -> InputError:
        return InputError(f"{self._comparison.name}:{write.line}: this write's seq is {write.seq}, but {cause}")

    def _fail(self, commit: Commit, next_seq: int, message: str) -> NoReturn:
        comparison = self._comparison
        comparison.line = commit.line
        differs = Differs("seq", next_seq, commit.seq or 0, "the instruction shown is the last that came in order")
        comparison.fail("mismatch", message, comparison.difference(differs))
