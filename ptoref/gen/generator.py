"""Grows a program one test at a time, and keeps each only if the reference accepts it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from ptoref.coverage.bins import unreached_names
from ptoref.errors import InputError, NotModelledError
from ptoref.gen import boot, control, convolution, hazards, hints, traps
from ptoref.gen.bench import AGES, Bench, Faulted, Name, Unfit
from ptoref.gen.blocks import Writer
from ptoref.gen.control import Subject
from ptoref.gen.dice import Dice
from ptoref.gen.menu import menu_for
from ptoref.gen.options import Options
from ptoref.gen.piece import Context, Piece
from ptoref.gen.program import Program
from ptoref.gen.spoil import spoil
from ptoref.gen.structure import CALLS, Function, Loop
from ptoref.isa import Form, load
from ptoref.machine.bindings import Selection
from ptoref.machine.machine import Machine
from ptoref.machine.records import Fault, RunResult

_T = TypeVar("_T")

_PROPOSALS = 400  # for one test. The choosiest operations accept about one in thirty.
_CHAINED = 3  # of those read an earlier result
_UNMODELLED = 40  # of those may need what is not modelled, before a tile operation is given up
_TRIES = 4  # at what a program can do without
_ATTEMPTS = 20  # at a whole program
_ROOM_FOR_A_FAULT = 4  # a program that is to fault keeps this fraction of its room for that
_ROOM_TO_END = 24
_DEEPEST = 3
_BASE_REGISTERS = (*range(4, 9), *range(11, 21), 22, 23)  # The others have a part in calls, frames or the exit.
_PAGE_FAULTS = ("DataPage", "InstructionPage")


def generate(
    seed: int, options: Options | None = None, index: int = 0, run: Callable[[Machine, int], RunResult] = Machine.run
) -> Program:
    """Program number `index` of a seed. It depends on those three alone. `run` tries each finished draft."""
    options = options or Options()
    for attempt in range(_ATTEMPTS):
        builder = _Builder(options, Dice(f"{seed}/{index}/{attempt}"))
        with suppress(NotModelledError, Unfit):
            draft = builder.build(f"seed{seed}-{index:04}")
            machine = draft.machine()
            result = run(machine, 2 * draft.result.steps + 1000)
            has_ended = result.exit_status == 0 if options.end != "fall" else machine.pc == options.addresses.stop
            if result.fault == draft.result.fault and (result.fault or has_ended):
                return replace(draft, result=result)
    raise InputError(f"no program of seed {seed} ran twice to the same end in {_ATTEMPTS} attempts")


def _holes(options: Options) -> set[str]:
    isa = load(options.isa, options.extensions)
    if options.aim and options.aim.isa not in (None, isa.target.name):
        raise InputError(f"the coverage to aim with is of {options.aim.isa}, but the programs are for {options.isa}")
    return unreached_names(options.aim, isa) if options.aim else set()


class _Builder:
    def __init__(self, options: Options, dice: Dice) -> None:
        self.options, self.dice = options, dice
        self.menu = menu = menu_for(load(options.isa, options.extensions), options)
        if (options.traps or options.interrupts) and not menu.traits.runs_handlers:
            raise NotModelledError(f"{options.isa}: ptoref does not model its handlers, for traps or interrupts")
        self.bench = Bench(options, dice.pick(_BASE_REGISTERS))
        self._holes = _holes(options)
        self.context = Context(self.bench, menu, options, dice, self._holes)
        if options.feature_maps and any(map(hints.needs_descriptor, menu.operations)):
            self.context.feature_map = convolution.feature_map(dice)
            self.bench.machine.set_feature_map(None, self.context.feature_map)
        self._pools = control.subjects(menu, can_fault=False)
        self._unstored: list[Name] = []
        self._open: list[Loop | Function] = []
        self._functions: list[Function] = []
        self._has_trapped = False
        self._refusal = "what was chosen can only fault, or is a command that needs a tile operation"

    def build(self, name: str) -> Program:
        options, dice, bench = self.options, self.dice, self.bench
        will_fault, is_interrupted = dice.chance(options.faults), dice.chance(options.interrupts)
        # The handlers of one kind would catch the other, and any would catch a last fault.
        takes_traps = options.traps > 0 and not will_fault and not is_interrupted
        self.context.has_handlers = takes_traps or is_interrupted
        self._require("start", boot.start)
        exit_code = self._require("exit", boot.place_exit) if options.end != "fall" else None
        if is_interrupted:
            self._require("interrupt handler", traps.install_interrupt_handler)
        check = boot.SelfCheck(self._piece(), exit_code) if exit_code and options.self_check else None

        kept_back = options.room // _ROOM_FOR_A_FAULT if will_fault else _ROOM_TO_END
        place = bench.allocate(bench.space.anywhere(dice, kept_back), kept_back, 2)
        bench.keep()
        tests = self._add_tests(dice.below(options.length) if will_fault else options.length, takes_traps, check)
        bench.space.release(place, kept_back)
        bench.keep()

        if not tests and not will_fault and not self._has_trapped:
            raise InputError(f"no legal program has only what was chosen: {self._refusal}")
        fault = self._add_fault() if will_fault else None
        if not fault:
            boot.end(self._piece("end"), exit_code)
        steps = self.context.steps
        raised = {dice.below(steps): dice.between(4, 63) for _ in range(dice.size(8) * is_interrupted)}
        parts, result = tuple(sorted(bench.parts)), RunResult("fault" if fault else "end", steps, fault)
        interrupts = tuple(sorted(raised.items()))
        return Program(name, options, parts, result, self._has_trapped, interrupts, self.context.feature_map)

    def _add_tests(self, wanted: int, takes_traps: bool, check: boot.SelfCheck | None) -> int:
        options, dice, done = self.options, self.dice, 0
        while done < wanted and not self.bench.is_full and any(self._pools):
            self._open_some()
            if dice.chance(0.15) and "SSRSET" in self.menu.names and self.menu.traits.has_core_state:
                self._attempt("flags", self._running(traps.clear_flags))
            subject = self._pick(self._pools)
            if not self._add(subject):
                self._pools = [[each for each in pool if each is not subject] for pool in self._pools]
                continue
            done += 1
            if dice.chance(options.hazards) and (arena := self._attempt("hazards", self._running(hazards.burst))):
                self.context.arenas += [arena] * (arena not in self.context.arenas)
            self._store_results(everything=dice.chance(0.3))
            while self._open and dice.chance(0.5):
                self._close()
            if self._functions and dice.chance(0.25):
                self._store_results(everything=True)
                self._attempt("call", dice.pick(self._functions).call_again, tries=1)
            if takes_traps and not self._open and dice.chance(options.traps):
                self._add_trap()
            if check and not self._open:
                self._check(check)
        while self._open:
            self._close()
        if takes_traps and not self._has_trapped and not done:  # What was chosen may be able only to fault.
            self._add_trap()
        self._store_results(everything=True)
        if check:
            self._check(check)
        return done

    def _piece(self, title: str = "") -> Piece:
        return Piece(self.context, title)

    def _pick(self, pools: list[list[Subject]]) -> Subject:
        if self._holes and self.dice.chance(0.8):
            pools = aimed if any(aimed := [[e for e in pool if e.name in self._holes] for pool in pools]) else pools
        return self.dice.pick(self.dice.pick([pool for pool in pools if pool]))

    def _running(self, write: Callable[[Piece], _T]) -> Callable[[Piece], _T]:
        def write_and_run(piece: Piece) -> _T:
            written = write(piece)
            piece.run()
            self._unstored += piece.results
            return written

        return write_and_run

    def _require(self, title: str, write: Callable[[Piece], _T]) -> _T:
        written = self._running(write)(self._piece(title))
        self.bench.keep()
        return written

    def _attempt(self, title: str, add: Callable[[Piece], _T], tries: int = _TRIES) -> _T | None:
        """Lack of room for this does not end the program."""
        misfits = self.bench.misfits
        for _ in range(tries):
            try:
                added = add(self._piece(title))
            except Unfit:
                self.bench.undo()
                self.bench.misfits = misfits
            else:
                self.bench.keep()
                return added
        return None

    def _open_some(self) -> None:
        dice, options, share = self.dice, self.options, self.options.loops
        if len(self._open) < _DEEPEST and self.menu.like(*CALLS) and dice.chance(options.calls):
            self._store_results(everything=True)
            self._open += filter(None, [self._attempt("function", Function.open)])
        while len(self._open) < _DEEPEST and dice.chance(share):
            self._store_results(everything=True)
            if not (loop := self._attempt("loop", Loop.open)):
                return
            self._open.append(loop)
            share = 0.35

    def _close(self) -> None:
        self._store_results(everything=True)
        opened = self._open.pop()

        def close(piece: Piece) -> bool:
            opened.close(piece)
            return True

        is_loop = isinstance(opened, Loop)
        if self._attempt("end of loop" if is_loop else "return", close) and isinstance(opened, Function):
            self._functions.append(opened)
        opened.leave(self.context)

    def _store_results(self, everything: bool) -> None:
        """Until then a result may be read at once by the next test, and it grows older."""
        written = self.bench.state.pe.written
        due = [n for n in self._unstored if everything or n.hand is None or written[n.hand] - n.number > AGES // 4]
        self._unstored = [name for name in self._unstored if name not in due]
        if due:
            self._attempt("results", self._running(lambda piece: Writer(piece).store_results(due)))

    def _check(self, check: boot.SelfCheck) -> None:
        self._store_results(everything=True)
        self._attempt("check", lambda piece: check.add(piece, self._piece()))

    def _add(self, subject: Subject) -> bool:
        self.bench.misfits = unmodelled = 0
        chains = self.dice.chance(self.options.chains)
        for tried in range(_PROPOSALS):
            misfits, piece = self.bench.misfits, self._piece(subject.name)
            piece.chains = chains and tried < _CHAINED
            try:
                results = self._running(partial(self._write_test, subject=subject))(piece)
            except Unfit as reason:
                self.bench.undo()
                if self.bench.misfits > misfits or not misfits:  # Lack of room says more than an unlucky type.
                    self._refusal = f"a try at {subject.name} failed: {reason}"
                unmodelled += isinstance(reason.__cause__, NotModelledError) and isinstance(subject, Selection)
                if self.bench.is_full or unmodelled == _UNMODELLED:
                    break
            else:
                self.bench.keep()
                self._unstored += results
                self.context.computed += results * (subject.name != "TLOAD")
                return True
        return False

    def _write_test(self, piece: Piece, subject: Subject) -> list[Name]:
        if self.dice.chance(0.12):
            piece.move_away()
        if isinstance(subject, Form):
            control.exercise(piece, subject)
            return []
        piece.most_elements = hints.elements_for(piece)
        return Writer(piece).test(hints.propose(piece, subject))

    def _write_fault(self, piece: Piece) -> None:
        """It may yet fail to fault."""
        pools, first = control.subjects(self.menu, can_fault=True), len(piece.code)
        prone = control.prone_to_faults(self.menu)
        subject = self.dice.pick(prone) if prone and self.dice.chance(0.2) else self._pick(pools)
        spoilt = self.dice.chance(0.8) and not control.always_faults(subject, self.menu)
        piece.title = subject.name + ", spoilt" * spoilt
        self._write_test(piece, subject)
        if spoilt:
            spoil(piece, first)

    def _goals(self) -> list[str]:
        """Without a goal, nearly all faults would be of the commonest kind."""
        kinds = [label.removeprefix("Fault_") for label in self.bench.state.program.labels("FaultKind")]
        return sorted(self.dice.shuffled(kinds), key=lambda kind: kind not in self._holes)[: len(kinds) // 4]

    def _is_real(self, fault: Fault) -> bool:
        """The bench has less memory than the program may have."""
        return self.options.ram == self.options.addresses.stop or fault.name not in _PAGE_FAULTS

    def _add_fault(self) -> Fault:
        goals = self._goals()
        for tried in range(_PROPOSALS if any(control.subjects(self.menu, can_fault=True)) else 0):
            known = len(self.bench.parts)
            try:
                self._running(self._write_fault)(self._piece())
            except Faulted as faulted:
                fault, new = faulted.fault, self.bench.parts[known:]
                is_here = any(part.is_code and 0 <= fault.pc - part.address < len(part.bytes) for part in new)
                if self._is_real(fault) and is_here and (fault.name in goals or tried > _PROPOSALS // 10):
                    return fault
            except Unfit:
                pass
            self.bench.undo()
        raise InputError("nothing that was chosen could be made to fault")

    def _add_trap(self) -> None:
        machine = self.bench.machine

        def add(piece: Piece) -> None:
            machine.faults.latest = None
            traps.fault_and_return(piece, self._write_fault)
            piece.run()
            if not machine.faults.latest or not self._is_real(machine.faults.latest[0]):
                raise Unfit("it does not fault")
            self.bench.require_no_damage()
            self._has_trapped = True

        self._store_results(everything=True)
        machine.take_traps = True
        self._attempt("trap", add, 3 * _TRIES)
        machine.take_traps = False
