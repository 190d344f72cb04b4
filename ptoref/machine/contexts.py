"""Keeps each PE's copy of the ASL's globals, which is its context, and puts one of them in place."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ptoref.asl.native.channel import address_of
from ptoref.machine.driver_state import DriverState
from ptoref.machine.pe_numbers import PES, members
from ptoref.machine.state import State

if TYPE_CHECKING:
    from ptoref.asl.native.compiled_state import CompiledState


class _Span:
    """Bytes that compiled code knows by their address, so that a switch must copy them."""

    def __init__(self, view: memoryview) -> None:
        self._view = view
        self._copies = memoryview(bytearray(view.tobytes() * len(PES)))

    def save(self, pe: int) -> None:
        self._copy_of(pe)[:] = self._view

    def restore(self, pe: int) -> None:
        self._view[:] = self._copy_of(pe)

    def table_entry(self) -> tuple[int, int, int]:
        """As switching.asl has it."""
        return address_of(self._view), len(self._view), address_of(self._copies)

    def _copy_of(self, pe: int) -> memoryview:
        return self._copies[pe * len(self._view) : (pe + 1) * len(self._view)]


class _CompiledContexts:
    """The contexts as compiled code has them: as copies of parts of its frame."""

    def __init__(self, state: CompiledState, symbols: set[str], buffers: list[_Span]) -> None:
        self.state, self._driver = state, DriverState(state)
        variables = [each for each in state.plan.variables.values() if each.symbol in symbols]
        self._loads: dict[str, Callable[[], Any]] = {
            each.symbol: state.bind(f"lambda: {each.load}") for each in variables
        }
        self.python_only_symbols = symbols - self._loads.keys()
        runs = _joined(each.words for each in variables)
        self._spans = [_Span(state.bytes[8 * run.start : 8 * run.stop]) for run in runs]

        spans = [*self._spans, *buffers]
        for at, word in enumerate(word for span in spans for word in span.table_entry()):
            self._driver.context_spans[at] = word
        self._driver.context_span_count = len(spans)

    def save(self, pe: int) -> bool:
        """Saves the context that is in place. Says whether it fits in the frame."""
        if not self.state.enter():
            return False
        for span in self._spans:
            span.save(pe)
        self.state.exit()
        return True

    def values_of(self, pe: int) -> dict[str, Any]:
        for span in self._spans:
            span.restore(pe)
        return {symbol: load() for symbol, load in self._loads.items()}

    def take_saved_pes(self) -> tuple[int, ...]:
        """The PEs that compiled code has saved since the last call."""
        saved, self._driver.saved_pes = self._driver.saved_pes, 0
        return members(saved)


def _joined(ranges: Iterable[range]) -> list[range]:
    """In order, with those that touch made one."""
    joined: list[range] = []
    for each in sorted(ranges, key=lambda each: each.start):
        touches_last = joined and joined[-1].stop == each.start
        joined.append(range(joined.pop().start, each.stop) if touches_last else each)
    return joined


class Contexts:
    """A context that is not in place is kept as Python's values, in compiled form, or as both.

    Converting is slow, so it is done only when the other form is needed.
    """

    def __init__(self, state: State) -> None:
        self.current = 0
        self._state, self._namespace = state, state.namespace
        own = state.pe_variables
        names = [name for name in own if not isinstance(state[name], memoryview)]
        self._symbols = [state.symbol(name) for name in names]
        self._values = [{state.symbol(name): state.snapshot(name) for name in names} for _ in PES]
        self._buffers = [_Span(state[name].cast("B")) for name in own if name not in names]  # an extension's arrays
        self._compiled: _CompiledContexts | None = None
        self._only_in_python = set(PES)
        self._only_compiled: set[int] = set()
        for pe in reversed(PES):
            self.switch(pe)
            state.pe.own_pe = pe

    def switch(self, pe: int) -> None:
        leaving, namespace = self.current, self._namespace
        if pe == leaving:
            return
        self._values[leaving] = {symbol: namespace[symbol] for symbol in self._symbols}
        self._only_in_python.add(leaving)
        namespace.update(self._values[pe])
        if pe in self._only_compiled:
            assert self._compiled
            self._only_compiled.remove(pe)
            namespace.update(self._compiled.values_of(pe))
        for buffer in self._buffers:
            buffer.save(leaving)
            buffer.restore(pe)
        self.current = pe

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

    def share_with(self, compiled: CompiledState) -> bool:
        """Lets compiled code switch to any PE. Says whether every context fits in its frame."""
        if not self._compiled:
            self._compiled = _CompiledContexts(compiled, set(self._symbols), self._buffers)
            compiled.on_exit = self._follow_compiled_code
        for pe in sorted(self._only_in_python - {self.current}):
            with self.visiting(pe):
                if not self._compiled.save(pe):
                    return False
            self._only_in_python.discard(pe)
        return True

    def _follow_compiled_code(self) -> None:
        """Compiled code may have switched, but it knows nothing of the globals that only Python uses."""
        assert self._compiled
        leaving, pe = self.current, self._state.pe.own_pe
        saved = self._compiled.take_saved_pes()
        self._only_in_python.difference_update(saved)
        self._only_compiled.update(saved)
        self._only_compiled.discard(pe)
        if pe != leaving:
            symbols, namespace = self._compiled.python_only_symbols, self._namespace
            self._values[leaving] = {symbol: namespace[symbol] for symbol in symbols}
            namespace.update({symbol: self._values[pe][symbol] for symbol in symbols})
            self.current = pe
