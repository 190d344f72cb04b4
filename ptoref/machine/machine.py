"""The machine: loads a program, and runs the translated ASL on it."""

import operator
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ptoref import paths
from ptoref.asl import AslException
from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.asl.program import require_backend
from ptoref.errors import InputError, PtorefError
from ptoref.extension import Extensions
from ptoref.files import StrPath
from ptoref.image import Image
from ptoref.image.kernel_info import SourceLine
from ptoref.image.model import LINKED_KINDS
from ptoref.isa import DEFAULT_TARGET, load
from ptoref.isa.listing import place_text
from ptoref.machine import loading, pickling, platform, snapshots, spec
from ptoref.machine.code import Action, CodeCache, Fetched, Guest
from ptoref.machine.faults import Faults
from ptoref.machine.feature_map import FeatureMap, set_feature_map
from ptoref.machine.four_streams import FourStreams
from ptoref.machine.interrupts import Interrupts
from ptoref.machine.memory import Memory
from ptoref.machine.observer import Observer
from ptoref.machine.one_stream import Host, OneStream
from ptoref.machine.pe import Pe, as_pc
from ptoref.machine.pe_numbers import PES, pe_number
from ptoref.machine.records import Fault, RunResult, Step
from ptoref.machine.registers import AllRegisters, Registers
from ptoref.machine.runner import MODES, MUST_WAIT, PeExited
from ptoref.machine.state import STEP_VARIABLES, State
from ptoref.machine.tiles import Tile, copy_tile, find_tile
from ptoref.machine.tlb import Tlb
from ptoref.numeric.numerics import NumericsLike, load_numerics

if TYPE_CHECKING:
    from ptoref.machine.compiled import CompiledMachine


