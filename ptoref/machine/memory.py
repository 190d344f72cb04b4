"""Guest memory: sparse, little-endian, and shared by the Python backend and compiled code."""

import ctypes
from collections.abc import Callable, Iterator, Mapping, Sequence
from struct import Struct
from struct import error as PastPageEnd
from typing import Any, NamedTuple

from ptoref.errors import InputError
from ptoref.image.model import ADDRESS_SPACE
from ptoref.machine.byte_ranges import ByteRanges
from ptoref.machine.tlb import GROUP_PAGES, PAGE_BITS, PAGE_SIZE, Buffer, Tlb, only_when_compiled

__all__ = ["PAGE_BITS", "PAGE_SIZE", "Memory", "pieces"]

_OFFSET = PAGE_SIZE - 1
_FEWEST_BORROWED_PAGES = 2

# Stands for every page that was never written, and for the marks of every page that nobody watches.
_ZEROS = bytearray(PAGE_SIZE)
_FORMATS = {1: Struct("<B"), 2: Struct("<H"), 4: Struct("<I"), 8: Struct("<Q")}
_UNPACK: dict[int, Callable[[Buffer, int], tuple[int]]] = {size: f.unpack_from for size, f in _FORMATS.items()}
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


class _Extent(NamedTuple):
    """Pages that lie together in the host's memory too. They are all in one group of the TLB."""

    numbers: range
    data: Buffer
    is_borrowed: bool = False  # It must be copied before it is written.


