"""Grows one stream of instructions, a test at a time, and keeps each test only if the reference accepts it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from ptoref.coverage.bins import unreached_names
from ptoref.errors import InputError, NotModelledError
from ptoref.gen import boot, convolution, far, faults, hazards, subjects, sweeps, system, traps
from ptoref.gen.accepted_types import accepted_types
from ptoref.gen.blocks import BlockWriter
from ptoref.gen.code import Label
from ptoref.gen.draft import AGES, Draft
from ptoref.gen.fragment import Context, Fragment
from ptoref.gen.options import Options
from ptoref.gen.repertoire import Subject, needs_feature_map, repertoire_for
from ptoref.gen.rng import Rng
from ptoref.gen.structure import CALLS, Function, Loop
from ptoref.gen.trials import Rejected
from ptoref.isa import load
from ptoref.machine.bindings import Selection
from ptoref.machine.feature_map import FeatureMap
from ptoref.machine.machine import Machine

_T = TypeVar("_T")

_PROPOSALS = 400  # for one test
_CHAINED_PROPOSALS = 3  # The first so many try to read an earlier result.
_UNMODELLED_PROPOSALS = 40  # A tile operation is given up when so many need what is not modelled.
_TRIES = 4  # at code that a program can do without
_DEEPEST = 3  # nesting of loops and functions
_BASE_REGISTERS = (*range(4, 9), *range(11, 21), 22, 23)  # Calls, frames and the exit use the others.


class Stream:
    def __init__(self, options: Options, rng: Rng, machine: Machine, addresses: range, pe: int | None = None) -> None:
        """With `pe`, the stream is that PE's own, and its tests involve no other PE."""
        self._options, self._rng = options, rng
        self._repertoire = repertoire = repertoire_for(load(options.isa, options.extensions), options, pe)
        if (options.traps or options.interrupts) and not repertoire.traits.runs_handlers:
            raise NotModelledError(f"{options.isa}: ptoref does not model its handlers, for traps or interrupts")
        self.draft = Draft(options, machine, addresses, rng.pick(_BASE_REGISTERS))
        self.context = Context(
            self.draft, repertoire, options, rng, partial(accepted_types, repertoire), _holes(options)
        )
        if any(map(needs_feature_map, repertoire.operations)) and options.feature_maps:
            self.set_feature_map(convolution.feature_map(rng))
        self.exit_code: Label | None = None
        self.has_trapped = self.is_interrupted = False
        self._traps_due = 0.0
        self._pools = subjects.pools(repertoire, can_fault=False)
        self._open: list[Loop | Function] = []
        self._functions: list[Function] = []
        self._last_rejection = "what was chosen can only fault, or is a command that needs a tile operation"

    def set_feature_map(self, feature_map: FeatureMap) -> None:
        self.context.feature_map = feature_map
        with self.draft.machine.whole_machine() as machine:
            machine.set_feature_map(None, feature_map)

    def start(self) -> None:
        self.require("start", boot.start)
        if self._options.end != "fall":
            self.exit_code = self.require("exit", boot.place_exit)

    def end(self) -> None:
        """No trial runs the end, since the draft's machine has neither devices nor far memory."""

        def add(fragment: Fragment, goes_far: bool) -> bool:
            target = self.exit_code or Label(self._options.addresses.stop)
            target = far.add_far_tests(fragment, target) if goes_far else target
            if self.exit_code:
                boot.set_success(fragment)
            fragment.jump(target)
            self.draft.add(fragment.parts())
            return True

        if not (self._options.far_memory and self._attempt("far memory, and the end", partial(add, goes_far=True))):
            add(Fragment(self.context, "end"), goes_far=False)

    @contextmanager
    def keeping_room(self, length: int) -> Iterator[None]:
        """Keeps so many bytes in a row free, for what is to follow."""
        draft = self.draft
        address = draft.allocate(draft.space.anywhere(self._rng, length), length, 2)
        draft.keep()
        yield
        draft.space.release(address, length)
        draft.keep()

    def nothing_legal(self) -> InputError:
        return InputError(f"no legal program has only what was chosen: {self._last_rejection}")

    def require(self, title: str, write: Callable[[Fragment], _T]) -> _T:
        """Adds code that the program cannot do without."""
        written = self._write_and_run(write, Fragment(self.context, title))
        self.draft.keep()
        return written

    def add_tests(self, wanted: int, takes_traps: bool = False, check: boot.SelfCheck | None = None) -> int:
        """Gives the number of tests that it could add. It leaves no loop or function open, and no result unstored."""
        added = 0
        while added < wanted and not self.draft.is_full and any(self._pools):
            self._before_test()
            subject = subjects.pick(self.context, self._pools)
            if self._add_test(subject):
                added += 1
                self._after_test(takes_traps, check)
            else:
                self._pools = [[each for each in pool if each is not subject] for pool in self._pools]
        while self._open:
            self._close_innermost()
        self._add_due_traps()
        if takes_traps and not self.has_trapped and not added:  # What was chosen may be able only to fault.
            self._add_trap()
        self._store_results(everything=True)
        if check:
            self._add_check(check)
        return added

    def _before_test(self) -> None:
        """May open a function and loops, and may clear the flags."""
        rng, options, repertoire = self._rng, self._options, self._repertoire
        if len(self._open) < _DEEPEST and repertoire.forms_like(*CALLS) and rng.chance(options.calls):
            self._store_results(everything=True)
            self._open += filter(None, [self._attempt("function", Function.open)])
        share = options.loops
        while len(self._open) < _DEEPEST and rng.chance(share):
            self._store_results(everything=True)
            if not (loop := self._attempt("loop", Loop.open)):
                break
            self._open.append(loop)
            share = 0.35
        if rng.chance(0.3) and repertoire.can_clear_flags:
            self._attempt("flags", partial(self._write_and_run, system.clear_flags))
        if self.is_interrupted and rng.chance(0.3):
            self._attempt("masks and ring", partial(self._write_and_run, traps.vary_interrupts))

    def _after_test(self, takes_traps: bool, check: boot.SelfCheck | None) -> None:
        """May add hazards and a sweep, store results, close loops and functions, call a function, and take traps."""
        rng, options, hotspots = self._rng, self._options, self.context.hotspots
        if rng.chance(options.hazards):
            hotspot = self._attempt("hazards", partial(self._write_and_run, hazards.burst))
            if hotspot and hotspot not in hotspots:
                hotspots.append(hotspot)
        will_sweep = rng.chance(options.loops) and self._repertoire.can_clear_flags and options.recycle_tiles
        self._store_results(everything=will_sweep or rng.chance(0.3))
        if will_sweep:
            self._attempt("sweep", partial(self._write_and_run, sweeps.sweep))
        while self._open and rng.chance(0.5):
            self._close_innermost()
        if self._functions and rng.chance(0.12):
            self._store_results(everything=True)
            self._attempt("call", rng.pick(self._functions).call_again, tries=1)
        self._traps_due += options.traps * takes_traps
        if not self._open:
            self._add_due_traps()
        if check and not self._open:
            self._add_check(check)

    def _add_test(self, subject: Subject) -> bool:
        draft = self.draft
        draft.misfits = unmodelled = 0
        chains = self._rng.chance(self._options.chains)
        for tried in range(_PROPOSALS):
            misfits, fragment = draft.misfits, Fragment(self.context, subject.name)
            fragment.chains = chains and tried < _CHAINED_PROPOSALS
            try:
                results = self._write_and_run(partial(subjects.write_test, subject=subject), fragment)
            except Rejected as reason:
                draft.undo()
                if draft.misfits > misfits or not misfits:  # Lack of room tells the user more than an unlucky type.
                    self._last_rejection = f"a try at {subject.name} failed: {reason}"
                unmodelled += isinstance(reason.__cause__, NotModelledError) and isinstance(subject, Selection)
                if draft.is_full or unmodelled == _UNMODELLED_PROPOSALS:
                    break
            else:
                draft.keep()
                self.context.unstored += results
                self.context.computed += results * (subject.name != "TLOAD")
                self.context.note_tested(fragment, subject.name)
                return True
        return False

    def _write_and_run(self, write: Callable[[Fragment], _T], fragment: Fragment) -> _T:
        written = write(fragment)
        fragment.run()
        self.context.unstored += fragment.results
        return written

    def _attempt(self, title: str, add: Callable[[Fragment], _T], tries: int = _TRIES) -> _T | None:
        """Adds code that the program can do without. Lack of room for it does not count towards a full draft."""
        misfits = self.draft.misfits
        for _ in range(tries):
            try:
                added = add(Fragment(self.context, title))
            except Rejected:
                self.draft.undo()
                self.draft.misfits = misfits
            else:
                self.draft.keep()
                return added
        return None

    def _close_innermost(self) -> None:
        self._store_results(everything=True)
        opened = self._open.pop()

        def close(fragment: Fragment) -> bool:
            opened.close(fragment)
            return True

        is_closed = self._attempt("end of loop" if isinstance(opened, Loop) else "return", close)
        if is_closed and isinstance(opened, Function):
            self._functions.append(opened)
        opened.leave(self.context)

    def _store_results(self, everything: bool) -> None:
        """Young local tiles may wait, so that the next test can read one straight after it is written."""
        written, waiting = self.draft.written, self.context.unstored
        due = [t for t in waiting if everything or t.hand is None or written[t.hand] - t.number > AGES // 4]
        self.context.unstored = [tile for tile in waiting if tile not in due]
        if due:
            self._attempt("results", partial(self._write_and_run, lambda each: BlockWriter(each).store_results(due)))

    def _add_check(self, check: boot.SelfCheck) -> None:
        self._store_results(everything=True)
        self._attempt("check", lambda fragment: check.add(fragment, Fragment(self.context)))

    def _add_due_traps(self) -> None:
        """Traps wait until no loop or function is open."""
        while self._traps_due > 0:
            if self._rng.chance(self._traps_due):
                self._add_trap()
            self._traps_due = max(self._traps_due - 1, 0)

    def _add_trap(self) -> None:
        self._store_results(everything=True)
        self.has_trapped |= self._attempt("trap", faults.add_trap, 3 * _TRIES) is not None


def _holes(options: Options) -> set[str]:
    isa = load(options.isa, options.extensions)
    if options.aim and options.aim.isa not in (None, isa.target.name):
        raise InputError(f"the coverage to aim with is of {options.aim.isa}, but the programs are for {options.isa}")
    return unreached_names(options.aim, isa) if options.aim else set()
