"""A machine whose instructions are executed by the official ASL."""

from pathlib import Path
from typing import cast

from ptoref.asl import AslRuntimeError
from ptoref.errors import NotModelledError
from ptoref.files import StrPath
from ptoref.isa import DEFAULT_TARGET
from ptoref.machine import platform
from ptoref.machine.feature_map import FeatureMap
from ptoref.machine.machine import Machine
from ptoref.machine.records import Fault, RunResult, Step
from ptoref.machine.registers import Registers
from ptoref.machine.state import State
from ptoref.machine.stepwise import run_stepwise
from ptoref.machine.tiles import Tile, find_tile
from ptoref.official import spec
from ptoref.official.effects import Listener, copy_tile
from ptoref.official.view import View


class OfficialMachine(Machine):
    """Loads, fetches and ends programs as any Machine does, but executes them with the ASL in `path`.

    With `corrects_errata`, the glue also corrects those mistakes of the official ASL that it can reach.
    """

    can_pause = False

    def __init__(
        self,
        path: StrPath,
        ram: int | None = None,
        *,
        isa: str | None = None,
        take_traps: bool = False,
        corrects_errata: bool = False,
    ) -> None:
        ram = spec.MEMORY_SIZES[-1] if ram is None else ram
        program = spec.program(Path(path), ram, isa or DEFAULT_TARGET)
        super().__init__("pto-v0", ram, "python", isa=isa, take_traps=take_traps, specialise="never")
        self._listener = Listener(self.memory)
        self.official = program.instantiate(hosts=self._listener.hosts())
        self.official.function("StreamReset")()
        self.official["StreamCorrectsErrata"] = corrects_errata
        self._view = self._listener.view = View(self.official, self.state, self.isa)
        self.state = cast(State, self._view)
        self.gpr = Registers(self.state, self.isa.registers)
        self._execute = self.official.function("StreamExecute")
        self._has_platform = False
        self.interrupts.is_modelled = False

    @property
    def errata(self) -> list[str]:
        """The errata under which the glue changed what the last instruction did."""
        marks = {"E": self.official["StreamErrata"], "T": self.official["StreamTargetErrata"]}
        return [f"{series}{n}" for series, bits in marks.items() for n in range(bits.bit_length()) if bits >> n & 1]

    def tile(self, name: str) -> Tile:
        return copy_tile(self._view, find_tile(self.isa, self.state, name))

    def set_feature_map(self, name: str | None, feature_map: FeatureMap) -> None:
        raise NotModelledError("a feature map cannot be given to the official model")

    def attach_devices(self) -> None:
        """Turns on the exit call. The devices themselves lie beyond the official memory."""
        self._has_platform = True

    def run(self, max_steps: int | None = None) -> RunResult:
        return run_stepwise(self, lambda _: None, max_steps)

    def step(self, pe: int | None = None) -> Step | None:
        self.focus = pe or 0
        official, pc = self.official, self.pc
        fetched = self._fetch(pc)
        if not fetched:
            return None
        record, decoded = Step(pc, fetched.bytes, self.isa, [], [], []), self.isa.decode(fetched.bytes)
        ring, operation = official["_CurrentACR"], self.pending_operation
        status = platform.exit_call_status(self.gpr) if self._has_platform and platform.is_exit_call(decoded) else None
        self.steps += 1
        self._listener.begin(record)
        try:
            if pc % 2 or len(fetched.bytes) < decoded.length:
                official.function("StreamRefuseFetch")()
            elif status is not None:
                official.function("StreamSkip")(decoded.length)
                self._exit(status)
            else:
                self._execute(decoded.word, 8 * decoded.length)
        except AslRuntimeError as error:
            if error.stack[0][0] == "InitializeGQMQueue":
                limit = official["PTO_MODEL_GQM_QUEUE_SLOTS"]
                raise NotModelledError(
                    f"{fetched.name} at {pc:#x}: the official model has only {limit} queues"
                ) from None
            raise
        finally:
            self._listener.end(operation if official["StreamRanOperation"] else None)

        if "E1" in self.errata:
            record.writes.clear()  # The glue has taken back the link of a call.
        if official["_LastFault"] != official["Fault_None"]:
            record.fault = self._fault(pc, fetched.name + (f" in a {operation} block" if operation else ""))
            official.function("StreamAfterFault")(self.take_traps, pc, ring)
        record.next_pc, record.flags = self.pc, self.flags
        return record

    def _fault(self, pc: int, culprit: str) -> Fault:
        """The official ASL has already entered the handler."""
        official = self.official
        name = official.program.labels("FaultCode")[official["_LastFault"]].removeprefix("Fault_")
        address, ring = official["_FaultAddress"], official["_CurrentACR"]
        if self._has_platform and name == "DataPage" and address in platform.DEVICES:
            raise NotModelledError(f"{culprit} at {pc:#x}: the official model has no device at {address:#x}")
        about = f", for address {address:#x}" if address != pc else ""
        message = f"{culprit} at {pc:#x}{about}; the official ASL gives no reason"
        return Fault(
            name, address, message, pc, official["_ACRTrapCause"][ring], official["_ACRTrapNumber"][ring], self.pc
        )
