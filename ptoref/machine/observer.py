"""The host's side of asl/state/observer.asl: it fills in the Step of the instruction that is running."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, TypeVar

from ptoref.machine.environment import Environment
from ptoref.machine.memory import Memory
from ptoref.machine.records import Access, Lane, RegisterUse, Span, Step
from ptoref.machine.tiles import Tile

# A NamedTuple's own constructor takes twice as long, and these are made for every instruction.
_new = tuple.__new__

_Effect = TypeVar("_Effect")


def _with(effects: Sequence[_Effect], effect: _Effect) -> list[_Effect]:
    """A Step starts with an empty tuple for each of a block's lists, because most steps commit no block."""
    listed = effects if isinstance(effects, list) else list(effects)
    listed.append(effect)
    return listed


class Observer:
    def __init__(self, memory: Memory, copy_tile: Callable[[Any], Tile]) -> None:
        self._make_step: Callable[[], Step] | None = None
        self.environment = Environment()
        self._memory = memory
        self._copy_tile = copy_tile
        self._order: Sequence[int] = ()  # of the lanes of the running MGATHER_CAS

    @cached_property
    def step(self) -> Step:
        """The Step that is being filled in. Whoever runs an instruction sets it first, or uses `stepping_later`."""
        assert self._make_step
        return self._make_step()

    @contextmanager
    def stepping_later(self, make_step: Callable[[], Step]) -> Iterator[None]:
        """Makes the Step only when it is first needed, which for compiled code is when a note reaches Python."""
        self.__dict__.pop("step", None)
        self._make_step = make_step
        yield
        self._make_step = None

    def hosts(self) -> dict[str, Callable[..., Any]]:
        return {name: getattr(self, method.__name__) for name, method in HOSTS.items()}

    def register_read(self, selector: int, value: int) -> None:
        self.step.reads.append((selector, value))

    def register_write(self, selector: int, value: int) -> None:
        self.step.writes.append(_new(RegisterUse, (selector, value)))

    def access(self, address: int, size: int, value: int, is_store: bool) -> None:
        self.step.accesses.append(_new(Access, (address, size, value & (1 << 8 * size) - 1, is_store)))
        if is_store and self.step.stored_register is None:
            self.step.stored_register = value

    def operation(self, name: str) -> None:
        self.step.operation = name

    def source(self, tile: Any) -> None:
        self.step.sources = _with(self.step.sources, self._copy_tile(tile))

    def tile(self, tile: Any) -> None:
        self.step.tiles = _with(self.step.tiles, self._copy_tile(tile))

    def tile_store(self, address: int, length: int) -> None:
        self.step.stores = _with(self.step.stores, Span(address, self._memory.peek(address, length)))

    def scattered(self, lane: int, address: int, size: int, value: int) -> None:
        self.step.lanes = _with(self.step.lanes, Lane(lane, address, size, value, None))

    def swap(self, lane: int, address: int, size: int, value: int, expected: int) -> None:
        self.step.lanes = _with(self.step.lanes, Lane(lane, address, size, value, expected))

    def fence(self) -> None:
        self.step.is_fence = True

    def meeting(self, members: int) -> None:
        self.step.meeting = members

    def lane_in_turn(self, turn: int) -> int:
        if turn == 0:
            self._order = self.environment.swap_order(self.step.lanes)
        return self._order[turn]

    def timer(self, value: int) -> int:
        return self.environment.timer(value)

    def deadline(self, deadline: int, has_passed: bool, timer: int, others: int) -> bool:
        return self.environment.deadline(deadline, has_passed, timer, others)

    def load(self, address: int, size: int, value: int) -> int:
        return self.environment.load(address, size, value)

    def tile_read(self, address: int, length: int, offset: int) -> None:
        self.environment.before_tile_read(address, length, offset)


HOSTS: dict[str, Callable[..., Any]] = {
    "NoteRegisterRead": Observer.register_read,
    "NoteRegisterWrite": Observer.register_write,
    "NoteAccess": Observer.access,
    "NoteOperation": Observer.operation,
    "NoteSource": Observer.source,
    "NoteTile": Observer.tile,
    "NoteTileStore": Observer.tile_store,
    "NoteScatteredLane": Observer.scattered,
    "NoteSwapLane": Observer.swap,
    "NoteFence": Observer.fence,
    "NoteMeeting": Observer.meeting,
    "LaneInTurn": Observer.lane_in_turn,
    "SampleTimer": Observer.timer,
    "SampleDeadline": Observer.deadline,
    "SampleLoad": Observer.load,
    "BeforeTileRead": Observer.tile_read,
}
