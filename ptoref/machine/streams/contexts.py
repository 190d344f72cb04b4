"""Keeps each PE's copy of the ASL's globals, which is its context, and puts one of them in place."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ptoref.machine.pe_numbers import PES
from ptoref.machine.state import State
from ptoref.machine.streams.context_spans import ContextSpan

if TYPE_CHECKING:
    from ptoref.asl.native.compiled_state import CompiledState
    from ptoref.machine.streams.compiled_contexts import CompiledContexts


class Contexts:
    """A context that is not in place is kept as Python's values, in compiled form, or as both.

    Converting is slow, so it is done only when the other form is needed.
    """

    def __init__(self, state: State) -> None:
        self.current = 0
        self._state, self._namespace = state, state.namespace
        self._set_reservation_aside = state.call.set_reservation_aside
        own = state.pe_variables
        names = [name for name in own if not isinstance(state[name], memoryview)]
        self._symbols = [state.symbol(name) for name in names]
        self._values = [dict(zip(self._symbols, map(state.snapshot, names), strict=True)) if pe else {} for pe in PES]
        # An extension may declare long arrays, which Python and compiled code share.
        self._buffers = [ContextSpan(state[name].cast("B")) for name in own if name not in names]
        self._compiled: CompiledContexts | None = None
        self._only_in_python = set(PES)
        self._only_compiled: set[int] = set()
        for pe in reversed(PES):
            self.switch(pe)
            state.pe.own_pe = pe

    def switch(self, pe: int) -> None:
        leaving, namespace = self.current, self._namespace
        if pe == leaving:
            return
        self._set_reservation_aside()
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
        with self.visiting(self.current):
            for pe in PES:
                self.switch(pe)
                yield pe

    def follow(self, compiled: CompiledState) -> None:
        """From now on, this compiled code may switch from one PE to another."""
        from ptoref.machine.streams.compiled_contexts import CompiledContexts

        self._compiled = CompiledContexts(compiled, set(self._symbols), self._buffers, self._catch_up)

    def compile_all(self) -> bool:
        """Gives compiled code each context that it lacks. Says whether they all fit in its frame."""
        assert self._compiled
        for pe in sorted(self._only_in_python - {self.current}):
            with self.visiting(pe):
                if not self._compiled.save(pe):
                    return False
            self._only_in_python.discard(pe)
        return True

    def _catch_up(self) -> None:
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
