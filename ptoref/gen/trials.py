"""A machine for many short runs, each of which may be undone.

A short run takes less time than copying the ASL's globals between Python and compiled code. So on a compiled
machine the globals stay in the frame: a checkpoint is a copy of the frame, and the generator reads the little
that it needs straight from there.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, cast

from ptoref.asl import AslException
from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.errors import NotModelledError
from ptoref.machine.descriptors import TileDescriptor
from ptoref.machine.faults import Faults
from ptoref.machine.machine import Machine
from ptoref.machine.records import Fault
from ptoref.machine.state import Core, Pe

if TYPE_CHECKING:
    from ptoref.machine.compiled.driver import CompiledMachine

_WRITTEN, _SLOTS, _SHARED_TILES = vars(Pe)["written"].name, vars(Pe)["slots"].name, vars(Core)["shared_tiles"].name

Checkpoint = bytes | dict[str, Any]


class Rejected(Exception):
    """Proposed code cannot be used."""


class Faulted(Rejected):
    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.message)
        self.fault = fault


class TrialMachine:
    def __init__(self, machine: Machine) -> None:
        self._machine, self._state, self.memory = machine, machine.state, machine.memory
        compiled = machine.compiled(0)
        self._compiled = compiled if compiled and compiled.state.enter() else None
        self._slot_of = self._state.function("SlotOf")

    @property
    def pc(self) -> int:
        return self._compiled.driver.pc if self._compiled else self._state.pe.pc

    @property
    def steps(self) -> int:
        return self._compiled.driver.cycle if self._compiled else self._state.pe.cycle

    @property
    def written(self) -> Sequence[int]:
        """How many tiles each hand has been given."""
        holder = self._holder_of(_WRITTEN)
        return holder.driver.written.tolist() if holder else list(self._state.pe.written)

    def local_tile(self, hand: int, number: int) -> TileDescriptor:
        """The tile that a hand was given after `number` others."""
        return self._descriptor(_SLOTS, self._slot_of(hand, number + 1))

    def shared_tile(self, number: int) -> TileDescriptor:
        return self._descriptor(_SHARED_TILES, number)

    def _holder_of(self, name: str) -> "CompiledMachine | None":
        """The compiled machine, if its frame has this global. Python keeps those that no instruction uses."""
        return self._compiled if self._compiled and name in self._compiled.state.plan.variables else None

    def _descriptor(self, array: str, index: int) -> TileDescriptor:
        if not (holder := self._holder_of(array)):
            return cast(TileDescriptor, self._state[array][index])
        words, columns = holder.state.words, holder.state.plan.variables[array].leaves
        fields = {name.removeprefix("_"): words[first + index] for name, first in columns.items()}
        return cast(TileDescriptor, SimpleNamespace(**fields))

    @contextmanager
    def whole_machine(self) -> Iterator[Machine]:
        """The machine, with all its state up to date. This is slow."""
        if self._compiled:
            self._compiled.state.exit()
        try:
            yield self._machine
        finally:
            if self._compiled and not self._compiled.state.enter():
                raise NotModelledError("an unconstrained integer has outgrown 64 bits; give its type a range")

    @contextmanager
    def taking_traps(self) -> Iterator[Faults]:
        """Within this block, a run goes through handlers. The result has the latest fault."""
        machine = self._machine
        machine.take_traps, machine.faults.latest = True, None
        try:
            yield machine.faults
        finally:
            machine.take_traps = False

    def checkpoint(self) -> Checkpoint:
        """Holds neither memory nor the ASL's buffers, such as the cells of tiles."""
        if self._compiled:
            return self._compiled.state.bytes.tobytes()
        state = self._state
        return {name: state.snapshot(name) for name in state.variables if not isinstance(state[name], memoryview)}

    def restore(self, checkpoint: Checkpoint) -> None:
        if isinstance(checkpoint, dict):
            for name, value in checkpoint.items():
                self._state[name] = value
        elif self._compiled:
            self._compiled.state.bytes[:] = checkpoint

    def run_to(self, end: int, most_steps: int) -> None:
        """Raises Rejected unless the pc gets there."""
        self._machine.stop_pc, last_step = end, self.steps + most_steps
        try:
            if self._compiled:
                self._run_compiled(self._compiled, last_step)
                if self.pc == end:
                    return
            self._run_whole_machine(last_step - self.steps)
        except NotModelledError as error:
            raise Rejected(str(error)) from error

    @default_float_mode()
    def _run_compiled(self, compiled: "CompiledMachine", last_step: int) -> None:
        """Stops at the end, or where only Python can go on."""
        while True:
            compiled.driver.interrupted = compiled.driver.declined = False
            try:
                compiled.run_until(last_step)
                return
            except AslException as thrown:
                with self.whole_machine() as machine:
                    fault = machine.take_fault(thrown, compiled.driver.instruction_address)
                    if not machine.is_handled(fault):
                        raise Faulted(fault) from None

    def _run_whole_machine(self, most_steps: int) -> None:
        with self.whole_machine() as machine:
            result = machine.run(most_steps)
        if result.fault:
            raise Faulted(result.fault)
        if result.reason != "end":
            raise Rejected("it does not end")
