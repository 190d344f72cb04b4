"""Guest memory: sparse, little-endian, and shared by the Python backend and compiled code."""

import ctypes
from collections.abc import Callable, Iterator, Mapping
from struct import Struct
from struct import error as PastPageEnd
from typing import Any

from ptoref.errors import InputError
from ptoref.image.model import ADDRESS_SPACE
from ptoref.machine.tlb import GROUP_PAGES, Page, Tlb, only_when_compiled

PAGE_BITS = 12
PAGE_SIZE = 1 << PAGE_BITS
_OFFSET = PAGE_SIZE - 1
_GROUP_SIZE = GROUP_PAGES * PAGE_SIZE

# Stands for every page that was never written, and for the marks of every page that nobody watches.
_ZEROS = bytearray(PAGE_SIZE)
_FORMATS = {1: Struct("<B"), 2: Struct("<H"), 4: Struct("<I"), 8: Struct("<Q")}
_UNPACK: dict[int, Callable[[Page, int], tuple[int]]] = {size: f.unpack_from for size, f in _FORMATS.items()}
_PACK = {size: f.pack_into for size, f in _FORMATS.items()}
_MASK = {size: (1 << 8 * size) - 1 for size in _FORMATS}


def pieces(address: int, length: int) -> Iterator[tuple[int, int, int]]:
    """Splits a range, which may wrap, into (page number, start, end) within pages."""
    while length:
        start = address & _OFFSET
        count = min(length, PAGE_SIZE - start)
        yield address >> PAGE_BITS, start, start + count
        address = (address + count) % ADDRESS_SPACE
        length -= count


def _as_if_writable(content: bytes) -> memoryview:
    """ctypes gives the address only of a view that may be written. Nothing writes to this one."""
    address = ctypes.cast(ctypes.c_char_p(content), ctypes.c_void_p).value or 0
    array: Any = (ctypes.c_char * len(content)).from_address(address)
    array.owner = content
    return memoryview(array).cast("B")


