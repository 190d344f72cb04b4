"""Keeps each PE's copy of the ASL's globals, and puts one of them in place."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ptoref.machine.state import State

if TYPE_CHECKING:
    from ptoref.asl.native.compiled_state import CompiledState

PES = range(4)


def members(pes: int) -> tuple[int, ...]:
    """The PEs of a set, in which bit n is PE n."""
    return tuple(pe for pe in PES if pes >> pe & 1)


class _Frame:
    """Where compiled code has a PE's globals."""

    def __init__(self, state: CompiledState, symbols: set[str]) -> None:
        self.state = state
        variables = sorted(
            (each for each in state.plan.variables.values() if each.symbol in symbols),
            key=lambda each: each.words.start,
        )
        self.loads: dict[str, Callable[[], Any]] = {
            each.symbol: state.bind(f"lambda: {each.load}") for each in variables
        }
        self.absent_symbols = symbols - self.loads.keys()
        spans: list[range] = []
        for words in (each.words for each in variables):
            is_adjacent = spans and spans[-1].stop == words.start
            spans.append(range(spans.pop().start, words.stop) if is_adjacent else words)
        self._views = [state.bytes[8 * span.start : 8 * span.stop] for span in spans]

    def read(self) -> list[bytes]:
        return list(map(memoryview.tobytes, self._views))

    def write(self, image: list[bytes]) -> None:
        for view, data in zip(self._views, image, strict=True):
            view[:] = data


class Contexts:
    """A PE that was last run by compiled code stays in that form, since the next to run it is likely the same."""

    def __init__(self, state: State) -> None:
        self.current = 0
        self._namespace = state.namespace
        names = [name for name in state.pe_variables if not isinstance(state[name], memoryview)]
        self._symbols = [state.symbol(name) for name in names]
        self._values = [{state.symbol(name): state.snapshot(name) for name in names} for _ in PES]
        self._images: list[list[bytes] | None] = [None for _ in PES]  # of the frame; each overrides those values
        self._frame: _Frame | None = None
        # An extension may have large arrays. Compiled code knows their addresses, so they cannot move.
        self._buffers = [state[name].cast("B") for name in state.pe_variables if name not in names]
        self._buffer_contents = [[view.tobytes() for view in self._buffers] for _ in PES]
        for pe in reversed(PES):
            self.switch(pe)
            state.pe.own_pe = pe

    def follow(self, compiled: CompiledState) -> None:
        """From now on, a switch may come while compiled code has the globals."""
        self._frame = self._frame or _Frame(compiled, set(self._symbols))

    def switch(self, pe: int) -> None:
        old, namespace, frame = self.current, self._namespace, self._frame
        if pe == old:
            return
        self.current, values, image = pe, self._values[pe], self._images[pe]
        is_compiled = frame and frame.state.is_entered
        self._images[old] = frame.read() if frame and is_compiled else None
        kept = frame.absent_symbols if frame and is_compiled else self._symbols
        self._values[old] = {symbol: namespace[symbol] for symbol in kept}

        if frame and image:
            frame.write(image)
            namespace.update(values if is_compiled else values | {each: load() for each, load in frame.loads.items()})
        elif frame and is_compiled:
            frame.state.exit()
            namespace.update(values)
            frame.state.enter()
        else:
            namespace.update(values)
        for n, view in enumerate(self._buffers):
            self._buffer_contents[old][n], view[:] = view.tobytes(), self._buffer_contents[pe][n]

    @contextmanager
    def visiting(self, pe: int) -> Iterator[None]:
        before = self.current
        self.switch(pe)
        try:
            yield
        finally:
            self.switch(before)

    def each(self) -> Iterator[int]:
        """Puts each PE in place in turn."""
        for pe in PES:
            with self.visiting(pe):
                yield pe
