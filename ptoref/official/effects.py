"""Listens to the official ASL, and fills in the Step of the instruction that is running."""

from array import array
from collections.abc import Callable, Iterable
from functools import partial
from itertools import product
from typing import Any

from ptoref.machine.memory import Memory
from ptoref.machine.pe_numbers import members
from ptoref.machine.records import Access, RegisterUse, Span, Step
from ptoref.machine.tiles import Tile
from ptoref.official.view import Descriptor, View

_QUEUES = {"_UQueue": 30, "_TQueue": 31}  # with the selector that pushes on each


def copy_tile(view: View, descriptor: Descriptor) -> Tile:
    call, info = view.official.function, descriptor.info
    bits = call("TileElementBits")(info.data_type)
    places = list(product(range(info.valid_rows), range(info.valid_columns)))
    read = call("StreamElement")
    values = [read(info, *place) & (1 << bits) - 1 for place in places]

    undefined: frozenset[int] = frozenset()
    if descriptor.quarters is not None:
        bit = call("StreamQuarterBit")
        undefined = frozenset(n for n, place in enumerate(places) if not descriptor.quarters >> bit(info, *place) & 1)
    elif not info.contents_defined:
        is_defined = call("StreamIsDefined")
        undefined = frozenset(n for n, place in enumerate(places) if not is_defined(info, *place))
    return Tile(
        dtype=view.function("TypeName")(call("StreamTypeCode")(info.data_type)),
        bits=bits,
        rows=info.valid_rows,
        columns=info.valid_columns,
        layout=view.function("LayoutName")(info.layout),
        capacity=info.capacity_bytes,
        is_predicate=call("StreamIsPredicate")(info),
        elements=array("Q", (0 if n in undefined else value for n, value in enumerate(values))),
        undefined=undefined,
        pes=members(view.function("SetOfMask")(descriptor.owners)),
    )


class _WatchedArray(list[int]):
    """An ASL array that reports each assignment, even one that changes nothing."""

    def __init__(self, values: Iterable[int], on_write: Callable[[int, int], object]) -> None:
        super().__init__(values)
        self._on_write = on_write

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(index, value)
        self._on_write(index, value)


class Listener:
    view: View

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._step: Step | None = None
        self._stored: set[int] = set()

    def hosts(self) -> dict[str, Callable[..., Any]]:
        return {
            "ReadMemoryByte": lambda address: self._memory.load(address, 1),
            "WriteMemoryByte": self._write_byte,
            "RecordLoadEvent": lambda address, size, value, _: self._access(address, size, value, False),
            "RecordStoreEvent": lambda address, size, value, _: self._access(address, size, value, True),
            "RecordAtomicEvent": self._atomic,
            "StreamNoteTile": lambda place: self._tile(self.view.kept_tile(place)),
            "StreamNoteSharedTile": lambda name: self._tile(self.view["SharedTiles"][name]),
        }

    def begin(self, step: Step) -> None:
        self._step = step
        self._stored.clear()
        official = self.view.official
        registers = official["_PEGPRs"]
        if not isinstance(registers[0], _WatchedArray):
            registers[0] = _WatchedArray(registers[0], self._write)
        for name, selector in _QUEUES.items():
            if not isinstance(official[name], _WatchedArray):
                # Assigning the global would make a plain copy.
                official.namespace[official.symbol(name)] = _WatchedArray(official[name], partial(self._push, selector))

    def end(self, operation: str | None) -> None:
        """A tile operation reports the bytes that it wrote, not each access."""
        step, self._step = self._step, None
        if step and operation:
            step.operation, step.accesses = operation, []
            starts = sorted(address for address in self._stored if address - 1 not in self._stored)
            ends = sorted(address + 1 for address in self._stored if address + 1 not in self._stored)
            step.stores = [Span(a, self._memory.read(a, b - a)) for a, b in zip(starts, ends, strict=True)]

    def _write_byte(self, address: int, value: int) -> None:
        self._stored.add(address)
        self._memory.store(address, 1, value)

    def _write(self, selector: int, value: int) -> None:
        if self._step:
            self._step.writes.append(RegisterUse(selector, value))

    def _push(self, selector: int, index: int, value: int) -> None:
        if index == 0:
            self._write(selector, value)

    def _access(self, address: int, size: int, value: int, is_store: bool) -> None:
        if self._step:
            self._step.accesses.append(Access(address, size, value & (1 << 8 * size) - 1, is_store))

    def _atomic(self, address: int, size: int, old: int, new: int, _: int, has_written: bool) -> None:
        self._access(address, size, old, False)
        if has_written:
            self._access(address, size, new, True)

    def _tile(self, descriptor: Descriptor) -> None:
        if self._step:
            self._step.tiles = [*self._step.tiles, copy_tile(self.view, descriptor)]