class Machine:
    """One core of four PEs. They follow one stream or, with `pes=4`, one each; `schedule` then seeds their turns.

    `isa` names the target. With `take_traps`, a fault runs its handler instead of ending the run. `specialise` says
    when `run` turns to machine code; results never depend on it. `asl` is a folder to use
    in place of the project's own ASL. `extensions` are folders that add instructions and formats, or replace them.
    `numerics` describes the arithmetic of some hardware: the name of a set, or a TOML file.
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
        self.pes, self.schedule = pes, None if schedule is None else operator.index(schedule)
        require_backend(backend)
        if specialise not in MODES:
            raise InputError(f"specialise is {specialise!r}; it must be one of {', '.join(MODES)}")
        self.profile = profile
        self.take_traps = take_traps
        self.specialise = "never" if backend == "python" else specialise
        self.memory = Memory(ram)
        self.isa = load(isa or DEFAULT_TARGET, extensions)
        self.numerics = load_numerics(numerics, self.isa)
        self.platform = platform.Platform.of(self.isa.target)
        self._is_target_stated = isa is not None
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
        self.image: Image | None = None
        self.steps = 0
        self.exit_status: int | None = None
        self.is_torn = False  # something stopped it inside an instruction
        self.output = bytearray()  # what the program has sent to the UART
        self.on_output: Callable[[bytes], object] = self.output.extend

        self.observer = Observer(self.memory, lambda tile: copy_tile(self.isa, self.state, tile))
        program = spec.program(self.isa, profile, Path(asl), self.numerics, pes)
        instance = program.instantiate(
            hosts={**self.memory.hosts(), **self.observer.hosts()},
            backend=backend,
            natives=spec.natives(),
        )
        self.state = State(program, instance.namespace)
        self.state.core.last_mapped = self.memory.end - 1
        self.faults = Faults(self.state)
        self.memory.tlb = Tlb(self.state)
        guest = Guest(self.isa, spec.bindings(self.isa, Path(asl)), self.memory, self._window, self._spill)
        self._code = CodeCache(guest, self.state)
        self.streams = self._new_streams(guest)
        self._runner = self.streams.runner
        self.gpr: Registers = AllRegisters(self.state, self.isa.registers, self.streams.each)
        self._devices: platform.Devices | None = None
        self._stop_pc: int | None = None
        self._running = False
        self._step_symbols = [self.state.symbol(name) for name in STEP_VARIABLES]
        self.memory.on_watched_write = self._notice_write

    def _new_streams(self, guest: Guest) -> OneStream | FourStreams:
        host = Host(
            self.state,
            self._code,
            guest,
            self.specialise,
            fetch=self._fetch,
            ends_at=self._ends_at,
            is_outside=lambda pc: pc != self._stop_pc and self._ends_at(pc),
            place=self.place,
            run=self._advance,
            step=self._step,
            is_handled=self.is_handled,
            exit=self._exit,
        )
        return FourStreams(host, self.schedule) if self.pes == 4 else OneStream(host)

    @property
    def pc(self) -> int:
        return self.state.pe.pc

    @pc.setter
    def pc(self, value: int) -> None:
        for pe in self.streams.each():
            self.streams.allow_new_pc(pe)
            self.state.pe.pc = as_pc(value)

    @property
    def flags(self) -> int:
        """The sticky flags: NV=1, DZ=2, OF=4, UF=8, NX=16."""
        return self.state.pe.flags

    @flags.setter
    def flags(self, value: int) -> None:
        self.state.pe.flags = operator.index(value) & 31

    @property
    def stop_pc(self) -> int | None:
        """The program ends when it gets here."""
        return self._stop_pc

    @stop_pc.setter
    def stop_pc(self, address: int | None) -> None:
        self._stop_pc = address
        self.forget_code()
        self.streams.reconsider()

    def forget_code(self) -> None:
        self._runner.forget_all()

    @property
    def symbols(self) -> Mapping[str, int]:
        return self.image.symbols if self.image else {}

    @property
    def finished(self) -> bool:
        """Whether the program has ended or exited."""
        return self.stream_has_finished and (self.pes == 1 or all(self.pe(pe).finished for pe in PES))

    @property
    def stream_has_finished(self) -> bool:
        """Whether the stream that is in focus has."""
        return self._ends_at(self.pc) or self.streams.has_ended(self.streams.focus)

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

    def place(self, address: int) -> str:
        """An address, with the nearest symbol at or before it: `0x10008 <main+0x8>`."""
        return place_text(self.image, address) if self.image else f"{address:#x}"

    def source_line(self, address: int) -> SourceLine | None:
        """The line of Python that gave an instruction, if the program is a kernel."""
        return self.image.kernel.line_at(address) if self.image else None

    def source_of(self, fault: Fault) -> SourceLine | None:
        """A tile operation faults only when the instruction after its header runs it."""
        is_of_block = self.pending_operation and self.state.pe.block.start != fault.pc
        return self.source_line(self.state.pe.block.start if is_of_block else fault.pc)

    def tile(self, name: str) -> Tile:
        """A copy of t#1 to n#16, or of S0 to S255."""
        return copy_tile(self.isa, self.state, find_tile(self.state, name))

    def set_feature_map(self, name: str | None, feature_map: FeatureMap) -> None:
        """Tells TIMG2COL how to read the tile that has this name now or, with None, every other tile."""
        set_feature_map(self.state, name, feature_map)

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
        for _ in self.streams.each():
            self._start(image)
        if self._gets_platform(image):
            self.attach_devices()

    def _gets_platform(self, image: Image) -> bool:
        return image.kind in LINKED_KINDS or self.platform.serves_every_image

    def _start(self, image: Image) -> None:
        """Readies the stream that is in focus."""
        state, gpr = self.state, Registers(self.state, self.isa.registers)
        state.pe.pc = image.entry
        state.call.abandon_block()
        if self._gets_platform(image) and not gpr["sp"]:
            gpr["sp"] = self._stack_top()
        if image.kind in LINKED_KINDS:
            if not gpr["ra"]:
                gpr["ra"] = platform.RETURN_STUB
            state.pe.return_address = gpr["ra"]

    def _stack_top(self) -> int:
        top = min(platform.STACK_TOP, self.memory.end & -16)
        spacing = 0 if self.platform.common_stack else min(platform.STACK_BYTES, top // 8) & -16
        return top - self.focus * spacing

    def attach_devices(self) -> None:
        """Turns on the UART, the finisher and the exit call, as loading an ELF file does."""
        self._devices = platform.Devices(self.platform, self.memory, lambda data: self.on_output(data), self._exit)
        self.state.core.first_device, self.state.core.device_bytes = platform.DEVICES.start, len(platform.DEVICES)
        self._runner.forget_all()

    @default_float_mode()
    def run(self, max_steps: int | None = None) -> RunResult:
        """Runs until the program ends, exits, faults or deadlocks, or for `max_steps`."""
        start = self.steps
        fault = self.streams.run(sys.maxsize if max_steps is None else max_steps)
        return self.result(self.steps - start, fault)

    def _advance(self, steps: int) -> Fault | None:
        """Gives the fault that stopped it, if one did."""
        state = self.state
        end = state.pe.cycle + steps
        with self.running():
            while True:
                try:
                    self.streams.advance(end - state.pe.cycle)
                    return None
                except AslException as thrown:
                    fault = self.take_fault(thrown, self._runner.faulting_pc)
                    if not self.is_handled(fault):
                        return fault

    @contextmanager
    def running(self, is_observed: bool = False) -> Iterator[None]:
        """For whoever has the ASL take steps."""
        state = self.state
        start, self._running, state.core.observed = state.pe.cycle, True, is_observed
        try:
            yield
        except KeyboardInterrupt:
            self._note_interrupt()
            raise
        finally:
            self._running = state.core.observed = False
            self.steps += state.pe.cycle - start

    def precompile(self) -> None:
        """Compiles, or finds in the cache, all the machine code that does not depend on a program."""
        self._runner.precompile()

    def compiled(self, work: int) -> "CompiledMachine | None":
        """The machine as machine code, once that is worth having. Python has done `work` more plain steps' worth."""
        return None if self.is_torn or self.pes > 1 else self._runner.compiled(work)

    def step(self, pe: int | None = None) -> Step | None:
        """Runs one instruction and gives all its effects, or None if the program has finished.

        Of four streams, it steps this PE or else the one whose turn it is. It also gives None if that must wait.
        """
        return self.streams.step(pe)

    def _step(self) -> Step | None:
        """Steps the stream that is in place."""
        interrupts = self.streams.interrupts
        variables, (pc_symbol, observed, flags) = self.state.namespace, self._step_symbols
        news = interrupts.before_step() if interrupts.is_active else None
        pc = variables[pc_symbol]
        fetched = self._code.fetched.get(pc) or self._fetch(pc)
        if not fetched:
            return None
        record = self.observer.step = Step(pc, fetched.bytes, self.isa, [], [], [])
        if news:
            record.raised, record.interrupt = news
        self.steps += 1
        self._running = variables[observed] = True
        try:
            record.next_pc = fetched.action()
        except AslException as thrown:
            if thrown.type_name == MUST_WAIT:
                self._withdraw(record)
                return None
            record.fault = self.take_fault(thrown, pc)
            record.next_pc = self.pc
        except PeExited:
            record.next_pc = self.pc
        except KeyboardInterrupt:
            self._note_interrupt()
            raise
        finally:
            self._running = variables[observed] = False
        record.flags = variables[flags]
        return record

    def _withdraw(self, attempt: Step) -> None:
        """The instruction must wait for other PEs, so it has had no effect and is no step."""
        self.steps -= 1
        self.state.pe.cycle -= 1
        if attempt.raised:
            self.interrupts.report_raised(attempt.raised)

    def write_as_agent(self, address: int, data: bytes) -> None:
        """A write by another agent, such as DMA. Unlike `memory.write`, it ends a reservation on those bytes."""
        self.memory.write(address, data)
        if length := data.nbytes if hasattr(data, "nbytes") else memoryview(data).nbytes:
            self.state.call.notice_agent_write(int(address), int(address) + length - 1)

    def save(self) -> snapshots.Snapshot:
        """A copy of the registers, the tiles, the memory and all else that the program can change."""
        return snapshots.take(self)

    def restore(self, snapshot: snapshots.Snapshot) -> None:
        """Goes back, or forwards, to what `save` gave. The same snapshot can be restored again and again."""
        snapshots.restore(self, snapshot)

    def __getstate__(self) -> pickling.Frozen:
        """A copy has its own `on_output`, which adds to its `output`."""
        kept = (self.image, self.output, self.take_traps, self.stop_pc, self._devices is not None)
        plans = [each.plans for each in self.streams.interrupts_by_pe]
        return pickling.freeze(self, self._options, (*kept, plans, self.save()))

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

    def is_handled(self, fault: Fault) -> bool:
        """Whether the run goes on after the fault just raised.

        A trap out of a raw program is no way to end it, and a handler that faults straight back to itself is none.
        """
        with self.streams.visiting(self.streams.faulting_pe):
            has_left = self._ends_at(self.pc)
        return self.take_traps and not self.faults.is_stuck and (fault.handler == self._stop_pc or not has_left)

    def result(self, steps: int, fault: Fault | None) -> RunResult:
        """How a run that stops here has ended."""
        if fault:
            return RunResult("fault", steps, fault, pe=self.streams.faulting_pe)
        if self.exit_status is not None:
            return RunResult("exit", steps, exit_status=self.exit_status)
        if waits := self.streams.deadlock():
            return RunResult("deadlock", steps, waits=waits)
        return RunResult("end" if self.finished else "limit", steps)

    def _note_interrupt(self) -> None:
        """An instruction may be half done, and a region may not have stored its registers: it cannot go on."""
        self.is_torn = True
        self._runner.forget_all()

    def _ends_at(self, pc: int) -> bool:
        if self.exit_status is not None or pc == self._stop_pc:
            return True
        return self.image is not None and platform.ends_at(self.image, pc)

    def _window(self, pc: int) -> range:
        if self.is_torn or self._ends_at(pc) or pc >= self.memory.end:
            return range(pc, pc)
        edges = [0, self.memory.end, *(platform.edges(self.image, pc) if self.image else ())]
        edges += () if self._stop_pc is None else (self._stop_pc, self._stop_pc + 1)
        return range(max(edge for edge in edges if edge <= pc), min(edge for edge in edges if edge > pc))

    def _fetch(self, pc: int) -> Fetched | None:
        if pc in self._code.fetched:
            return self._code.fetched[pc]
        if self.is_torn:
            raise PtorefError("this machine was interrupted, perhaps inside an instruction; load a program again")
        if self._ends_at(pc):
            return None
        segment = self.image.segment_at(pc) if self.image else None
        data, decoded = self._code.decode(pc, segment.end if segment else self.memory.end)
        if segment and len(data) < decoded.length:
            # A file is the whole program. Bytes may be one part of what their user has put in memory.
            if self.image and self.image.name:
                raise InputError(f"{self.image.name}: it is truncated: it ends inside the instruction at {pc:#x}")
            data, decoded = self._code.decode(pc, self.memory.end)
        fetched = self._code.fetch(pc, data, decoded)
        if self._devices and platform.is_exit_call(decoded):
            fetched = fetched._replace(action=partial(self._exit_call, len(data), fetched.action))
        self._code.keep(pc, fetched)
        return fetched

    def _spill(self) -> None:
        _ = self.observer.step

    def take_fault(self, thrown: AslException, pc: int) -> Fault:
        """The instruction at `pc` has thrown this."""
        if pc not in self._code.fetched and pc in self._window(pc):
            self._fetch(pc)  # Compiled code may have run it, and its name is wanted.
        fault = self.faults.take(thrown, self._code.name_at(pc), pc, enter_handler=self.take_traps)
        return self.streams.attribute(fault)

    def _exit_call(self, length: int, otherwise: Action) -> int:
        status = platform.exit_call_status(self.gpr)
        if status is None:
            return otherwise()
        self.state.call.begin_step(length)
        self.state.call.retire()
        self.streams.exit(status)
        return self.pc

    def _exit(self, status: int) -> None:
        self.exit_status = status
        self._runner.forget_all()  # The next fetch misses, and that is where a run looks for its end.

    def _notice_write(self, address: int, length: int) -> None:
        self._runner.forget(address, length)
        if self._devices and self._running:
            try:
                self._devices.notice_store(address, length)
            except Exception:  # From `on_output`, or for a reset.
                self._note_interrupt()
                raise
