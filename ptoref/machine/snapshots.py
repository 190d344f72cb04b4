"""Copies of a machine's whole state, to which it can go back."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from ptoref.errors import InputError
from ptoref.machine import tlb
from ptoref.machine.faults import TimedFault
from ptoref.machine.processor import Processor
from ptoref.machine.state import CELL_BANKS, State
from ptoref.machine.streams.four_streams import FourStreams, Progress

# Far too large to copy whole. Of the cells, only those of tiles that exist are kept.
_LEFT_OUT = (*CELL_BANKS, tlb.TABLE)

Chunks = Mapping[Any, bytes]


@dataclass(frozen=True)
class Snapshot:
    block_type: type  # It tells translations of the ASL apart, since each has its own class for this record.
    steps: int
    exit_status: int | None
    latest_fault: TimedFault | None
    variables: Mapping[str, Any]
    buffers: Chunks  # the ASL's other large arrays, by name
    cells: Chunks  # by the first cell of each tile
    pages: Chunks  # by address
    supplied: tuple[int, ...] | None  # the bytes that a listing's program may read
    pes: Sequence[Mapping[str, Any]] = ()  # the variables of each PE that has a stream of its own
    progress: Progress | None = None  # of those streams

    def bytes_beyond(self, other: "Snapshot | None") -> int:
        """The memory that this snapshot takes and does not share with `other`."""
        others = (other.buffers, other.cells, other.pages) if other else ({}, {}, {})
        pairs = zip((self.buffers, self.cells, self.pages), others, strict=True)
        return sum(len(data) for own, theirs in pairs for key, data in own.items() if theirs.get(key) is not data)


def take(machine: Processor, earlier: Snapshot | None = None) -> Snapshot:
    """What has not changed since `earlier` is shared with it."""
    state = machine.state
    buffers = {name: state[name] for name in state.variables if isinstance(state[name], memoryview)}
    small_buffers = ((name, view.tobytes()) for name, view in buffers.items() if name not in _LEFT_OUT)
    # This comes first, since a switch between PEs sets a reservation aside.
    pes = [_pe_variables(state) for _ in machine.streams.each()] if machine.pes > 1 else ()
    return Snapshot(
        block_type=type(state.pe.block),
        steps=machine.steps,
        exit_status=machine.exit_status,
        latest_fault=machine.faults.latest,
        variables={name: state.snapshot(name) for name in state.variables if name not in buffers},
        buffers=_share(small_buffers, earlier.buffers if earlier else {}),
        cells=_share(((base, view.tobytes()) for base, view in _tile_cells(machine)), earlier.cells if earlier else {}),
        pages=_share(machine.memory.pages(), earlier.pages if earlier else {}),
        supplied=machine.memory.supplied(),
        pes=pes,
        progress=deepcopy(machine.streams.progress),
    )


def restore(machine: Processor, snapshot: Snapshot) -> None:
    state = machine.state
    if snapshot.block_type is not type(state.pe.block):
        raise InputError("this snapshot is of a machine with another target, profile, extension, numerics or pes")
    for _, view in _tile_cells(machine):
        view.cast("B")[:] = bytes(view.nbytes)
    for name, value in snapshot.variables.items():
        state[name] = value
    for name, data in snapshot.buffers.items():
        state[name].cast("B")[:] = data
    for interrupts in machine.streams.interrupts_by_pe:
        interrupts.reconsider()
    if isinstance(machine.streams, FourStreams) and snapshot.progress:
        machine.streams.progress = deepcopy(snapshot.progress)
        for pe in machine.streams.each():
            for name, value in snapshot.pes[pe].items():
                state[name] = memoryview(value).cast(state[name].format) if name in snapshot.buffers else value
    for base, view in _tile_cells(machine):
        view.cast("B")[:] = snapshot.cells[base]
    machine.memory.restore(snapshot.pages)
    machine.memory.restore_supplied(snapshot.supplied)
    machine.steps, machine.exit_status = snapshot.steps, snapshot.exit_status
    machine.faults.latest, machine.is_torn = snapshot.latest_fault, False
    machine.forget_code()  # It may include the place where the program ends.


def _pe_variables(state: State) -> dict[str, Any]:
    copies = {name: state.snapshot(name) for name in state.pe_variables}
    return {name: value.tobytes() if isinstance(value, memoryview) else value for name, value in copies.items()}


def _tile_cells(machine: Processor) -> Iterator[tuple[int, memoryview]]:
    state = machine.state
    tiles = [tile for _ in machine.streams.each() for tile in state.pe.slots]
    tiles += (*state.core.shared_tiles, *(each.source for each in state.core.offers))
    return ((tile.base, state.core.cells_of(tile)) for tile in tiles if tile.allocated and tile.lanes)


def _share(chunks: Iterator[tuple[Any, bytes]], earlier: Chunks) -> Chunks:
    return {key: earlier[key] if earlier.get(key) == data else data for key, data in chunks}