class Memory:
    """A 64-bit address space that reads as zero. With `ram`, only the addresses below it exist.

    Where a program's file lacks its data, zeros would be wrong. `require_supplied` then has each load of a byte that
    nobody has written reported to `on_unsupplied_load`.
    """

    def __init__(self, ram: int | None = None) -> None:
        if ram is not None and not 1 <= ram <= ADDRESS_SPACE:
            raise InputError(f"the RAM size is {ram}; it must be 1 to 2**64")
        self.ram = ram
        self.end = ADDRESS_SPACE if ram is None else ram
        self.on_watched_write: Callable[[int, int], None] = lambda address, length: None
        self.on_unsupplied_load: Callable[[int], None] = lambda address: None
        self._supplied: ByteRanges | None = ByteRanges()  # None once a program has come with all its data
        self._requires_supplied = False
        # All of these are by page number.
        self._extents: dict[int, _Extent] = {}  # for each page that has been written or mapped
        self._marks: dict[int, bytearray] = {}  # for each watched page, 1 at each watched byte
        self._pages: dict[int, Buffer] = {}  # each page that Python has reached so far, and may read with no check
        self._unwatched: dict[int, Buffer] = {}  # those of them that Python may store to with no bookkeeping
        self.tlb: Tlb | None = None

    def read(self, address: int, length: int) -> bytes:
        address, length = self.require_range("read", address, length)
        return self.peek(address, length)

    def peek(self, address: int, length: int) -> bytes:
        """Reads what an instruction has accessed, which may wrap, or be a device beyond the RAM."""
        if (offset := address & _OFFSET) + length <= PAGE_SIZE:
            return bytes(self._page(address >> PAGE_BITS)[offset : offset + length])
        return b"".join(self._page(number)[start:end] for number, start, end in pieces(address, length))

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
        if length:
            self._supply(address, length)
            self._replace(numbers, view, is_borrowed=copy_on_write)

    def clear(self, address: int, length: int) -> None:
        """Zeroes a range, in time that depends on the pages in use and not on its length."""
        numbers = range(address >> PAGE_BITS, (address + length >> PAGE_BITS) + 1)
        candidates = numbers if length >> PAGE_BITS < len(self._extents) else self._extents
        for number in [each for each in candidates if each in numbers and each in self._extents]:
            start, end = max(address, number << PAGE_BITS), min(address + length, (number + 1) << PAGE_BITS)
            if start < end:
                self._write(start, bytes(end - start))
        self._supply(address, length)

    def assume_zero(self, address: int, length: int) -> None:
        """Lets a program read zeros from those bytes of this range that its file lacks. No byte changes."""
        self._supply(*self.require_range("assume zero", address, length))

    def require_supplied(self, is_required: bool) -> None:
        """A program is about to be loaded, whose file lacks its data or does not."""
        self.restore_supplied((self._supplied or ByteRanges()).edges if is_required else None)

    def is_supplied(self, address: int) -> bool:
        return bool(self._readable_around(address))

    def supplied(self) -> tuple[int, ...] | None:
        """What `restore_supplied` takes."""
        return tuple(self._supplied.edges) if self._supplied and self._requires_supplied else None

    def restore_supplied(self, edges: Sequence[int] | None) -> None:
        self._supplied, self._requires_supplied = None if edges is None else ByteRanges(edges), edges is not None
        if self._requires_supplied:
            self._pages.clear()
            self._unwatched.clear()
            if self.tlb:
                self.tlb.evict_all()

    def load(self, address: int, size: int) -> int:
        """Reads 1, 2, 4 or 8 bytes. The caller has checked that they exist."""
        try:
            page = self._pages.get(address >> PAGE_BITS) or self._page_to_load_from(address, size)
            return _UNPACK[size](page, address & _OFFSET)[0]
        except PastPageEnd:
            self._page_to_load_from(address, size)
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
            if number not in self._marks:
                if number in self._extents:
                    self._evict(self._own(number).numbers)  # The entry of any page in it may serve this page too.
                self._marks[number] = bytearray(PAGE_SIZE)
                self._unwatched.pop(number, None)
            self._marks[number][start:end] = b"\1" * (end - start)
            if self.tlb:
                self.tlb.evict(number)

    def pages(self) -> Iterator[tuple[int, bytes]]:
        """The address and content of each page that has been written, in ascending order."""
        for number in sorted(self._extents):
            yield number << PAGE_BITS, bytes(self._page(number))

    def restore(self, pages: Mapping[int, bytes]) -> None:
        """Goes back to what `pages()` gave earlier."""
        for address in {number << PAGE_BITS for number in self._extents}.union(pages):
            number, content = address >> PAGE_BITS, bytes(pages.get(address, _ZEROS))
            if number not in self._extents or bytes(self._page(number)) != content:
                self._write(address, content)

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

    def _page(self, number: int) -> Buffer:
        if page := self._pages.get(number):
            return page
        if not (extent := self._extents.get(number)):
            return _ZEROS
        start = number - extent.numbers.start << PAGE_BITS
        page = extent.data if len(extent.numbers) == 1 else memoryview(extent.data)[start : start + PAGE_SIZE]
        if self._are_readable(range(number, number + 1)):
            self._pages[number] = page
        return page

    def _page_to_load_from(self, address: int, size: int) -> Buffer:
        if self._requires_supplied and (readable := self._readable_around(address)).stop < address + size:
            self.on_unsupplied_load(readable.stop)
        return self._page(address >> PAGE_BITS)

    def _supply(self, address: int, length: int) -> None:
        if self._supplied:
            self._supplied.add(address, address + length)

    def _readable_around(self, address: int) -> range:
        return self._supplied.around(address) if self._supplied and self._requires_supplied else range(ADDRESS_SPACE)

    def _are_readable(self, numbers: range) -> bool:
        """Whether a load from anywhere in these pages needs no check."""
        start, stop = numbers.start << PAGE_BITS, numbers.stop << PAGE_BITS
        return not self._requires_supplied or self._readable_around(start).stop >= stop

    def _write(self, address: int, content: bytes) -> None:
        self._supply(address, len(content))
        if len(content) >= _FEWEST_BORROWED_PAGES * PAGE_SIZE and self._borrow(address, content):
            return
        done, watched = 0, False
        for number, start, end in pieces(address, len(content)):
            self._writable_page(number)[start:end] = content[done : done + end - start]
            done += end - start
            watched = watched or (number in self._marks and self._marks[number].find(1, start, end) >= 0)
        if watched:
            self.on_watched_write(address, len(content))

    def _borrow(self, address: int, content: bytes) -> bool:
        """Writes large data, such as weights, without copying it, if its pages are unused or only borrowed."""
        head = -address % PAGE_SIZE
        numbers = range(address + head >> PAGE_BITS, address + len(content) >> PAGE_BITS)
        in_use = self._extents.keys() & numbers
        if not (self._marks.keys().isdisjoint(numbers) and all(self._extents[each].is_borrowed for each in in_use)):
            return False
        end = head + len(numbers) * PAGE_SIZE
        self._replace(numbers, _as_if_writable(content)[head:end], is_borrowed=True)
        self._write(address, content[:head])
        self._write(address + end, content[end:])
        return True

    def _writable_page(self, number: int) -> Buffer:
        if page := self._unwatched.get(number):
            return page
        self._own(number)
        page = self._page(number)
        if number in self._pages and number not in self._marks:
            self._unwatched[number] = page
        return page

    def _own(self, number: int) -> _Extent:
        """The extent of a page, once it has been made or copied so that it may be written."""
        extent = self._extents.get(number)
        if extent is None:
            self._install(extent := _Extent(range(number, number + 1), bytearray(PAGE_SIZE)))
        elif extent.is_borrowed:
            self._install(extent := _Extent(extent.numbers, bytearray(extent.data)))
        return extent

    def _replace(self, numbers: range, data: memoryview, is_borrowed: bool) -> None:
        """Makes `data` the content of these pages. They are entered in the TLB now, since misses would cost more."""
        for edge in numbers[0], numbers[-1]:
            if (old := self._extents.get(edge)) and not (old.numbers[0] in numbers and old.numbers[-1] in numbers):
                for number in old.numbers:  # Some of its pages stay, so it is split up.
                    self._install(_Extent(range(number, number + 1), self._page(number), old.is_borrowed))
        for group in range(numbers.start & -GROUP_PAGES, numbers.stop, GROUP_PAGES):
            part = range(max(group, numbers.start), min(group + GROUP_PAGES, numbers.stop))
            start = part.start - numbers.start << PAGE_BITS
            self._install(extent := _Extent(part, data[start : start + len(part) * PAGE_SIZE], is_borrowed))
            if self.tlb:
                self.tlb.enter_pages(part, extent.data, for_writes=not is_borrowed)

    def _install(self, extent: _Extent) -> None:
        numbers = extent.numbers
        for number in self._pages.keys() & numbers:
            del self._pages[number]
            self._unwatched.pop(number, None)
        self._extents.update(dict.fromkeys(numbers, extent))
        self._evict(numbers)

    def _evict(self, numbers: range) -> None:
        if self.tlb:
            self.tlb.evict_pages(numbers)

    def _load_past_tlb(self, address: int, size: int) -> int:
        self._enter(address)
        return self.load(address, size)

    def _store_past_tlb(self, address: int, size: int, value: int) -> None:
        self.store(address, size, value)
        self._enter(address)

    def _enter(self, address: int) -> None:
        """Has the TLB serve this address, and as much as it can of the memory around it."""
        assert self.tlb
        number, offset = address >> PAGE_BITS, address & _OFFSET
        extent = self._extents.get(number) or _Extent(range(number, number + 1), _ZEROS, is_borrowed=True)
        if self._marks.keys().isdisjoint(extent.numbers) and self._are_readable(extent.numbers):
            self.tlb.enter_pages(extent.numbers, extent.data, for_writes=not extent.is_borrowed)
            return
        # Loads are served only within a run of supplied bytes, and stores only where nobody watches those.
        page, marks = self._page(number), self._marks.get(number, _ZEROS)
        readable, base = self._readable_around(address), address - offset
        start, stop = max(readable.start - base, 0), min(readable.stop - base, PAGE_SIZE)
        if start < stop:
            self.tlb.enter(number, page, range(start, stop), for_writes=False)
        if start < stop and not (extent.is_borrowed or marks[offset]):
            start, stop = max(start, marks.rfind(1, 0, offset) + 1), min(stop, marks.find(1, offset) % (PAGE_SIZE + 1))
            self.tlb.enter(number, page, range(start, stop), for_writes=True)
