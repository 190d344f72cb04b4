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
        self.next_seq = first_seq
        self._end_seq = first_seq or 0  # one past the highest so far
        self._early_commits: dict[int, Commit] = {}
        self._early_writes: dict[int, list[AgentWrite]] = defaultdict(list)  # by the seq of the commit after them
        self._ordered: deque[Commit | AgentWrite] = deque()  # The first waits for a late tile.

    @property
    def is_open(self) -> bool:
        """Whether the next commit would be compared at once."""
        return self.next_seq is None and not self._ordered

    @property
    def is_idle(self) -> bool:
        """Whether it holds nothing but commits that have come early."""
        return not (self._ordered or self._early_writes)

    @property
    def done(self) -> bool:
        """Whether the program has ended, and nothing is held or owed."""
        comparison = self._comparison
        return comparison.done and not (self._early_commits or self._ordered or comparison.late.is_owed)

    def take(self, record: Commit | LateRecord | AgentWrite) -> None:
        if isinstance(record, LateRecord):
            self._comparison.late.take(record)
        elif self.next_seq is None:
            self._ordered.append(record)
        else:
            if isinstance(record, Commit):
                self._place_commit(record, self.next_seq)
            else:
                self._place_write(record, self.next_seq)
            self._move_on(self.next_seq)
        self._release(MOST_HELD)

    def has_room_for(self, seq: int) -> bool:
        assert self.next_seq is not None
        return self.next_seq <= seq < self.next_seq + MOST_HELD and seq not in self._early_commits

    def pass_over(self, count: int) -> None:
        """The caller has compared the next commits itself, while the window was idle."""
        assert self.next_seq is not None
        self._end_seq = max(self._end_seq, self.next_seq + count)
        self._move_on(self.next_seq + count)
        self._release(MOST_HELD)

    def _move_on(self, seq: int) -> None:
        """Puts in order all that has come from this seq up to the first commit that is missing."""
        self._ordered += self._early_writes.pop(seq, ())
        while commit := self._early_commits.pop(seq, None):
            seq += 1
            self._ordered += [commit, *self._early_writes.pop(seq, ())]
        self.next_seq = seq

    def finish(self) -> None:
        self._release(0)
        if self._early_commits:
            assert self.next_seq is not None
            later = counted(len(self._early_commits), "later commit")
            first = self._early_commits[min(self._early_commits)]
            self._fail(first, self.next_seq, f"commit {self.next_seq} never came, though {later} did")
        if self._early_writes:
            write = self._early_writes[min(self._early_writes)][0]
            raise self._misplaced(write, f"the commits end before {self.next_seq}")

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
        if seq >= next_seq + MOST_HELD:
            self._fail(commit, next_seq, f"commit {next_seq} never came within the window of {MOST_HELD:,} commits")
        if not self.has_room_for(seq):
            self._fail(commit, next_seq, f"commit {seq} has come already, or is before --first-seq")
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
