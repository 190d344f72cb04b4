"""Puts a program in memory, once it is known to be one that this machine can run."""

import os

from ptoref.errors import InputError
from ptoref.files import StrPath
from ptoref.image import Image, Segment, read_image
from ptoref.isa.targets import Target, require_built_for
from ptoref.machine import platform
from ptoref.machine.memory import Memory

_BYTES_ABOVE_STACK = 16  # Start-up code may look there for its arguments.


def as_image(program: bytes | StrPath | Image, base: int) -> Image:
    """Bytes give an image with no name."""
    if isinstance(program, str | os.PathLike):
        return read_image(program, base)
    if isinstance(program, Image):
        return program
    return Image("", "raw", (Segment(base, bytes(memoryview(program))),), entry=base)


def require_runnable(image: Image, target: Target, is_stated: bool, memory_end: int) -> None:
    """`is_stated` says that the user chose the target."""
    if image.unlinked:
        raise InputError(f"{image.name}: it must be linked first, as {image.unlinked}; only `disasm` can read it")
    require_built_for(image, target, is_stated)
    name = image.name or "the program"
    if not any(segment.bytes for segment in image.segments):
        raise InputError(f"{name}: it is empty")
    for segment in image.segments:
        if segment.end > memory_end:
            where = f"{name}: its bytes at {segment.address:#x} to {segment.end:#x}"
            raise InputError(f"{where} do not fit in {memory_end:#x} bytes of RAM")


def write_image(image: Image, memory: Memory) -> None:
    """A listing lacks its data, so only the stacks and the devices may then be read before they are written."""
    memory.require_supplied(image.kind == "objdump")
    stacks = platform.stacks(memory.end)
    for span in range(stacks.start, stacks.stop + _BYTES_ABOVE_STACK), platform.DEVICES:
        memory.assume_zero(min(span.start, memory.end), len(range(span.start, min(span.stop, memory.end))))
    for segment in image.segments:
        memory.write(segment.address, segment.bytes)
        memory.clear(segment.address + len(segment.bytes), segment.zeros)
