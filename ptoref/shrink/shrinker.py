"""The steps by which a program is cut down. Each keeps only changes after which the difference still shows."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TypeVar

from ptoref.gen.code import Label
from ptoref.gen.linker import JUMP_BYTES, jump
from ptoref.isa import Form
from ptoref.isa.assembler import assemble
from ptoref.machine.machine import Machine
from ptoref.shrink.case import Case
from ptoref.shrink.footprint import Footprint

_MOST_STARTS = 12
_LONGEST_LINE = 2000  # instructions
_GRAIN = 4  # bytes of data
_MOST_GRAINS = 64  # More would each cost a trial, for little gain.

_T = TypeVar("_T")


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


class Shrinker:
    def __init__(
        self,
        case: Case,
        prepare: Callable[[Case], Machine],
        shows: Callable[[Case], int | None],
        must_boot: bool = False,
    ) -> None:
        """`prepare` gives a new reference with a case in it. `shows` gives the steps that matter, if a case will do.

        A case that must boot keeps its entry, and runs to its end.
        """
        self.best, self._prepare, self._shows, self._must_boot = case, prepare, shows, must_boot
        self._isa = prepare(case).isa
        self._jump_start = self._known_jump()

    def _known_jump(self) -> Form:
        """One that the program has, if there is any, since a core need not have them all."""
        starts = [self._isa.forms[name] for name in ("BSTART.DIRECT", "BSTART.STD.DIRECT")]
        case, code = self.best, Footprint(self._prepare(self.best), self.best.steps).code if self._must_boot else ()
        run = {self._isa.decode(case.image[each.start - case.base : each.stop - case.base]).form for each in code}
        return next((form for form in starts if form in run), starts[0])

    def accepts(self, case: Case) -> bool:
        if steps := self._shows(case):
            self.best = replace(case, steps=steps)
        return bool(steps)

    def _jump(self, origin: int, target: int) -> bytes:
        return b"".join(each.encode(origin) for each in jump(self._isa, self._jump_start, Label(target)))

    def skip_blocks(self) -> None:
        """Puts a jump over the start of each block that can go. The others stay in place, as a branch may need."""
        case = self.best
        sizes = {start: len(b"".join(block)) for start, block in self._blocks().items()}
        starts = list(sizes)

        def suffices(kept: list[int]) -> bool:
            image, following, staying = bytearray(case.image), case.end, set(kept)
            for start in reversed(starts):
                if start in staying:
                    following = start
                elif sizes[start] >= JUMP_BYTES:
                    image[start - case.base : start - case.base + JUMP_BYTES] = self._jump(start, following)
            return image == self.best.image or self.accepts(replace(case, image=bytes(image)))

        fewest(starts, suffices)

    def trim_blocks(self) -> None:
        """Closes up what each block needs, and jumps over the rest of its room."""
        for start, block in self._blocks().items():
            case, end = self.best, start + len(b"".join(block))

            def suffices(kept: list[bytes], case: Case = case, start: int = start, end: int = end) -> bool:
                code = b"".join(kept)
                rest = self._jump(start + len(code), end)
                return start + len(code + rest) <= end and self.accepts(case.patched(start, code + rest))

            fewest(self._whole_header(block), suffices)

    def _blocks(self) -> dict[int, list[bytes]]:
        """The instructions of each block that runs, by its address, in the order in which they first do."""
        case, blocks, block, end = self.best, dict[int, list[bytes]](), list[bytes](), None
        machine = self._prepare(case)
        while machine.steps < case.steps and (step := machine.step()):
            now = machine.state.pe.block
            if now.open and now.start == step.pc and step.pc not in blocks and case.base <= step.pc < case.end:
                block, end = blocks.setdefault(step.pc, []), step.pc
            if step.pc == end and (not block or "BSTART" not in step.text):
                block.append(step.bytes)
                end = step.pc + len(step.bytes) if now.open else None
        return blocks

    def start_later(self) -> None:
        """Tries the registers and the memory of a later step, going back from the last by longer and longer strides."""
        case = self.best
        machine, starts = self._prepare(case), []
        while machine.steps < case.steps:
            was_open, pc = machine.state["Block"].open, machine.pc
            machine.run(1)
            if not was_open or machine.state["Block"].start == pc:
                starts.append(machine.steps - 1)
        for back in (1 << n for n in range(_MOST_STARTS) if 1 << n < len(starts)):
            machine = self._prepare(case)
            machine.run(starts[-back])
            if self.accepts(Case.of(machine, case.steps - machine.steps)):
                return

    def drop_instructions(self) -> bool:
        """Lays what was executed in a straight line, where it began or in free memory. Says whether that worked."""
        case = self.best
        if case.steps > _LONGEST_LINE:
            return False
        blocks = self._straightened()
        unused = max(re.finditer(rb"(.)\1*", case.image, re.DOTALL), key=lambda run: len(run[0]))
        for start in (case.base + unused.start() + 31 & -16, case.entry)[:: -1 if self._must_boot else 1]:

            def suffices(instructions: list[bytes], start: int = start) -> bool:
                return (laid := self._with_code(case, start, b"".join(instructions))) is not None and self.accepts(laid)

            if suffices(_flat(blocks)):
                fewest(_flat(fewest(blocks, lambda rest: suffices(_flat(rest)))), suffices)
                return True
        return False

    def _with_code(self, case: Case, start: int, code: bytes) -> Case | None:
        end = start + len(code)
        if end + JUMP_BYTES > case.end:
            return None
        if not self._must_boot:
            return replace(case.patched(start, code), entry=start, stop_pc=end)
        return case.patched(case.entry, self._jump(case.entry, start)).patched(start, code + self._jump(end, case.end))

    def _straightened(self) -> list[list[bytes]]:
        """The executed instructions, block by block. One that branched away before the last step now falls through."""
        case = self.best
        machine = self._prepare(case)
        blocks: list[list[bytes]] = [[]]
        steering: list[bytes] = []
        while machine.steps < case.steps:
            before = machine.state.snapshot("Block")
            step, after = machine.step(), machine.state["Block"]
            assert step
            if step.next_pc != step.pc + len(step.bytes) and (self._must_boot or machine.steps < case.steps):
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
        return [self._whole_header(block) if self._must_boot else block for block in blocks if block]

    def _whole_header(self, block: list[bytes]) -> list[bytes]:
        """A tile block that lacks a command may be legal, and yet beyond a core that would then fail anew."""
        form = self._isa.decode(block[0]).form
        if not form or not (form.starts or form.selector):
            return block
        runs = groupby(block, lambda each: bool((form := self._isa.decode(each).form) and form.is_command))
        return [each for is_command, run in runs for each in ([b"".join(run)] if is_command else run)]

    def drop_registers(self) -> None:
        case = self.best

        def suffices(numbers: list[int]) -> bool:
            return self.accepts(
                replace(case, registers=tuple(v * (n in numbers) for n, v in enumerate(case.registers)))
            )

        fewest([number for number, value in enumerate(case.registers) if value], suffices)

    def drop_data(self) -> None:
        case = self.best
        used, code = Footprint(self._prepare(case), case.steps), bytearray(len(case.image))
        for run in used.code:
            place = slice(run.start - case.base, run.stop - case.base)
            code[place] = case.image[place]

        def suffices(offsets: list[int]) -> bool:
            image = code.copy()
            for offset in offsets:
                image[offset : offset + _GRAIN] = case.image[offset : offset + _GRAIN]
            return self.accepts(replace(case, image=bytes(image)))

        touched = {address - case.base & -_GRAIN for run in used.data for address in run}
        grains = [at for at in sorted(touched) if at >= 0 and case.image[at : at + _GRAIN] != code[at : at + _GRAIN]]
        if suffices(grains) and (len(grains) <= _MOST_GRAINS or not self._must_boot):
            fewest(grains, suffices)


def _flat(blocks: list[list[bytes]]) -> list[bytes]:
    return [instruction for block in blocks for instruction in block]
