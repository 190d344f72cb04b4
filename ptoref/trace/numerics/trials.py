"""Runs the block that a machine has just committed again, under other numerics."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ptoref.asl import AslException
from ptoref.errors import PtorefError
from ptoref.extension import Extension
from ptoref.isa import Decoded
from ptoref.machine import snapshots
from ptoref.machine.machine import Machine
from ptoref.machine.records import Step
from ptoref.machine.tiles import Tile, copy_tile
from ptoref.numeric.choices import CONFIGS, Value, asl_value
from ptoref.numeric.numerics import Numerics

# With variables in the place of the configs, one translation serves every choice.
_OPEN_CHOICES = Extension(
    "<numerics>/trials",
    asl=(("<numerics on trial>", "".join(f"var {name}: ChoiceByType;\n" for name in CONFIGS.values())),),
    replaces=tuple(CONFIGS.values()),
)
_LONGEST_BLOCK = 1024  # bytes


class Trials:
    """The trials run on a copy, so the machine of the check does not change."""

    def __init__(self, machine: Machine, step: Step, index: int) -> None:
        self._original, self._step, self._index = machine, step, index
        extensions = (*machine.isa.extensions, _OPEN_CHOICES)
        self._machine = Machine(isa=machine.isa.target.name, extensions=extensions, pes=machine.pes)

    def prepare(self) -> bool:
        """Opens the block again on the copy. Says whether it gives the same tile, as it must for a trial to count."""
        snapshot, machine, step = snapshots.take(self._original), self._machine, self._step
        snapshot = replace(
            snapshot, block_type=type(machine.state.pe.block)
        )  # The two ASL programs differ only in the choices.
        for start in self._starts():
            machine.memory.write(start, self._original.memory.peek(start, step.pc - start))
            snapshots.restore(machine, snapshot)
            machine.focus, machine.exit_status = step.pe, None
            machine.streams.restart()  # The PE may have ended with this block.
            machine.state.call.abandon_block()
            with suppress(PtorefError):  # Bytes that only look like the start of a block may do anything.
                if self._run_header(start) and machine.pending_operation == step.operation:
                    return self.result(self._original.numerics) == step.tiles[self._index]
        return False

    def _run_header(self, start: int) -> bool:
        """Says whether the block's PE gets from there to the instruction that committed the block."""
        machine, step = self._machine, self._step
        machine.state.pe.pc = start
        for _ in range(_LONGEST_BLOCK):
            if machine.pc == step.pc:
                return True
            if not (taken := machine.step(step.pe)) or taken.fault:
                break
        return False

    def result(self, numerics: Numerics) -> Tile | None:
        """The tile under these numerics. None after a fault, which leaves the block unfit for more trials."""
        state = self._machine.state
        for_all, for_one = state.call.choice_for_all, state.call.choice_for_one

        def number(value: Value) -> int:
            return value if type(value) is int else state[asl_value(value)]

        for key, name in CONFIGS.items():
            state[name] = for_all(number(numerics.value(key)))
        for key, dtype, value in numerics.settings:
            if dtype and key in CONFIGS:
                state[CONFIGS[key]] = for_one(state[CONFIGS[key]], dtype.code, number(value))
        try:
            return copy_tile(self._machine.isa, state, state.call.repeat_tile_operation(self._index))
        except AslException:
            return None

    def _starts(self) -> Iterator[int]:
        """The places before the committing instruction that read as the start of a block, nearest first."""
        pc, original = self._step.pc, self._original
        for start in range(pc - 2, max(pc - _LONGEST_BLOCK, -1), -2):
            decoded = original.isa.decode(original.memory.peek(start, min(8, pc - start)))
            if isinstance(decoded, Decoded) and decoded.form.mnemonic.startswith("BSTART"):
                yield start
