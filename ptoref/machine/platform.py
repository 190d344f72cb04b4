"""The conventions by which this ISA's programs start, print and end. They are no part of the ISA itself."""

from collections.abc import Callable

from ptoref.errors import NotModelledError
from ptoref.image import Image
from ptoref.isa import Decoded, Illegal
from ptoref.machine.memory import Memory
from ptoref.machine.registers import Registers

STACK_TOP = 0x07FEFFF0
RETURN_STUB = 0x07FFFFF0  # where the entry function returns to

UART = 0x1000_0000
FINISHER = 0x1000_9000
DEVICES = range(UART, UART + 0x1_0000)

_EXIT_NUMBER = 94
_PASS, _FAIL, _RESET = 0x5555, 0x3333, 0x7777


def ends_at(image: Image, pc: int) -> bool:
    """An ELF program ends by returning, or by running off the end of its code. Any other ends wherever it is left."""
    if image.kind == "elf":
        at_end = any(pc == each.end for each in image.segments if each.executable)
        return pc == RETURN_STUB or (at_end and not image.segment_at(pc))
    return not image.segment_at(pc)


def is_exit_call(decoded: Decoded | Illegal) -> bool:
    return isinstance(decoded, Decoded) and (decoded.form.name, decoded.values) == ("ACRC", (1,))


def exit_call_status(gpr: Registers) -> int | None:
    """The status that the exit call gives, or None if the registers ask for another service."""
    if _EXIT_NUMBER not in (gpr["a7"], gpr["x1"]):
        return None
    status = gpr["a0"]
    return status - (status >> 63 << 64)


class Devices:
    """The UART and the finisher. They listen to stores into memory."""

    def __init__(self, memory: Memory, on_output: Callable[[bytes], object], on_exit: Callable[[int], None]) -> None:
        self._memory = memory
        self._on_output = on_output
        self._on_exit = on_exit
        memory.watch(UART, 1)
        memory.watch(FINISHER, 4)

    def notice_store(self, address: int, length: int) -> None:
        if address == UART:
            self._on_output(bytes([self._memory.load(UART, 1)]))
        elif (address, length) == (FINISHER, 4):
            failure, command = divmod(self._memory.load(FINISHER, 4), 1 << 16)
            if command == _RESET:
                raise NotModelledError("the program asked the finisher for a reset, which ptoref does not model")
            if command in (_PASS, _FAIL):
                self._on_exit(0 if command == _PASS else failure or 1)
