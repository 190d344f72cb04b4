"""Where arrays lie, and how they get there. A run maps them, and only a saved file holds their bytes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ptoref.files import MIB
from ptoref.image import Image, Segment
from ptoref.image.model import MAX_IMAGE_BYTES
from ptoref.isa import Isa
from ptoref.kernel.elements import element_of
from ptoref.kernel.errors import KernelError
from ptoref.kernel.storage import Buffer, Pages, Storage, blank_pages, pages_of
from ptoref.machine.memory import PAGE_SIZE, Memory
from ptoref.machine.platform import DEVICES

Inputs = Mapping[str, ArrayLike | Buffer]
Contents = dict[Storage, Pages | Buffer | None]

_NEAR_BYTES = 48 * MIB  # This much follows the code, where a raw binary can hold it. The rest lies past the devices.
_ROOM_FOR_CODE = MIB
_FAR_ALIGNMENT = 256 * MIB
_ALIGNMENT = 64
_LEAST_MAPPED = 64 * 1024
_MOST_MAPPED_ZEROS = 1024 * MIB


class Placement:
    def __init__(self, storages: Sequence[Storage], base: int) -> None:
        self._storages = {each.name: each for each in storages}
        self.far: dict[str, int] = {}
        near, address = 0, max(base + _FAR_ALIGNMENT, DEVICES.stop)
        # The simulator's TLB confuses addresses that are 256 MiB apart, so these start where the near ones would end.
        address += -address % _FAR_ALIGNMENT + _NEAR_BYTES + _ROOM_FOR_CODE
        for each in storages:
            if near + each.nbytes <= _NEAR_BYTES:
                near += each.nbytes
            else:
                self.far[each.name] = address
                address += _in_pages(each.nbytes)

    def assembly(self) -> str:
        lines = []
        for name, each in self._storages.items():
            if name in self.far:
                lines.append(f"        .set {name}, {self.far[name]:#x}\n")
            elif self._has_own_pages(each):
                lines.append(f"        .balign {PAGE_SIZE}\n{name}: .space {_in_pages(each.nbytes)}\n")
            else:
                lines.append(f"        .balign {_ALIGNMENT}\n{name}: .space {each.nbytes}\n")
        return "".join(lines)

    def _has_own_pages(self, storage: Storage) -> bool:
        return storage.name in self.far or storage.nbytes >= _LEAST_MAPPED or isinstance(storage.content, Buffer)

    def contents(self, isa: Isa, inputs: Inputs) -> Contents:
        """What each array holds at the start."""
        contents: Contents = {each: each.content for each in self._storages.values()}
        for name, values in inputs.items():
            if (storage := self._storages.get(name)) is None:
                names = ", ".join(each for each in self._storages if each[0] != "_") or "none"
                raise KernelError(f"the input {name!r} is no array of this kernel; it has {names}")
            contents[storage] = _input(isa, storage, values)
        holders: dict[Buffer, Storage] = {}
        for storage, content in contents.items():
            other = holders.setdefault(content, storage) if isinstance(content, Buffer) else storage
            if other is not storage and (other.written_at or storage.written_at):
                raise KernelError(f"{other.name} and {storage.name} are one buffer, and the kernel writes it")
        return contents

    def bind(self, contents: Contents, symbols: Mapping[str, int], memory: Memory) -> None:
        for storage, content in contents.items():
            pages = content.pages if isinstance(content, Buffer) else content
            if not self._has_own_pages(storage):
                if pages is not None:
                    memory.write(symbols[storage.name], pages[: storage.nbytes])
            elif pages is not None:
                memory.map(symbols[storage.name], pages, copy_on_write=not isinstance(content, Buffer))
            elif storage.nbytes <= _MOST_MAPPED_ZEROS:
                memory.map(symbols[storage.name], blank_pages(storage.nbytes))

    def update_buffers(self, contents: Contents, symbols: Mapping[str, int], memory: Memory) -> None:
        """Copies a run's results back to each buffer that was too small to be mapped."""
        for storage, content in contents.items():
            if isinstance(content, Buffer) and not self._has_own_pages(storage):
                content.pages.data[: storage.nbytes] = memory.read(symbols[storage.name], storage.nbytes)

    def filled(self, image: Image, contents: Contents) -> Image:
        """The image with the arrays' bytes in it."""
        code, data = image.segments
        if sum(each.nbytes for each in contents) > MAX_IMAGE_BYTES:
            limit = f"a program's file holds at most {MAX_IMAGE_BYTES // MIB} MiB"
            raise KernelError(f"{limit}, and the arrays have more; save a part of the kernel, such as one layer")
        near, far = bytearray(data.zeros), []
        for storage, content in contents.items():
            pages = content.pages if isinstance(content, Buffer) else content
            held = bytes(storage.nbytes) if pages is None else pages[: storage.nbytes].tobytes()
            if storage.name in self.far:
                far.append(Segment(self.far[storage.name], held, executable=False))
            else:
                offset = image.symbols[storage.name] - data.address
                near[offset : offset + len(held)] = held
        return replace(image, segments=(code, Segment(data.address, bytes(near), executable=False), *far))


def _in_pages(size: int) -> int:
    return size + -size % PAGE_SIZE


def _input(isa: Isa, storage: Storage, values: ArrayLike | Buffer) -> Pages | Buffer:
    """Nothing is converted. An array of unsigned integers may hold the bits of a type that NumPy lacks."""
    given = values if isinstance(values, Buffer) else np.asarray(values)
    if isinstance(given, Buffer):
        element = given.element
    else:
        element = element_of(isa, given, None)
        if element != storage.element and given.dtype == storage.element.numpy_dtype:
            element = element_of(isa, given, storage.element)
    if (given.shape, element) != (storage.shape, storage.element):
        found = f"{'x'.join(map(str, given.shape))} {element}"
        raise KernelError(f"the input {storage.name} is {found}, but the kernel was compiled for {storage}")
    return given if isinstance(given, Buffer) else pages_of(isa, given, element)
