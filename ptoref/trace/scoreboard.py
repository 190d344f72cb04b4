"""A checker for testbenches, such as cocotb's, that take each commit as it happens."""

import warnings
import weakref
from collections.abc import Mapping, Sequence
from types import TracebackType
from typing import Any, Self

from ptoref.errors import PtorefError
from ptoref.files import StrPath
from ptoref.isa.targets import choose_target
from ptoref.machine.loading import as_image
from ptoref.machine.machine import Machine
from ptoref.trace.checker import Checker
from ptoref.trace.commit import Record
from ptoref.trace.report import Mismatch, Report, counted


class Scoreboard:
    """Raises Mismatch at the first commit that differs or lacks an effect, and again at every call after that.

    `program` is bytes or a path, for the target `isa`, or a Machine that is about to run. The other options are those
    of Checker. Only `finish`, which leaving a `with` block calls, can tell that the RTL stopped early. A
    scoreboard that is dropped before its program has ended, with no call of `finish`, gives a RuntimeWarning.
    """

    def __init__(
        self, program: Machine | bytes | StrPath, base: int = 0, isa: str | None = None, **options: Any
    ) -> None:
        if isinstance(program, Machine):
            self.machine = program
        else:
            image = as_image(program, base)
            self.machine = Machine(isa=choose_target(image, isa))
            self.machine.load(image)
        self._checker = Checker(self.machine, "commit", **options)
        self._commits = 0
        self._failure: Exception | None = None
        self._when_dropped = weakref.finalize(self, _warn_unless_done, self._checker)

    @property
    def done(self) -> bool:
        """Whether the program has ended and nothing is owed, so that any further record is one too many."""
        return self._checker.window.done

    def commit(self, record: Mapping[str, Any] | None = None, /, **fields: Any) -> None:
        """Takes the fields of one trace record. A number is whatever `int` accepts, and tile data may be bytes."""
        if self._failure:
            raise self._failure
        self._commits += 1
        try:
            plain = {str(key): _plain(value) for key, value in dict(record or {}, **fields).items()}
            self._checker.feed(self._commits, plain)
            self._checker.require_sound()
        except (Mismatch, PtorefError) as failure:
            self._when_dropped.detach()
            self._failure = failure
            raise

    def late(
        self, block_tag: Any, *, tiles: Sequence[Record] = (), stores: Sequence[Record] = (), flags: Any = 0
    ) -> None:
        """Takes some of the results of the block whose commit has this tag."""
        self.commit(type="late", block_tag=block_tag, tiles=tiles, stores=stores, flags=flags)

    def agent_write(self, address: int, data: bytes) -> None:
        """Another agent, such as DMA, has written to memory, after all the commits so far."""
        self.commit(type="agent_write", stores=[{"addr": address, "data": data}])

    def finish(self) -> Report:
        """The RTL has stopped. Raises Mismatch unless the program has ended too, and has ended well."""
        self._when_dropped.detach()
        if self._failure:
            raise self._failure
        try:
            return self._checker.finish()
        except (Mismatch, PtorefError) as failure:
            self._failure = failure
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        self._when_dropped.detach()
        if kind is None:
            self.finish()


def _warn_unless_done(checker: Checker) -> None:
    """No exception can leave a finaliser, so a warning is all that a dropped scoreboard can give."""
    if not checker.window.done:
        checked = counted(checker.comparison.steps, "instruction")
        message = f"a Scoreboard was dropped after {checked}, before its program ended; call finish() to fail the check"
        warnings.warn(message, RuntimeWarning, stacklevel=1)


def _plain(value: Any) -> Any:
    """A signal's value as an integer. An x or a z matters only if the field turns out to be valid."""
    if isinstance(value, str | float) or not hasattr(value, "__int__"):
        return value
    try:
        return int(value)
    except ValueError:
        return "x"
