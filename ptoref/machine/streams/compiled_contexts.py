"""The contexts of the four PEs in the form that compiled code has them. It is the host's side of switching.asl."""

from collections.abc import Callable, Iterable
from typing import Any

from ptoref.asl.native.channel import address_of
from ptoref.asl.native.compiled_state import CompiledState, HandoverListener
from ptoref.machine.compiled.driver_state import LARGE_ARRAYS, DriverState
from ptoref.machine.pe_numbers import PES, members
from ptoref.machine.streams.context_spans import ContextSpan, equal_parts


class CompiledContexts(HandoverListener):
    def __init__(
        self, state: CompiledState, symbols: set[str], buffers: list[ContextSpan], on_exit: Callable[[], None]
    ) -> None:
        """`symbols` are those of a PE's own globals, apart from its `buffers`."""
        self._state, self._driver, self._on_exit = state, DriverState(state), on_exit
        own = {name: each for name, each in state.plan.variables.items() if each.symbol in symbols}
        self._loads: dict[str, Callable[[], Any]] = {
            each.symbol: state.bind(f"lambda: {each.load}") for each in own.values()
        }
        self.python_only_symbols = symbols - self._loads.keys()
        self._relocated = self._relocate([each.words for name, each in own.items() if name in LARGE_ARRAYS])
        small = _joined(each.words for name, each in own.items() if name not in LARGE_ARRAYS)
        self._copied = [ContextSpan(self._bytes_of(words)) for words in small]
        self._fill_table([*self._copied, *buffers])
        state.listener = self

    def _bytes_of(self, words: range) -> memoryview:
        return self._state.bytes[8 * words.start : 8 * words.stop]

    def _relocate(self, arrays: list[range]) -> list[ContextSpan]:
        """Each PE gets a block of memory in which the arrays lie as they do in the frame."""
        first, last = min(words.start for words in arrays), max(words.stop for words in arrays)
        blocks = equal_parts(bytearray(len(PES) * 8 * (last - first)))
        for pe, block in enumerate(blocks):
            self._driver.relocated_frames[pe] = address_of(block) - 8 * first
        places = (slice(8 * (words.start - first), 8 * (words.stop - first)) for words in arrays)
        pairs = zip(arrays, places, strict=True)
        return [ContextSpan(self._bytes_of(words), [block[place] for block in blocks]) for words, place in pairs]

    def _fill_table(self, spans: list[ContextSpan]) -> None:
        entries = ((address_of(span.view), len(span.view), address_of(span.copies[0])) for span in spans)
        for at, word in enumerate(word for entry in entries for word in entry):
            self._driver.context_spans[at] = word
        self._driver.context_span_count = len(spans)

    def after_enter(self) -> None:
        pe = self._driver.own_pe
        self._driver.relocated_frame = self._driver.relocated_frames[pe]
        for span in self._relocated:
            span.save(pe)

    def before_exit(self) -> None:
        for span in self._relocated:
            span.restore(self._driver.own_pe)

    def after_exit(self) -> None:
        self._on_exit()

    def save(self, pe: int) -> bool:
        """Saves the context that is in place, which is that of this PE. Says whether it fits in the frame."""
        if not self._state.enter():
            return False
        for span in self._copied:
            span.save(pe)
        self._state.exit()
        return True

    def values_of(self, pe: int) -> dict[str, Any]:
        """The PE's globals as Python has them, by symbol."""
        for span in (*self._copied, *self._relocated):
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
