"""The steps by which a program is cut down. Each keeps only changes after which the difference still shows."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple, TypeVar

from ptoref.gen.code import Instruction, Label, relative_fields
from ptoref.gen.linker import JUMP_BYTES, jump
from ptoref.gen.trials import Rejected
from ptoref.isa import Decoded, Form
from ptoref.isa.assembler import assemble
from ptoref.machine.machine import Machine
from ptoref.shrink.case import Case
from ptoref.shrink.footprint import Footprint

_MOST_STARTS = 12
_LONGEST_LINE = 2000  # instructions
_DATA_RUN = 4  # Data is dropped in runs of so many bytes.
_MOST_DATA_RUNS = 64  # With more runs than this, a trial of each would take too long on a simulator.

_T = TypeVar("_T")


class _Placed(NamedTuple):
    """An instruction, or a whole header, and where it was."""

    pc: int
    bytes: bytes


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
        """`prepare` loads a case into a new machine. `shows` gives the steps that show the difference, or else None.

        A case that must boot keeps its entry, and runs to its end.
        """
        self.best, self._prepare, self._shows, self._must_boot = case, prepare, shows, must_boot
        self._isa = prepare(case).isa
        self._jump_start = self._known_jump()

    def _known_jump(self) -> Form:
        """A form of jump that the program already uses, if it uses any, since a core need not have them all."""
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

    def _moved(self, instructions: list[_Placed], start: int) -> bytes:
        """Lays the instructions in a row from `start`. An access relative to the pc keeps its address if it can."""
        code = b""
        for pc, content in instructions:
            decoded = self._isa.decode(content)
            if isinstance(decoded, Decoded) and "[" in decoded.form.syntax[0] and relative_fields(decoded.form):
                ((name, (alignment, scale, offset)),) = relative_fields(decoded.form).items()
                address = Label((pc & -alignment) + offset + decoded.operands[name] * scale)
                with suppress(Rejected):
                    content = Instruction(decoded.form, {**decoded.operands, name: address}).encode(start + len(code))
            code += content
        return code

    def skip_blocks(self) -> None:
        """Puts a jump over the start of each block that can go. The others stay in place, as a branch may need."""
        case = self.best
        sizes = {start: _length(block) for start, block in self._blocks().items()}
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
        """Moves the instructions that each block needs to its front, and jumps over the rest of the block."""
        for start, block in self._blocks().items():
            case, end = self.best, start + _length(block)

            def suffices(kept: list[_Placed], case: Case = case, start: int = start, end: int = end) -> bool:
                code = self._moved(kept, start)
                rest = self._jump(start + len(code), end)
                return start + len(code + rest) <= end and self.accepts(case.patched(start, code + rest))

            fewest(self._whole_header(block), suffices)

    def _blocks(self) -> dict[int, list[_Placed]]:
        """The instructions of each block that runs, by its address, in the order in which they first do."""
        case, blocks, block, end = self.best, dict[int, list[_Placed]](), list[_Placed](), None
        machine = self._prepare(case)
        while machine.steps < case.steps and (step := machine.step()):
            now = machine.state.pe.block
            if now.open and now.start == step.pc and step.pc not in blocks and case.base <= step.pc < case.end:
                block, end = blocks.setdefault(step.pc, []), step.pc
            if step.pc == end and (not block or "BSTART" not in step.text):
                block.append(_Placed(step.pc, step.bytes))
                end = step.pc + len(step.bytes) if now.open else None
        return blocks

    def start_later(self) -> None:
        """Tries the registers and the memory of a later step, going back from the last by longer and longer strides."""
        case = self.best
        machine, starts = self._prepare(case), []
        while machine.steps < case.steps:
            was_open, pc = machine.state.pe.block.open, machine.pc
            machine.run(1)
            if not was_open or machine.state.pe.block.start == pc:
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

            def suffices(instructions: list[_Placed], start: int = start) -> bool:
                return (
                    laid := self._with_code(case, start, self._moved(instructions, start))
                ) is not None and self.accepts(laid)

            if suffices(_flat(blocks)):
                fewest(_flat(fewest(blocks, lambda rest: suffices(_flat(rest)))), suffices)
                return True
        return False

    def _with_code(self, case: Case, start: int, code: bytes) -> Case | None:
        end = start + len(code)
        if not self._must_boot:
            return replace(case.patched(start, code), entry=start, stop_pc=end) if end <= case.end else None
        case = replace(case, image=case.image.ljust(end + JUMP_BYTES - case.base, b"\0"))
        return case.patched(case.entry, self._jump(case.entry, start)).patched(start, code + self._jump(end, case.end))

    def _straightened(self) -> list[list[_Placed]]:
        """The executed instructions, block by block. One that branched away before the last step now falls through."""
        case = self.best
        machine = self._prepare(case)
        blocks: list[list[_Placed]] = [[]]
        steering: list[_Placed] = []
        while machine.steps < case.steps:
            before = machine.state.pe.copy_of_block
            step, after = machine.step(), machine.state.pe.block
            assert step
            if step.next_pc != step.pc + len(step.bytes) and (self._must_boot or machine.steps < case.steps):
                if before.open and not after.open:
                    body = [each for each in blocks.pop()[1:] if each not in steering]
                    blocks += [[_Placed(0, assemble("C.BSTART.STD")), *body, _Placed(0, assemble("C.BSTOP"))], []]
                continue
            if after.open and after.start == step.pc:
                blocks.append([])
            elif after.open and (after.condition_set, after.target) != (before.condition_set, before.target):
                steering.append(_Placed(step.pc, step.bytes))
            blocks[-1].append(_Placed(step.pc, step.bytes))
            if before.open and not after.open:
                blocks.append([])
        return [self._whole_header(block) if self._must_boot else block for block in blocks if block]

    def _whole_header(self, block: list[_Placed]) -> list[_Placed]:
        """Joins the commands of a tile block. Without one of them it may be legal, but fail a core in another way."""
        form = self._isa.decode(block[0].bytes).form
        if not form or not (form.starts or form.selector):
            return block
        runs = groupby(block, lambda each: bool((form := self._isa.decode(each.bytes).form) and form.is_command))
        return [
            each
            for is_command, run in runs
            for each in ([_Placed(0, b"".join(part.bytes for part in run))] if is_command else run)
        ]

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
                image[offset : offset + _DATA_RUN] = case.image[offset : offset + _DATA_RUN]
            return self.accepts(replace(case, image=bytes(image)))

        touched = {address - case.base & -_DATA_RUN for run in used.data for address in run}
        runs = [
            at for at in sorted(touched) if at >= 0 and case.image[at : at + _DATA_RUN] != code[at : at + _DATA_RUN]
        ]
        if suffices(runs) and (len(runs) <= _MOST_DATA_RUNS or not self._must_boot):
            fewest(runs, suffices)


def _length(block: list[_Placed]) -> int:
    return sum(len(each.bytes) for each in block)


def _flat(blocks: list[list[_Placed]]) -> list[_Placed]:
    return [instruction for block in blocks for instruction in block]