class Memory:
    """A 64-bit address space that reads as zero. With `ram`, only the addresses below it exist."""

    def __init__(self, ram: int | None = None) -> None:
        if ram is not None and not 1 <= ram <= ADDRESS_SPACE:
            raise InputError(f"the RAM size is {ram}; it must be 1 to 2**64")
        self.ram = ram
        self.end = ADDRESS_SPACE if ram is None else ram
        self.on_watched_write: Callable[[int, int], None] = lambda address, length: None
        self._pages: dict[int, Page] = {}
        self._borrowed: set[int] = set()  # Pages that must be copied before they are written.
        self._marks: dict[int, bytearray] = {}  # For each watched page, 1 at each watched byte.
        # Stores to these pages need no bookkeeping. Every other write goes through `_write`.
        self._unwatched: dict[int, Page] = {}
        self.tlb: Tlb | None = None

    def read(self, address: int, length: int) -> bytes:
        address, length = self.require_range("read", address, length)
        return self.peek(address, length)

    def peek(self, address: int, length: int) -> bytes:
        """Reads what an instruction has accessed, which may wrap, or be a device beyond the RAM."""
        if (offset := address & _OFFSET) + length <= PAGE_SIZE:
            return bytes(self._pages.get(address >> PAGE_BITS, _ZEROS)[offset : offset + length])
        return b"".join(self._pages.get(number, _ZEROS)[start:end] for number, start, end in pieces(address, length))

    def write(self, address: int, data: Any) -> None:
        """Writes any bytes-like object, such as a NumPy array."""
        content = data if type(data) is bytes else (data if hasattr(data, "tobytes") else memoryview(data)).tobytes()
        address, _ = self.require_range("write", address, len(content))
        self._write(address, content)

    def map(self, address: int, buffer: Any, copy_on_write: bool = False) -> None:
        """Makes a writable buffer of whole pages part of memory, without copying it.

        The program's stores change the buffer, unless `copy_on_write`.
        """
        view = memoryview(buffer).cast("B")
        address, length = self.require_range("map", address, len(view))
        numbers = range(address >> PAGE_BITS, (address + length) >> PAGE_BITS)
        if (address | length) & _OFFSET or view.readonly or any(number in numbers for number in self._marks):
            raise InputError(
                f"cannot map at {address:#x}: it takes whole, writable pages, with no code or device there"
            )
        pages = dict(zip(numbers, [view[at : at + PAGE_SIZE] for at in range(0, length, PAGE_SIZE)], strict=True))
        for number in self._unwatched.keys() & pages.keys():
            del self._unwatched[number]
        self._pages |= pages
        if copy_on_write:
            self._borrowed.update(numbers)
        else:
            self._borrowed.difference_update(numbers)
            self._unwatched |= pages
        if self.tlb and length:
            for edge in numbers[0], numbers[-1]:
                self._evict_group(edge)
            self.tlb.enter_all(address, view, PAGE_SIZE, for_writes=not copy_on_write)

    def clear(self, address: int, length: int) -> None:
        """Zeroes a range, in time that depends on the pages in use and not on its length."""
        numbers = range(address >> PAGE_BITS, (address + length >> PAGE_BITS) + 1)
        for number in list(filter(numbers.__contains__, self._pages)):
            start, end = max(address, number << PAGE_BITS), min(address + length, (number + 1) << PAGE_BITS)
            if start < end:
                self._write(start, bytes(end - start))

    def load(self, address: int, size: int) -> int:
        """Reads 1, 2, 4 or 8 bytes. The caller has checked that they exist."""
        try:
            return _UNPACK[size](self._pages.get(address >> PAGE_BITS, _ZEROS), address & _OFFSET)[0]
        except PastPageEnd:
            return int.from_bytes(self.peek(address, size), "little")

    def store(self, address: int, size: int, value: int) -> None:
        """Writes the low 1, 2, 4 or 8 bytes of `value`. The caller has checked that they exist."""
        number, offset = address >> PAGE_BITS, address & _OFFSET
        if offset + size <= PAGE_SIZE:
            page = self._unwatched.get(number)
            if page is None and number in self._marks and not _UNPACK[size](self._marks[number], offset)[0]:
                page = self._pages.get(number)
            if page is not None:
                _PACK[size](page, offset, value & _MASK[size])
                return
        self._write(address, (value & _MASK[size]).to_bytes(size, "little"))

    def watch(self, address: int, length: int) -> None:
        """From now on, `on_watched_write(address, length)` follows each write that touches one of these bytes."""
        for number, start, end in pieces(address, length):
            if number in self._borrowed:
                self._allocate(number)
            if number not in self._marks:
                self._marks[number] = bytearray(PAGE_SIZE)
                self._unwatched.pop(number, None)
            self._marks[number][start:end] = b"\1" * (end - start)
            self._evict(number)

    def pages(self) -> Iterator[tuple[int, bytes]]:
        """The address and content of each page that has been written, in ascending order."""
        for number in sorted(self._pages):
            yield number << PAGE_BITS, bytes(self._pages[number])

    def restore(self, pages: Mapping[int, bytes]) -> None:
        """Goes back to what `pages()` gave earlier."""
        for address in {number << PAGE_BITS for number in self._pages}.union(pages):
            if self._pages.get(address >> PAGE_BITS) != (content := pages.get(address, _ZEROS)):
                self._write(address, bytes(content))

    def hosts(self) -> dict[str, Callable[..., Any]]:
        """The ASL functions that this memory implements."""
        return {
            "ReadMemory": self.load,
            "WriteMemory": self.store,
            "ReadPastTlb": self._load_past_tlb,
            "WritePastTlb": self._store_past_tlb,
            **dict.fromkeys(("PeekHostMemory", "PokeHostMemory"), only_when_compiled),
        }

    def require_range(self, verb: str, address: int, length: int) -> tuple[int, int]:
        address, length = address.__index__(), length.__index__()  # NumPy's integers would wrap.
        if address < 0 or length < 0 or address + length > self.end:
            raise InputError(f"cannot {verb} {length} bytes at {address:#x}: memory is the {self.end:#x} bytes from 0")
        return address, length

    def _write(self, address: int, content: bytes) -> None:
        head = -address % _GROUP_SIZE
        if (groups := (len(content) - head) // _GROUP_SIZE) > 0:
            first, end = address + head >> PAGE_BITS, head + groups * _GROUP_SIZE
            numbers = range(first, first + groups * GROUP_PAGES)
            if self._pages.keys().isdisjoint(numbers) and self._marks.keys().isdisjoint(numbers):
                self._borrow(numbers, _as_if_writable(content)[head:end])
                self._write(address, content[:head])
                self._write(address + end, content[end:])
                return
        done, watched = 0, False
        for number, start, end in pieces(address, len(content)):
            page = self._pages.get(number)
            if page is None or number in self._borrowed:
                page = self._allocate(number)
            page[start:end] = content[done : done + end - start]
            done += end - start
            watched = watched or (number in self._marks and self._marks[number].find(1, start, end) >= 0)
        if watched:
            self.on_watched_write(address, len(content))

    def _allocate(self, number: int) -> bytearray:
        page = self._pages[number] = bytearray(self._pages.get(number, _ZEROS))
        if number in self._borrowed:
            self._borrowed.remove(number)
            self._evict_group(number)
        if number not in self._marks:
            self._unwatched[number] = page
        self._evict(number)
        return page

    def _borrow(self, numbers: range, block: memoryview) -> None:
        """Large data, such as a model's weights, is copied only where it is changed, and takes no miss in the TLB."""
        self._pages |= {number: block[n * PAGE_SIZE : (n + 1) * PAGE_SIZE] for n, number in enumerate(numbers)}
        self._borrowed.update(numbers)
        if self.tlb:
            for n, number in enumerate(numbers[::GROUP_PAGES]):
                self.tlb.enter_group(number << PAGE_BITS, block[n * _GROUP_SIZE : (n + 1) * _GROUP_SIZE])

    def _evict(self, number: int) -> None:
        if self.tlb:
            self.tlb.evict(number << PAGE_BITS)

    def _evict_group(self, number: int) -> None:
        """The entry of a neighbour may serve this page too."""
        for each in range(number & -GROUP_PAGES, (number & -GROUP_PAGES) + GROUP_PAGES):
            self._evict(each)

    def _load_past_tlb(self, address: int, size: int) -> int:
        assert self.tlb
        page = self._pages.get(address >> PAGE_BITS, _ZEROS)
        self.tlb.enter(address & ~_OFFSET, page, range(PAGE_SIZE), for_writes=False)
        return self.load(address, size)

    def _store_past_tlb(self, address: int, size: int, value: int) -> None:
        """The entry for writes gets the run of unwatched bytes around the address. Reads are likely to follow."""
        assert self.tlb
        self.store(address, size, value)
        number, offset = address >> PAGE_BITS, address & _OFFSET
        marks = self._marks.get(number, _ZEROS)
        self.tlb.enter(address & ~_OFFSET, self._pages[number], range(PAGE_SIZE), for_writes=False)
        if not marks[offset]:
            run = range(marks.rfind(1, 0, offset) + 1, marks.find(1, offset) % (PAGE_SIZE + 1))
            self.tlb.enter(address & ~_OFFSET, self._pages[number], run, for_writes=True)
