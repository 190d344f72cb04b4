"""The official state under the names that our ASL gives it, which are those that the machine and the debugger use."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from types import SimpleNamespace
from typing import Any, NamedTuple

from ptoref.asl import Instance, Program
from ptoref.isa import Isa
from ptoref.machine.bindings import selections
from ptoref.machine.state import Parts

_ALIASES = {"PC": "_PC", "ReturnAddress": "_ReturnAddress", "Ring": "_CurrentACR", "Written": "StreamWritten"}
_FAMILIES = {"TileElement": "TEPL", "TileMemory": "TLSU", "TileMatrix": "CUBE"}
_FLAGS_AT, _PES, _ABSENT = 32, 4, -1


class Queue(NamedTuple):
    values: list[int]
    depth: int


class Descriptor(NamedTuple):
    allocated: bool
    rows: int
    columns: int
    owners: int
    info: Any  # the official record
    quarters: int | None = None  # those of a shared tile that have been written
    lanes: int = 0  # the elements lie in `info`, so a snapshot has no cells to save


@cache
def _operation_names(isa: Isa) -> dict[tuple[str, int], str]:
    return {(each.operation.family, each.selector): each.name for each in selections(isa)}


class View(Parts):
    """Stands in for an Instance of our ASL. A name that it does not translate is looked up in the official state."""

    def __init__(self, official: Instance, ours: Instance, isa: Isa) -> None:
        self.official = official
        self.program: Program = ours.program  # for the labels of enumerations, which have the same order in both
        self.variables = official.variables
        self.snapshot = official.snapshot
        self._isa = isa
        self._readers: dict[str, Callable[[], Any]] = {
            "Flags": official.function("ScalarFPFlags"),
            "Cycle": lambda: official["_SystemRegisters"].cycle,
            "GPR": lambda: official["_PEGPRs"][0],
            "QueueT": lambda: Queue(official["_TQueue"], official.function("StreamQueueDepth")(True)),
            "QueueU": lambda: Queue(official["_UQueue"], official.function("StreamQueueDepth")(False)),
            "Block": official.function("StreamBlockNow"),
            "Header": self._header,
            "Operands": self._operands,
            "Absent": lambda: _ABSENT,
            "Published": lambda: list(map(official.function("StreamIsPublished"), official["_SharedTiles"])),
            "SharedTiles": lambda: _SharedTiles(official),
            "Slots": tuple,
            "Offers": tuple,
        }
        self._functions: dict[str, Callable[..., Any]] = {
            "SetGPR": self._set_register,
            "AbandonBlock": official.function("ResetBundleControlState"),
            "PendingOperation": self._pending_operation,
            "NamedTile": lambda name: self.kept_tile(official.function("StreamPlace")(name)),
            "ReadSystemRegister": self._system_register,
            "SetOfMask": ours.function("SetOfMask"),
            "TypeName": ours.function("TypeName"),
            "LayoutName": ours.function("LayoutName"),
        }

    def __getitem__(self, name: str) -> Any:
        reader = self._readers.get(name)
        return reader() if reader else self.official[_ALIASES.get(name, name)]

    def __setitem__(self, name: str, value: Any) -> None:
        if name == "Flags":
            registers = self.official.snapshot("_SystemRegisters")
            registers.core_state ^= (self["Flags"] ^ value) << _FLAGS_AT
            name, value = "_SystemRegisters", registers
        self.official[_ALIASES.get(name, name)] = value

    def function(self, name: str) -> Callable[..., Any]:
        return self._functions.get(name) or self.official.function(name)

    def kept_tile(self, place: int) -> Descriptor:
        info = self.official["StreamTiles"][place]
        return Descriptor(info.allocated, info.rows, info.columns, self.official["StreamOwners"][place], info)

    def _set_register(self, register: int, value: int) -> None:
        for pe in range(_PES):
            self.official.function("WritePEGPR")(pe, register, value)

    def _system_register(self, ring: int, name: str) -> int:
        address = _system_addresses(self._isa)[name]
        in_force = self.official["_CurrentACR"]
        self.official["_CurrentACR"] = 0  # which may read them all
        value: int = self.official.function("ReadSystemRegisterAddress")(ring << 12 | address)
        self.official["_CurrentACR"] = in_force
        return value

    def _pending_operation(self) -> str:
        official = self.official
        if not official.function("StreamIsTileBlock")():
            return ""
        operation = official["_BundleOperation"]
        kind = official.program.labels("BundleOperationClass")[operation.operation_class].partition("_")[2]
        return _operation_names(self._isa)[_FAMILIES[kind], official.function("BundleSelectorCode")(operation)]

    def _header(self) -> SimpleNamespace:
        operands, is_given = self._operands(), self.official.function("StreamHasDimension")
        dimensions = enumerate(self.official["_BundleDimensions"])
        return SimpleNamespace(
            **{f"lb{n}": value if is_given(n) else _ABSENT for n, value in dimensions},
            has_registers=self.official["_BundleScalarBindings"][0].valid,
            sources=len(operands.sources),
            destinations=len(operands.hands),
            shared=len(operands.shared),
        )

    def _operands(self) -> SimpleNamespace:
        registers = self.official["_BundleScalarBindings"][0]
        tiles = [each for each in self.official["_BundleTileBindings"] if each.valid]
        destinations = [each for each in tiles if each.destination_valid]
        return SimpleNamespace(
            registers=[registers.source0, registers.source1, registers.source2],
            sources=[name for each in tiles for name in _sources(each)],
            hands=[each.destination_hand for each in destinations],
            capacities=[self.official.function("TileSizeCodeBytes")(each.destination_size) for each in destinations],
            shared=[each.shared_id for each in self.official["_BundleSharedBindings"] if each.valid],
        )


class _SharedTiles(Sequence[Descriptor]):
    def __init__(self, official: Instance) -> None:
        self._exists, self._tiles = official["StreamSharedExists"], official["_SharedTiles"]

    def __len__(self) -> int:
        return len(self._tiles)

    def __getitem__(self, name: Any) -> Any:
        shared = self._tiles[name]
        info = shared.tile
        return Descriptor(
            self._exists[name], info.rows, info.columns, shared.allocation_mask, info, shared.initialized_mask
        )


def _sources(binding: Any) -> Iterator[int]:
    if binding.source0_valid:
        yield binding.source0
    if binding.source1_valid:
        yield binding.source1


@cache
def _system_addresses(isa: Isa) -> dict[str, int]:
    return {name.partition("_ACR")[0]: each.address for name, each in isa.system_registers.items()}
