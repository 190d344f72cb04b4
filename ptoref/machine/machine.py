"""The machine as users see it: its options, loading and running a program, and reading and saving its state."""

import operator
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ptoref import paths
from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.asl.program import require_backend
from ptoref.errors import InputError, PtorefError
from ptoref.extension import Extensions
from ptoref.files import StrPath
from ptoref.image import Image
from ptoref.image.kernel_info import SourceLine
from ptoref.isa import DEFAULT_TARGET, load
from ptoref.machine import loading, pickling, snapshots, spec
from ptoref.machine.feature_map import FeatureMap, set_feature_map
from ptoref.machine.interrupts import Interrupts
from ptoref.machine.memory import Memory
from ptoref.machine.pe import Pe
from ptoref.machine.pe_numbers import PES, pe_number
from ptoref.machine.processor import Processor
from ptoref.machine.records import Fault, RunResult, Step
from ptoref.machine.runner import MODES
from ptoref.machine.tiles import Tile, copy_tile, find_tile
from ptoref.numeric.numerics import NumericsLike, load_numerics


class Machine(Processor):
    """One core of four PEs. They follow one stream or, with `pes=4`, one each; `schedule` then seeds their turns.

    `isa` names the target. With `take_traps`, a fault runs its handler instead of ending the run. `specialise` says
    when `run` turns to machine code; results never depend on it. `asl` is a folder to use in place of the project's own
    ASL. `extensions` are folders that add instructions and formats, or replace them. `numerics` describes the
    arithmetic of some hardware: the name of a set, or a TOML file.
    """

    @default_float_mode()
    def __init__(
        self,
        profile: str = "hardware",
        ram: int | None = None,
        backend: str = "auto",
        *,
        isa: str | None = None,
        take_traps: bool = False,
        specialise: str = "auto",
        asl: StrPath = paths.ASL,
        extensions: Extensions = (),
        numerics: NumericsLike = None,
        pes: int = 1,
        schedule: int | None = None,
    ) -> None:
        if pes not in (1, 4):
            raise InputError(f"pes is {pes!r}; it must be 1 or 4")
        if schedule is not None and pes == 1:
            raise InputError("a schedule orders the streams of four PEs, so it needs --pes 4, or pes=4")
        require_backend(backend)
        if specialise not in MODES:
            raise InputError(f"specialise is {specialise!r}; it must be one of {', '.join(MODES)}")
        memory, instruction_set, folder = Memory(ram), load(isa or DEFAULT_TARGET, extensions), Path(asl)
        self.profile, self.numerics = profile, load_numerics(numerics, instruction_set)
        super().__init__(
            instruction_set,
            spec.program(instruction_set, profile, folder, self.numerics, pes),
            spec.bindings(instruction_set, folder),
            memory,
            backend=backend,
            specialise=specialise,
            take_traps=take_traps,
            schedule=None if schedule is None else operator.index(schedule),
        )
        self._is_target_stated = isa is not None
        # These make another machine like this one, for a copy.
        self._options: dict[str, Any] = {
            "profile": profile,
            "ram": ram,
            "backend": backend,
            "isa": isa,
            "specialise": specialise,
            "asl": asl,
            "extensions": self.isa.extensions,
            "numerics": self.numerics,
            "pes": pes,
            "schedule": schedule,
        }

    # Loading and running

    @default_float_mode()
    def load(self, program: bytes | StrPath | Image, base: int = 0, *, isa: str | None = None) -> None:
        """Puts a program in memory and sets the pc. `isa` vouches for an ELF file that does not name its target."""
        target = self.isa.target
        if isa not in (None, target.name):
            raise InputError(f"this machine runs {target.name}; Machine(isa={isa!r}) makes one that runs {isa}")
        image = loading.as_image(program, base)
        loading.require_runnable(image, target, self._is_target_stated or isa is not None, self.memory.end)
        loading.write_image(image, self.memory)
        self.image, self.exit_status, self.is_torn = image, None, False
        self._runner.forget_all()
        self.streams.restart()
        if image.kernel.feature_map:
            self.set_feature_map(None, FeatureMap.parse(image.kernel.feature_map))
        for pe in self.streams.each():
            self.state.pe.pc = image.entry
            self.state.call.abandon_block()
            self.platform.set_registers(image, self.state, self.isa, pe, self.memory.end)
        if self.platform.serves(image):
            self.attach_devices()

    @default_float_mode()
    def run(self, max_steps: int | None = None) -> RunResult:
        """Runs until the program ends, exits, faults or deadlocks, or for `max_steps`."""
        start = self.steps
        fault = self.streams.run(sys.maxsize if max_steps is None else max_steps)
        return self.result(self.steps - start, fault)

    def step(self, pe: int | None = None) -> Step | None:
        """Runs one instruction and gives all its effects, or None if the program has finished.

        Of four streams, it steps this PE or else the one whose turn it is. It also gives None if that must wait.
        """
        return self.streams.step(pe)

    @property
    def finished(self) -> bool:
        """Whether the program has ended or exited."""
        return self.stream_has_finished and (self.pes == 1 or all(self.pe(pe).finished for pe in PES))

    def result(self, steps: int, fault: Fault | None) -> RunResult:
        """How a run that stops here has ended."""
        if fault:
            return RunResult("fault", steps, fault, pe=self.streams.faulting_pe)
        if self.exit_status is not None:
            return RunResult("exit", steps, exit_status=self.exit_status)
        if waits := self.streams.deadlock():
            return RunResult("deadlock", steps, waits=waits)
        return RunResult("end" if self.finished else "limit", steps)

    # The state

    @property
    def flags(self) -> int:
        """The sticky flags: NV=1, DZ=2, OF=4, UF=8, NX=16."""
        return self.state.pe.flags

    @flags.setter
    def flags(self, value: int) -> None:
        self.state.pe.flags = operator.index(value) & 31

    @property
    def pending_operation(self) -> str | None:
        """The tile operation of the open block, which has yet to run."""
        return self.state.call.pending_operation() or None

    def pe(self, number: int) -> Pe:
        """The registers, the pc and the tiles of one PE."""
        return Pe(self, pe_number(number))

    @property
    def focus(self) -> int:
        """The PE whose pc, flags, registers and tiles the machine's own attributes give."""
        return self.streams.focus

    @focus.setter
    def focus(self, pe: int) -> None:
        self.streams.set_focus(pe)

    @property
    def interrupts(self) -> Interrupts:
        """Those of the PE in focus."""
        return self.streams.interrupts

    def tile(self, name: str) -> Tile:
        """A copy of t#1 to n#16, or of S0 to S255."""
        return copy_tile(self.isa, self.state, find_tile(self.isa, self.state, name))

    def set_feature_map(self, name: str | None, feature_map: FeatureMap) -> None:
        """Tells TIMG2COL how to read the tile that has this name now or, with None, every other tile."""
        set_feature_map(self.isa, self.state, name, feature_map)

    def write_as_agent(self, address: int, data: bytes) -> None:
        """A write by another agent, such as DMA. Unlike `memory.write`, it ends a reservation on those bytes."""
        self.memory.write(address, data)
        if length := data.nbytes if hasattr(data, "nbytes") else memoryview(data).nbytes:
            self.state.call.notice_agent_write(int(address), int(address) + length - 1)

    # The program's names

    @property
    def symbols(self) -> Mapping[str, int]:
        return self.image.symbols if self.image else {}

    def source_line(self, address: int) -> SourceLine | None:
        """The line of Python that gave an instruction, if the program is a kernel."""
        return self.image.kernel.line_at(address) if self.image else None

    def source_of(self, fault: Fault) -> SourceLine | None:
        """The line of a kernel that caused a fault. For a tile operation, that is the line of its block's start."""
        is_of_block = self.pending_operation and self.state.pe.block.start != fault.pc
        return self.source_line(self.state.pe.block.start if is_of_block else fault.pc)

    # Saving and copying

    def save(self) -> snapshots.Snapshot:
        """A copy of the registers, the tiles, the memory and all else that the program can change."""
        return snapshots.take(self)

    def restore(self, snapshot: snapshots.Snapshot) -> None:
        """Goes back, or forwards, to what `save` gave. The same snapshot can be restored again and again."""
        snapshots.restore(self, snapshot)

    def __getstate__(self) -> pickling.Frozen:
        """A copy does not keep a user's `on_output`: what it prints is added to its own `output`."""
        if self.is_torn:
            raise PtorefError("this machine was interrupted, perhaps inside an instruction, so it cannot be pickled")
        kept = (self.image, self.output, self.take_traps, self.stop_pc, self._devices is not None)
        plans = [each.plans for each in self.streams.interrupts_by_pe]
        return pickling.freeze(self.state.program, self._options, (*kept, plans, self.save()))

    def __setstate__(self, frozen: pickling.Frozen) -> None:
        Machine.__init__(self, **frozen.options)
        contents = pickling.thaw(frozen, self.state.program)
        self.image, output, self.take_traps, self.stop_pc, has_devices, plans, snapshot = contents
        for interrupts, own_plans in zip(self.streams.interrupts_by_pe, plans, strict=True):
            interrupts.plans = own_plans
        self.output += output
        if has_devices:
            self.attach_devices()
        self.restore(snapshot)
