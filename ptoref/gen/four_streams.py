"""Builds a program in which each of the four PEs has a stream of its own.

Each PE gets a fifth of the memory, in which its stream grows as a single stream does, and the last fifth is common.
Between their private tests, the streams get joint tests, in the same order on every PE. So whichever PE is furthest
behind can always go on, and no schedule deadlocks.
"""

from collections.abc import Callable
from contextlib import ExitStack

from ptoref.errors import NotModelledError
from ptoref.gen import control, joint_tests
from ptoref.gen.code import Label
from ptoref.gen.fragment import Fragment
from ptoref.gen.joint_tests import Common, Plan
from ptoref.gen.linker import JUMP_BYTES
from ptoref.gen.options import Options
from ptoref.gen.program import Program
from ptoref.gen.rng import Rng
from ptoref.gen.stream import Stream
from ptoref.gen.trials import Rejected
from ptoref.machine.machine import Machine
from ptoref.machine.pe_numbers import PES
from ptoref.machine.records import RunResult

_GRANULE = 64  # A store to one of these ends another PE's reservation on it, so private memory shares none.
_ROOM_TO_END = 200  # with a last barrier
_TRIES = 24
_PE_NUMBER = 2  # the register that holds it at first


class FourStreams:
    def __init__(self, options: Options, rng: Rng, new_machine: Callable[[], Machine]) -> None:
        self._options, self._rng = options, rng
        whole = options.addresses
        edges = [whole.start, *(whole.start + len(whole) * n // 5 & -_GRANULE for n in range(1, 5)), whole.stop]
        self._common_stream = Stream(options, rng, new_machine(), range(edges[0], edges[1]))
        self._streams = [Stream(options, rng, new_machine(), range(edges[pe + 1], edges[pe + 2]), pe) for pe in PES]
        self._common = Common(self._common_stream.context)

    def build(self, name: str) -> Program:
        options, streams = self._options, self._streams
        self._add_dispatch()
        for stream in streams:
            stream.start()
        with ExitStack() as stack:
            for stream in (self._common_stream, *streams):
                stack.enter_context(stream.keeping_room(_ROOM_TO_END))
            self._add_tests()
        # The first store to the finisher ends the run for all.
        if options.end == "finisher" and not self._add_joint_test(joint_tests.barrier):
            raise Rejected("there is no room for the last barrier")
        for stream in streams:
            stream.end()

        contexts = [stream.context for stream in (self._common_stream, *streams)]
        parts = tuple(sorted(part for context in contexts for part in context.draft.parts))
        tested = frozenset(name for context in contexts for name in context.tested)
        result = RunResult("end", len(PES) * max(context.steps for context in contexts))
        return Program(name, options, parts, result, tested=tested)

    def _add_dispatch(self) -> None:
        """All PEs start here, and each goes to its own stream."""
        fragment = Fragment(self._common_stream.context, "each PE goes its own way")
        if "THREAD_ID" not in fragment.isa.system_registers:
            raise NotModelledError(
                f"{self._options.isa}: it has no THREAD_ID, by which four PEs could go their own ways"
            )
        fragment.draft.space.take(self._options.base, JUMP_BYTES)
        fragment.start_at_once("C.BSTART.SYS")
        fragment.line("hl.ssrget 0, ->t", SSR_ID=fragment.isa.system_registers["THREAD_ID"].address, RegDst=_PE_NUMBER)
        *others, last = self._rng.shuffled(PES)
        for pe in others:
            with control.deciding(fragment, fragment.repertoire.support["BSTART.COND"], another := Label()):
                fragment.emit("SETC.NEI", SrcL=_PE_NUMBER, simm12=pe)
            fragment.jump(Label(self._streams[pe].draft.space.whole.start))
            fragment.mark(another)
        fragment.jump(Label(self._streams[last].draft.space.whole.start))
        fragment.draft.add(fragment.parts())
        fragment.draft.keep()

    def _add_tests(self) -> None:
        """Each round has up to two private tests for each PE, and then a few joint tests."""
        rng, added, idle_rounds = self._rng, 0, 0
        kinds = joint_tests.kinds(self._common.context.repertoire)
        while added < self._options.length and idle_rounds < 3:
            before = added
            for stream in rng.shuffled(self._streams):
                added += stream.add_tests(min(rng.below(3), self._options.length - added))
            for _ in range(min(rng.between(1, 3), self._options.length - added)):
                added += self._add_joint_test(rng.pick(rng.pick(kinds)))
            idle_rounds = 0 if added > before else idle_rounds + 1
        if not added:
            raise self._streams[0].nothing_legal()

    def _add_joint_test(self, plan: Plan) -> bool:
        """Either all four streams get their parts, or none does."""
        drafts = [stream.draft for stream in (self._common_stream, *self._streams)]
        misfits = [draft.misfits for draft in drafts]
        for _ in range(_TRIES):
            try:
                write = plan(self._common, planned := Fragment(self._common.context))
                planned.draft.add(planned.data)
                fragments = [Fragment(stream.context, planned.title) for stream in self._streams]
                for pe, fragment in enumerate(fragments):
                    write(fragment, pe)
            except Rejected:
                for draft, count in zip(drafts, misfits, strict=True):
                    draft.undo()
                    draft.misfits = count
            else:
                for draft in drafts:
                    draft.keep()
                for fragment in fragments:
                    # What a joint test leaves in tiles is not what the trial of one stream has left there.
                    fragment.context.oldest_visible = list(fragment.draft.written)
                    fragment.context.note_tested(fragment, planned.title)
                return True
        return False
