"""The conventions by which this ISA's programs start, print and end. They are no part of the ISA itself."""

from bisect import bisect_right
from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

from ptoref.errors import NotModelledError
from ptoref.image import Image
from ptoref.image.model import LINKED_KINDS
from ptoref.isa import Decoded, Illegal, Isa
from ptoref.isa.targets import Target
from ptoref.machine.memory import Memory
from ptoref.machine.pe_numbers import PES
from ptoref.machine.registers import Registers
from ptoref.machine.state import State

STACK_TOP = 0x07FEFFF0
STACK_BYTES = 8 << 20  # between the stacks of two PEs
RETURN_STUB = 0x07FFFFF0  # where the entry function returns to

UART = 0x1000_0000
FINISHER = 0x1000_9000
DEVICES = range(UART, UART + 0x1_0000)

EXIT_FORM = "ACRC"
EXIT_NUMBER = 94
_PASS, _FAIL, _RESET = 0x5555, 0x3333, 0x7777


class Platform(NamedTuple):
    """What the manifest of a target says under "platform"."""

    exit_register: int | None = None  # a store to it exits, with the value as the status
    serves_every_image: bool = False  # raw and text images get the stack and the devices too
    common_stack: bool = False  # four PEs start with the same stack pointer

    @staticmethod
    def of(target: Target) -> "Platform":
        stated = target.platform
        exit_register = int(stated["exit_register"], 16) if "exit_register" in stated else None
        return Platform(exit_register, stated.get("serves_every_image", False), stated.get("common_stack", False))

    def serves(self, image: Image) -> bool:
        """Whether this program gets a stack and the devices."""
        return image.kind in LINKED_KINDS or self.serves_every_image

    def set_registers(self, image: Image, state: State, isa: Isa, pe: int, memory_end: int) -> None:
        """Gives the stream that is in place its stack and its return address, unless the user has set those."""
        gpr = Registers(state, isa.registers)
        if self.serves(image) and not gpr["sp"]:
            room = stacks(memory_end)
            gpr["sp"] = room.stop - (0 if self.common_stack else pe * len(room) // len(PES))
        if image.kind in LINKED_KINDS:
            if not gpr["ra"]:
                gpr["ra"] = RETURN_STUB
            state.pe.return_address = gpr["ra"]


def stacks(memory_end: int) -> range:
    """Where the stacks of the four PEs lie. That of PE 0 is the highest."""
    top = min(STACK_TOP, memory_end & -16)
    return range(top - len(PES) * (min(STACK_BYTES, top // 8) & -16), top)


def ends_at(image: Image, pc: int) -> bool:
    """An ELF program ends by returning, or by running off the end of its code. Any other ends by leaving its bytes."""
    if image.kind in LINKED_KINDS:
        return pc == RETURN_STUB or pc in image.code_ends
    return not image.segment_at(pc)


def edges(image: Image, pc: int) -> list[int]:
    """The addresses near `pc` at which a segment or the answer of `ends_at` may change."""
    after = bisect_right(image.segments, pc, key=attrgetter("address"))
    ends = (RETURN_STUB, *image.code_ends) if image.kind in LINKED_KINDS else ()
    near = image.segments[max(after - 1, 0) : after + 1]
    return [*(edge for each in near for edge in (each.address, each.end)), *ends, *(end + 1 for end in ends)]


def is_exit_call(decoded: Decoded | Illegal) -> bool:
    return isinstance(decoded, Decoded) and (decoded.form.name, decoded.values) == (EXIT_FORM, (1,))


def exit_call_status(gpr: Registers) -> int | None:
    """The status that the exit call gives, or None if the registers ask for another service."""
    if EXIT_NUMBER not in (gpr["a7"], gpr["x1"]):
        return None
    status = gpr["a0"]
    return status - (status >> 63 << 64)


def finisher_word(status: int) -> int:
    """What a program stores to the finisher to exit with this status."""
    return status << 16 | _FAIL if status else _PASS


class Devices:
    """The UART, the finisher and any exit register. They listen to stores into memory."""

    def __init__(
        self, platform: Platform, memory: Memory, on_output: Callable[[bytes], object], on_exit: Callable[[int], None]
    ) -> None:
        self._memory = memory
        self._on_output = on_output
        self._on_exit = on_exit
        self._exit_register = platform.exit_register
        if platform.exit_register is not None:
            memory.watch(platform.exit_register, 1)
        memory.watch(UART, 1)
        memory.watch(FINISHER, 4)

    def notice_store(self, address: int, length: int) -> None:
        if address == UART:
            self._on_output(bytes([self._memory.load(UART, 1)]))
        elif address == self._exit_register:
            self._on_exit(int.from_bytes(self._memory.peek(address, min(length, 4)), "little", signed=True))
        elif (address, length) == (FINISHER, 4):
            failure, command = divmod(self._memory.load(FINISHER, 4), 1 << 16)
            if command == _RESET:
                raise NotModelledError("the program asked the finisher for a reset, which ptoref does not model")
            if command in (_PASS, _FAIL):
                self._on_exit(0 if command == _PASS else failure or 1)
