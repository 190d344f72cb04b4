"""Cuts a program down to little more than what shows one kind of difference."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, TypeVar

from ptoref.errors import PtorefError
from ptoref.isa.assembler import assemble
from ptoref.machine.machine import Machine
from ptoref.official.case import Case
from ptoref.official.lockstep import Verdict, lockstep

MOST_TRIALS = 600
_MOST_STARTS = 12
_LONGEST_LINE = 2000  # instructions
_GRAIN = 4  # bytes of data

_T = TypeVar("_T")
NewMachine = Callable[[], Machine]


class Shrunk(NamedTuple):
    case: Case
    verdict: Verdict


def shrink(case: Case, kind: str, new_ours: NewMachine, new_theirs: NewMachine) -> Shrunk | None:
    """None if the case does not show such a difference."""
    shrinker = _Shrinker(kind, new_ours, new_theirs)
    if not shrinker.accepts(case):
        return None
    shrinker.start_later()
    shrinker.drop_instructions()
    shrinker.drop_registers()
    shrinker.drop_data()
    return shrinker.best


def fewest(items: Sequence[_T], suffices: Callable[[list[_T]], bool]) -> list[_T]:
    """Takes out runs of items, first long ones and then single ones, while the rest suffice."""
    kept, run = list(items), len(items)
    while run:
        before = len(kept)
        for end in range(before, 0, -run):
            if suffices(rest := kept[: max(end - run, 0)] + kept[end:]):
                kept = rest
        run = min(run // 2 or int(len(kept) < before), len(kept))
    return kept


class _Shrinker:
    best: Shrunk

    def __init__(self, kind: str, new_ours: NewMachine, new_theirs: NewMachine) -> None:
        self._kind, self._new_ours, self._new_theirs = kind, new_ours, new_theirs
        self._trials = 0

    def accepts(self, case: Case) -> bool:
        self._trials += 1
        if self._trials > MOST_TRIALS:
            return False
        with suppress(PtorefError):
            verdict = lockstep(case.prepare(self._new_ours()), case.prepare(self._new_theirs()), case.steps)
            if verdict.ending == "difference" and verdict.difference and verdict.difference.kind == self._kind:
                self.best = Shrunk(replace(case, steps=verdict.difference.step), verdict)
                return True
        return False

    def start_later(self) -> None:
        """Tries the registers and the memory of a later step, going back from the last by longer and longer strides."""
        case = self.best.case
        machine, starts = case.prepare(self._new_ours()), []
        while machine.steps < case.steps:
            was_open, pc = machine.state["Block"].open, machine.pc
            machine.run(1)
            if not was_open or machine.state["Block"].start == pc:
                starts.append(machine.steps - 1)
        for back in (1 << n for n in range(_MOST_STARTS) if 1 << n < len(starts)):
            machine = case.prepare(self._new_ours())
            machine.run(starts[-back])
            if self.accepts(Case.of(machine, case.steps - machine.steps)):
                return

    def drop_instructions(self) -> None:
        """Lays what was executed in a straight line, in free memory or else where it began."""
        case = self.best.case
        if case.steps > _LONGEST_LINE:
            return
        blocks = self._straightened()
        for base in (len(case.image.rstrip(b"\0")) + 15 & -16, case.entry):

            def suffices(instructions: list[bytes], base: int = base) -> bool:
                code = b"".join(instructions)
                image = case.image[:base] + code + case.image[base + len(code) :]
                return self.accepts(replace(case, image=image, entry=base, stop_pc=base + len(code)))

            if suffices(_flat(blocks)):
                fewest(_flat(fewest(blocks, lambda rest: suffices(_flat(rest)))), suffices)
                return

    def _straightened(self) -> list[list[bytes]]:
        """The executed instructions, block by block. One that branched away before the last step now falls through."""
        case = self.best.case
        machine = case.prepare(self._new_ours())
        blocks: list[list[bytes]] = [[]]
        steering: list[bytes] = []
        while machine.steps < case.steps:
            before = machine.state.snapshot("Block")
            step, after = machine.step(), machine.state["Block"]
            assert step
            if step.next_pc != step.pc + len(step.bytes) and machine.steps < case.steps:
                if before.open and not after.open:
                    body = [each for each in blocks.pop()[1:] if each not in steering]
                    blocks += [[assemble("C.BSTART.STD"), *body, assemble("C.BSTOP")], []]
                continue
            if after.open and after.start == step.pc:
                blocks.append([])
            elif after.open and (after.condition_set, after.target) != (before.condition_set, before.target):
                steering.append(step.bytes)
            blocks[-1].append(step.bytes)
            if before.open and not after.open:
                blocks.append([])
        return [block for block in blocks if block]

    def drop_registers(self) -> None:
        case = self.best.case

        def suffices(numbers: list[int]) -> bool:
            return self.accepts(
                replace(case, registers=tuple(v * (n in numbers) for n, v in enumerate(case.registers)))
            )

        fewest([number for number, value in enumerate(case.registers) if value], suffices)

    def drop_data(self) -> None:
        case = self.best.case
        code, machine = bytearray(len(case.image)), case.prepare(self._new_ours())
        while machine.steps < case.steps and (step := machine.step()):
            code[step.pc : step.pc + len(step.bytes)] = case.image[step.pc : step.pc + len(step.bytes)]

        def suffices(addresses: list[int]) -> bool:
            image = code.copy()
            for address in addresses:
                image[address : address + _GRAIN] = case.image[address : address + _GRAIN]
            return self.accepts(replace(case, image=bytes(image)))

        grains = range(0, len(code), _GRAIN)
        fewest([at for at in grains if case.image[at : at + _GRAIN] != code[at : at + _GRAIN]], suffices)


def _flat(blocks: list[list[bytes]]) -> list[bytes]:
    return [instruction for block in blocks for instruction in block]
