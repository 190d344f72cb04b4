"""Collects a kernel's statements while its Python runs, and refuses what would not mean what it seems to."""

import dis
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, NamedTuple, NoReturn, Protocol

from ptoref.kernel import ir
from ptoref.kernel.capacity import require_room
from ptoref.kernel.elements import ElementType
from ptoref.kernel.errors import KernelError, here, user_frame
from ptoref.kernel.rules import Rules
from ptoref.kernel.storage import Storage


class InsertionPoint(NamedTuple):
    """A point of the program at which statements can be inserted later."""

    open: list[list[ir.Statement]]
    statement: ir.Statement  # a placeholder, which does nothing
    mask: str
    time: int


class Library(Protocol):
    """The functions of library.py that tiles and arrays call. Each takes the recorder first."""

    function: Callable[..., Any]
    ufunc_method: Callable[..., Any]
    array_function: Callable[..., Any]
    operand: Callable[..., Any]
    converted: Callable[..., Any]
    reduced: Callable[..., Any]
    with_new_axes: Callable[..., Any]
    stored: Callable[..., Any]
    copied: Callable[..., Any]
    assign: Callable[..., Any]


class Recorder:
    def __init__(self, rules: Rules, library: Library, check_bounds: bool) -> None:
        self.isa = rules.isa
        self.rules = rules
        self.library = library
        self.streams = rules.pes  # 4 if each PE follows a stream of its own, and otherwise 1
        self.check_bounds = check_bounds
        self.open: list[list[ir.Statement]] = [[]]  # the bodies that are being written, outermost first
        self.loops = 0
        self.epoch = 0  # counts the points at which control flow may have changed any scalar
        self.mask = ir.ALL_PES
        self.storages: dict[str, Storage] = {}
        self.shared_tiles = 0
        self.clock = 0  # counts the writes to memory
        self.written_anywhere_at = 0  # the clock at the latest write whose array is unknown
        self._copies: set[ir.Tile] = set()
        self._broken: KernelError | None = None

    def add(self, statement: ir.Statement) -> None:
        if self._broken:
            raise self._broken
        if isinstance(statement, ir.Block):
            statement.mask = self.mask
            for tile in statement.results:
                tile.mask = self.mask
            require_room(self.rules, statement, self._copies)
            if self.streams > 1 and (statement.operation == "GMOV" or statement.shared):
                self.note_write(None)  # The PEs may meet here, and then see each other's stores.
        elif isinstance(statement, ir.Copy):
            self._copies.update(statement.results)
        if isinstance(statement, ir.Block | ir.Copy):
            self._require_on_these_pes(statement)
        self.open[-1].append(statement)

    def _require_on_these_pes(self, statement: ir.Block | ir.Copy) -> None:
        for tile in statement.sources:
            if int(self.mask, 2) & ~int(tile.mask, 2):
                raise KernelError(
                    f"a tile that was made under the mask {tile.mask} is read under {self.mask}; "
                    "pass it through memory or a shared tile"
                )
        for tile in statement.results:
            if tile.mask != self.mask:
                raise KernelError(f"a tile that was made under the mask {tile.mask} is changed under {self.mask}")

    def temporary(self, shape: tuple[int, ...], element: ElementType) -> Storage:
        name = f"__array{len(self.storages)}"
        self.storages[name] = Storage(name, shape, element, copies=self.streams)
        return self.storages[name]

    def note_write(self, storage: Storage | None) -> None:
        self.clock += 1
        if storage:
            storage.written_at = self.clock
        else:
            self.written_anywhere_at = self.clock

    def mark(self) -> InsertionPoint:
        statement = ir.Compute("c.movr {0}", (0,), ir.Register(), here())
        self.add(statement)
        return InsertionPoint(list(self.open), statement, self.mask, self.clock)

    @contextmanager
    def recording_apart(self, mark: InsertionPoint | None = None) -> Iterator[list[ir.Statement]]:
        """Records statements in a separate list. With a mark, that list is then inserted at the mark."""
        saved, body = (self.open, self.mask), list[ir.Statement]()
        self.open, self.mask = ([*mark.open, body], mark.mask) if mark else ([*self.open, body], self.mask)
        try:
            yield body
        finally:
            self.open, self.mask = saved
        if mark:
            at = mark.open[-1].index(mark.statement)
            mark.open[-1][at:at] = body

    def finished(self) -> list[ir.Statement]:
        if self._broken:
            raise self._broken
        if len(self.open) > 1:
            raise KernelError("the kernel is still inside a loop or a branch")
        return self.open[0]

    @contextmanager
    def inside(self, body: list[ir.Statement], is_loop: bool) -> Iterator[None]:
        """Records the body of a loop or a branch, and refuses Python names that seem to carry a value through it."""
        frame, site = user_frame(), here()
        before, start = dict(frame.f_locals), frame.f_lasti
        self.open.append(body)
        self.loops += is_loop
        self.epoch += is_loop
        try:
            yield
            now = frame.f_locals
            rebound = {name for name, value in before.items() if now.get(name, value) is not value}
            # A value that was made in the body is refused anyway, where it is used.
            outliving = {name for name in rebound if not (isinstance(now[name], Value) and now[name]._scope is body)}
            carried = _read_first(frame, rebound, start)
            if name := carried or (None if is_loop else _read_first(frame, outliving, frame.f_lasti)):
                raise KernelError(
                    f"`{name}` is bound anew in here, but Python runs this body just once, to record it; "
                    f"make it a tile or a k.scalar(), and change it in place: `{name}[:] = ...` or `{name} += ...`",
                    site,
                )
        except BaseException:
            self._broken = KernelError(
                "Python left this body early, by break, return or an exception; k.break_if() leaves a loop", site
            )
            raise
        finally:
            self.open.pop()
            self.loops -= is_loop
            self.epoch += 1


def _read_first(frame: FrameType, variables: set[str], start: int) -> str | None:
    """One of the variables that the code after offset `start` reads before it binds it, as `x = x + 1` does."""
    unseen = set(variables)
    for instruction in dis.get_instructions(frame.f_code) if unseen else ():
        # One instruction may do two things, as STORE_FAST_LOAD_FAST does.
        verbs = re.findall("(LOAD|STORE)_(?:FAST|NAME|DEREF|GLOBAL)(?!_AND_CLEAR)", instruction.opname)
        names = instruction.argval if isinstance(instruction.argval, tuple) else (instruction.argval,)
        for verb, name in zip(verbs, names, strict=False) if instruction.offset > start else ():
            if name in unseen and verb == "LOAD":
                return str(name)
            unseen.discard(name)
    return None


class Value:
    """Something that the kernel computes when it runs."""

    __array_ufunc__: Any = None  # This makes `np.float32(2) * value` call our reflected operator.

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._scope = recorder.open[-1]
        self._site = here()

    def _require_visible(self, recorder: Recorder) -> None:
        if recorder is not self._recorder:
            raise KernelError(f"{self!r} belongs to another kernel")
        if not any(self._scope is body for body in recorder.open):
            raise KernelError(
                f"{self!r} was made on line {self._site.line}, in a loop or a branch that has ended; "
                "make it before that, and change it in place with `x[:] = ...` or `x += ...`"
            )

    def __bool__(self) -> NoReturn:
        raise KernelError(f"{self!r} has no value until the kernel runs; use `with k.when(...)` or k.break_if(...)")

    def __iter__(self) -> NoReturn:
        raise KernelError(f"{self!r} has no value until the kernel runs, so Python cannot iterate over it")
