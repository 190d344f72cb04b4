"""The part of a machine that runs: it fetches and steps instructions, takes faults, and knows where a program ends."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from ptoref.asl import AslException, Program
from ptoref.errors import InputError, PtorefError
from ptoref.image import Image
from ptoref.isa import Isa
from ptoref.isa.listing import place_text
from ptoref.machine import platform, spec
from ptoref.machine.bindings import Binding
from ptoref.machine.code import Action, CodeCache, Fetched, Guest
from ptoref.machine.faults import Faults
from ptoref.machine.memory import Memory
from ptoref.machine.observer import Observer
from ptoref.machine.pe import as_pc
from ptoref.machine.records import Fault, Step
from ptoref.machine.registers import AllRegisters, Registers
from ptoref.machine.runner import MUST_WAIT, PeExited
from ptoref.machine.state import STEP_VARIABLES, State
from ptoref.machine.streams.four_streams import FourStreams
from ptoref.machine.streams.one_stream import Host, OneStream
from ptoref.machine.tiles import copy_tile
from ptoref.machine.tlb import Tlb

if TYPE_CHECKING:
    from ptoref.machine.compiled.driver import CompiledMachine


class Processor:
    """The ASL's state, the memory, and the means to run on them. `Machine` adds all that users need around that."""

    def __init__(
        self,
        isa: Isa,
        program: Program,
        bindings: Mapping[str, Binding],
        memory: Memory,
        *,
        backend: str,
        specialise: str,
        take_traps: bool,
        schedule: int | None,
    ) -> None:
        self.isa, self.memory, self.take_traps = isa, memory, take_traps
        self.specialise = "never" if backend == "python" else specialise
        self.platform = platform.Platform.of(isa.target)
        self.image: Image | None = None
        self.steps = 0
        self.exit_status: int | None = None
        self.is_torn = False  # An exception has stopped the machine in the middle of an instruction.
        self.output = bytearray()  # what the program has sent to the UART
        self.on_output: Callable[[bytes], object] = self.output.extend
        self._devices: platform.Devices | None = None
        self._stop_pc: int | None = None
        self._pauses: frozenset[int] = frozenset()
        self._is_pausing = False
        self._running = False

        # The ASL, joined to the memory and the observer.
        self.observer = Observer(memory, lambda tile: copy_tile(isa, self.state, tile))
        instance = program.instantiate({**memory.hosts(), **self.observer.hosts()}, backend, natives=spec.natives())
        self.state = State(program, instance.namespace)
        self.state.core.last_mapped = memory.end - 1
        self.faults = Faults(self.state)
        self._step_symbols = [self.state.symbol(name) for name in STEP_VARIABLES]
        memory.tlb, memory.on_watched_write = Tlb(self.state), self._notice_write
        memory.on_unsupplied_load = self._refuse_unsupplied_load

        # What fetches and runs instructions.
        self.pes: int = program.constant("StreamCount")
        self.schedule = schedule
        guest = Guest(isa, bindings, memory, self._window, self._spill)
        self._code = CodeCache(guest, self.state)
        self.streams = self._new_streams(guest)
        self._runner = self.streams.runner
        self.gpr: Registers = AllRegisters(self.state, isa.registers, self.streams.each)

    def _new_streams(self, guest: Guest) -> OneStream | FourStreams:
        host = Host(
            self.state,
            self._code,
            guest,
            self.specialise,
            fetch=lambda pc: None if self._pauses_at(pc) else self._fetch(pc),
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

    def place(self, address: int) -> str:
        """An address, with the nearest symbol at or before it: `0x10008 <main+0x8>`."""
        return place_text(self.image, address) if self.image else f"{address:#x}"

    # Running

    def _advance(self, steps: int) -> Fault | None:
        """Takes at most so many steps. Gives the fault that has ended the run, if there is one."""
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
        """Surrounds any code that has the ASL take steps. It counts them, and lets their stores reach devices."""
        state = self.state
        start, self._running, state.core.observed = state.pe.cycle, True, is_observed
        try:
            yield
        except KeyboardInterrupt:
            self._tear()
            raise
        finally:
            self._running = self._is_pausing = state.core.observed = False
            self.steps += state.pe.cycle - start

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
            self._tear()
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
            self.streams.interrupts.report_raised(attempt.raised)

    def _tear(self) -> None:
        """Bars further steps: an instruction may be half done, and a region may not have stored its registers."""
        self.is_torn = True
        self._runner.forget_all()

    def halt(self) -> None:
        """Ends this run and all later ones, as a step limit does. It only sets flags, so a signal may call it."""
        self._runner.halt()

    @property
    def is_halted(self) -> bool:
        return self._runner.is_halted

    def precompile(self) -> None:
        """Compiles, or finds in the cache, all the machine code that does not depend on a program."""
        self._runner.precompile()

    def compiled(self, work: int) -> "CompiledMachine | None":
        """The compiled machine, once that is worth having. `work` is what Python has done since, in plain steps."""
        return None if self.is_torn else self._runner.compiled(work)

    # Fetching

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
        if pc in self._pauses:
            del self._code.actions[pc]
        return fetched

    def _window(self, pc: int) -> range:
        """The addresses around `pc` from which compiled code may fetch without asking whether the program ends."""
        stops_here = self.is_torn or self._ends_at(pc) or self._pauses_at(pc)
        if stops_here or pc >= self.memory.end or not self.memory.is_supplied(pc):
            return range(pc, pc)
        edges = [0, self.memory.end, *(platform.edges(self.image, pc) if self.image else ())]
        edges += (edge for stop in (self._stop_pc, *self._pauses) if stop is not None for edge in (stop, stop + 1))
        return range(max(edge for edge in edges if edge <= pc), min(edge for edge in edges if edge > pc))

    def forget_code(self) -> None:
        """Drops all instructions that have been decoded or compiled."""
        self._runner.forget_all()

    def _notice_write(self, address: int, length: int) -> None:
        """Memory calls this after a write to code or to a device."""
        self._runner.forget(address, length)
        if self._devices and self._running:
            try:
                self._devices.notice_store(address, length)
            except Exception:  # From `on_output`, or for a reset.
                self._tear()
                raise

    def _refuse_unsupplied_load(self, address: int) -> None:
        """Compiled code fetches whole words, which may reach beyond the code, so its fetches do not count."""
        if self._runner.is_fetching:
            return
        self._tear()
        raise InputError(
            f"{self.image and self.image.name}: the program reads {address:#x}, but a listing has no data, and nothing "
            f"has been written there; supply it with --load {address:#x}=FILE or, if it starts as zeros, say "
            f"--assume-zero {address:#x}:LENGTH (in Python, memory.write or memory.assume_zero)"
        )

    def _spill(self) -> None:
        _ = self.observer.step  # Reading this has the observer take over the effects that compiled code has kept.

    # Faults

    def take_fault(self, thrown: AslException, pc: int) -> Fault:
        """Turns what the instruction at `pc` has thrown into a fault and, with `take_traps`, enters the handler."""
        if pc not in self._code.fetched and pc in self._window(pc):
            self._fetch(pc)  # If only compiled code has run the instruction, its name is not known yet.
        fault = self.faults.take(thrown, self._code.name_at(pc), pc, enter_handler=self.take_traps)
        return self.streams.attribute(fault)

    def is_handled(self, fault: Fault) -> bool:
        """Whether the run goes on after the fault just raised.

        It does not if the handler lies outside the program, or if the handler faults straight back to itself.
        """
        with self.streams.visiting(self.streams.faulting_pe):
            has_left = self._ends_at(self.pc)
        return self.take_traps and not self.faults.is_stuck and (fault.handler == self._stop_pc or not has_left)

    # Pausing, for a debugger of one stream. The run then ends as it would at a step limit.

    can_pause = True

    def pause_at(self, addresses: frozenset[int]) -> None:
        """A run stops ahead of the instructions at these addresses, so only a step can take one."""
        if addresses != self._pauses:
            self._pauses = addresses
            self.forget_code()

    def pause_soon(self) -> None:
        """Stops a run after the instruction that it is taking now."""
        self._is_pausing = True
        self.forget_code()

    def _pauses_at(self, pc: int) -> bool:
        return self._is_pausing or pc in self._pauses

    # Ending

    @property
    def stop_pc(self) -> int | None:
        """The program ends when it gets here."""
        return self._stop_pc

    @stop_pc.setter
    def stop_pc(self, address: int | None) -> None:
        self._stop_pc = address
        self.forget_code()
        self.streams.reconsider()

    @property
    def stream_has_finished(self) -> bool:
        """Whether the stream that is in focus has finished."""
        return self._ends_at(self.pc) or self.streams.has_ended(self.streams.focus)

    def _ends_at(self, pc: int) -> bool:
        if self.exit_status is not None or pc == self._stop_pc:
            return True
        return self.image is not None and platform.ends_at(self.image, pc)

    def attach_devices(self) -> None:
        """Turns on the UART, the finisher and the exit call, as loading an ELF file does."""
        self._devices = platform.Devices(self.platform, self.memory, lambda data: self.on_output(data), self._exit)
        self.state.core.first_device, self.state.core.device_bytes = platform.DEVICES.start, len(platform.DEVICES)
        self._runner.forget_all()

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
