"""Grows a program one test at a time, and keeps each only if the reference accepts it."""

from contextlib import nullcontext

from ptoref.errors import InputError, NotModelledError
from ptoref.gen import control, hints
from ptoref.gen.bench import Bench, Faulted, Unfit
from ptoref.gen.blocks import Writer
from ptoref.gen.dice import Dice
from ptoref.gen.menu import Menu, menu_for
from ptoref.gen.options import Options
from ptoref.gen.piece import Piece
from ptoref.gen.program import Program
from ptoref.gen.spoil import spoil
from ptoref.isa import Form
from ptoref.machine.bindings import Selection
from ptoref.machine.records import Fault

Subject = Form | Selection

_PROPOSALS = 400  # for one test. The choosiest operations accept about one in thirty.
_UNMODELLED = 40  # of those may need what is not modelled, before a tile operation is given up
_ATTEMPTS = 20  # at a whole program
_ROOM_FOR_A_FAULT = 4  # a program that is to fault keeps this fraction of its room for that
_PRONE = ("ASSERT", "B.CATR", "JR", "SETC.TGT")  # to the rarer faults
_PAGE_FAULTS = ("DataPage", "InstructionPage")


def generate(seed: int, options: Options | None = None, index: int = 0) -> Program:
    """Program number `index` of a seed. It depends on these arguments alone."""
    options = options or Options()
    for attempt in range(_ATTEMPTS):
        builder = _Builder(options, Dice(f"{seed}/{index}/{attempt}"))
        fault = builder.build()
        parts = tuple(builder.bench.parts)
        machine = options.machine(options.ram)
        machine.load(code := b"".join(part.bytes for part in parts))
        try:
            result = machine.run(8 * len(code))
        except NotModelledError:
            continue
        if result.fault == fault and (fault or machine.pc == len(code)):
            return Program(f"seed{seed}-{index:04}", options, parts, result)
    raise InputError(f"no program of seed {seed} ran twice to the same end in {_ATTEMPTS} attempts")


def always_faults(subject: Subject, menu: Menu) -> bool:
    if isinstance(subject, Form):
        return subject.refused or subject.name in control.FAULTING or menu.is_refused(subject.name)
    return hints.needs_descriptor(subject) or menu.is_refused(subject.name)


class _Builder:
    def __init__(self, options: Options, dice: Dice) -> None:
        self.options, self.dice = options, dice
        self.bench = Bench(options)
        self.menu = menu_for(self.bench.machine.isa, options)
        forms = [form for form in self.menu.forms if control.can_stand_alone(form)]
        commands, scalars = ([form for form in forms if form.is_command == kind] for kind in (True, False))
        operations: list[Subject] = list(self.menu.operations)
        self._subjects: list[Subject] = [*operations, *forms]
        # Tile operations get half of the tests, however few of them there are.
        self._pools: list[list[Subject]] = [operations, operations, operations, [*commands], [*scalars], [*scalars]]
        self._refusal = "what was chosen can only fault, or is a command that needs a tile operation"

    def build(self) -> Fault | None:
        will_fault = self.dice.chance(self.options.faults)
        if will_fault:
            self.bench.room -= self.bench.room // _ROOM_FOR_A_FAULT
        pools = [[each for each in pool if not always_faults(each, self.menu)] for pool in self._pools]
        wanted = self.dice.below(self.options.length) if will_fault else self.options.length
        while wanted and not self.bench.is_full and any(pools):
            subject = self._pick(pools)
            if self._add(subject):
                wanted -= 1
            else:
                pools = [[each for each in pool if each is not subject] for pool in pools]
        if will_fault:
            self.bench.room = self.options.room
            return self._add_fault()
        if not self.bench.parts:
            raise InputError(f"no legal program has only what was chosen: {self._refusal}")
        return None

    def _pick(self, pools: list[list[Subject]]) -> Subject:
        return self.dice.pick(self.dice.pick([pool for pool in pools if pool]))

    def _add(self, subject: Subject) -> bool:
        self.bench.misfits = unmodelled = 0
        for _ in range(_PROPOSALS):
            misfits = self.bench.misfits
            try:
                self._test(subject)
            except Unfit as reason:
                self.bench.undo()
                if self.bench.misfits > misfits or not misfits:  # Lack of room says more than an unlucky type.
                    self._refusal = f"a try at {subject.name} failed: {reason}"
                unmodelled += isinstance(reason.__cause__, NotModelledError) and isinstance(subject, Selection)
                if self.bench.is_full or unmodelled == _UNMODELLED:
                    break
            else:
                self.bench.keep()
                return True
        return False

    def _add_fault(self) -> Fault:
        prone = [each for each in self._subjects if always_faults(each, self.menu) or each.name in _PRONE]
        # Without a goal, nearly all would be the commonest kind.
        kinds = [label.removeprefix("Fault_") for label in self.bench.state.program.labels("FaultKind")]
        goals, start = self.dice.shuffled(kinds)[: len(kinds) // 4], self.bench.end
        for tried in range(_PROPOSALS if any(self._pools) else 0):
            subject = self.dice.pick(prone) if prone and self.dice.chance(0.2) else self._pick(self._pools)
            try:
                self._test(subject, spoilt=self.dice.chance(0.8) and not always_faults(subject, self.menu))
            except Faulted as faulted:
                fault = faulted.fault
                is_real = self.options.ram == self.options.room or fault.name not in _PAGE_FAULTS
                if is_real and start <= fault.pc < self.bench.end and (fault.name in goals or tried > _PROPOSALS // 10):
                    return fault
            except Unfit:
                pass
            self.bench.undo()
        raise InputError("nothing that was chosen could be made to fault")

    def _piece(self, title: str = "") -> Piece:
        return Piece(self.bench, self.menu, self.options, self.dice, title)

    def _test(self, subject: Subject, spoilt: bool = False) -> None:
        piece = self._piece(subject.name + ", spoilt" * spoilt)
        loops = self.dice.chance(self.options.loops)
        writer, results = None, []
        with control.loop(piece) if loops else nullcontext():
            if isinstance(subject, Form):
                control.exercise(piece, subject)
            else:
                writer = Writer(piece, hold=loops)
                results = writer.write(hints.propose(piece, subject))
        if spoilt:
            spoil(piece)
        self.bench.run(piece.parts())
        if writer and not spoilt:
            # Only the machine knows what shapes the results have.
            after = Writer(self._piece())
            after.store_results(writer.renamed(results))
            if after.piece.code:
                self.bench.run(after.piece.parts())
