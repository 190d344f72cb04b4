"""Has compiled code match binary records for a comparison, and leaves each unusual record to it."""

from array import array
from collections.abc import Sequence

from ptoref.machine.compiled import commits
from ptoref.machine.recorder import Recorder
from ptoref.machine.records import RegisterUse, Step
from ptoref.trace.commit import QUEUES, REGISTERS, Commit
from ptoref.trace.comparison.reference import RECENT
from ptoref.trace.comparison.run import Comparison
from ptoref.trace.comparison.scalars import write_kinds
from ptoref.trace.readers.fields import Fields, read_commit

_TO_REGISTER, _TO_QUEUE = RegisterUse(min(REGISTERS), 0), RegisterUse(min(QUEUES), 0)
_KINDS_OF_GAP = {
    "insn": ("insn",),
    "next_pc": ("next_pc",),
    "direction": ("direction", "memory"),
    "memory": ("memory",),
    "registers": write_kinds(_TO_REGISTER, in_bare_slot=False),
    "queues": write_kinds(_TO_QUEUE, in_bare_slot=False),
    "slot_registers": write_kinds(_TO_REGISTER, in_bare_slot=True),
    "slot_queues": write_kinds(_TO_QUEUE, in_bare_slot=True),
    "frame_writes": write_kinds(_TO_REGISTER, in_bare_slot=False, of_frame=True),
    "slot_frame_writes": write_kinds(_TO_REGISTER, in_bare_slot=True, of_frame=True),
    "frame_accesses": ("frames", "memory"),
    "tiles": ("tiles",),
    "stores": ("stores",),
}
_COMPARED = {
    "writes": "register writes",
    "accesses": "memory accesses",
    "sources": "source values",
    "tiles": "tiles",
    "stored_bytes": "bytes stored from tiles",
}


def allowed_gaps(comparison: Comparison) -> int:
    """A mask of those that compiled code may count. The first of each kind needs the full comparison."""
    return sum(1 << bit for bit, gap in enumerate(commits.GAPS) if _KINDS_OF_GAP[gap] in comparison.tally.unshown)


def commit_at(words: Sequence[int], at: int, line: int | None = None) -> Commit:
    """Of the binary record that starts at this word, which has no tiles or stores."""
    commit = read_commit(Fields(commits.record_at(words, at), "", 10), line)
    commit.is_bare_slot, commit.is_whole = (
        bool(words[at + commits.FIELDS[name]]) for name in ("is_bare_slot", "is_whole")
    )
    return commit


def match_records(comparison: Comparison, recorder: Recorder, span: range) -> tuple[int, int, Step | None]:
    """Matches the binary records in these words of the recorder's buffer, as far as they plainly do.

    Gives how many did, the word at which the next starts, and the step for that one if it has been run.
    `comparison.take` must then have that step.
    """

    def evidence() -> Commit:
        return read_commit(Fields(recorder.record_at(recorder.running_record_at), "", 10), None)

    steps_left = comparison.leave_to_caller(evidence)
    recorder.matched_flags[: len(comparison.flags_by_pe)] = array("Q", comparison.flags_by_pe)
    batch, counts = recorder.match(span, steps_left, allowed_gaps(comparison), comparison.volatile_hull)
    comparison.records += counts.shown["repeats"]
    for counter, name in _COMPARED.items():
        comparison.tally.compared[name] += counts.shown[counter]
    for gap, count in counts.gaps.items():
        if count:
            comparison.tally.unshown[_KINDS_OF_GAP[gap]] += count
    comparison.count_matched(batch.steps, recorder.recent(RECENT, batch))
    comparison.flags_by_pe[:] = recorder.matched_flags[: len(comparison.flags_by_pe)]
    if batch.steps and recorder.has_repeated:
        comparison.repeated = comparison.steps
    if batch.error:
        raise batch.error
    return batch.steps, batch.end, batch.unusual
