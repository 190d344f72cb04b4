"""Which memory a run used as its stack."""

from ptoref.files import MIB
from ptoref.machine.machine import Machine
from ptoref.machine.records import Step

_LARGEST = 8 * MIB


class Stack:
    """The stack grows when an instruction lowers sp from its own value. Any other write to sp starts a new stack."""

    def __init__(self, machine: Machine) -> None:
        self._sp = machine.gpr.number("sp")
        self._tops = [machine.pe(pe).gpr["sp"] for pe in range(machine.pes)]
        self._bottoms: dict[int, int] = {}  # by the top from which sp came down

    def follow(self, step: Step) -> None:
        for selector, value in step.writes:
            if selector == self._sp:
                self.note_write(step.pe, value, any(selector == self._sp for selector, _ in step.reads))

    def note_write(self, pe: int, value: int, has_read_sp: bool) -> None:
        if value < (top := self._tops[pe]) and has_read_sp:
            self._bottoms[top] = min(value, self._bottoms.get(top, value))
        else:
            self._tops[pe] = value

    def spans(self) -> list[range]:
        """The stacks, in ascending order and with no overlap. A span that is too large shows another use of sp."""
        spans: list[range] = []
        for bottom, top in sorted((bottom, top) for top, bottom in self._bottoms.items()):
            if spans and bottom <= spans[-1].stop:
                spans[-1] = range(spans[-1].start, max(top, spans[-1].stop))
            else:
                spans.append(range(bottom, top))
        return [span for span in spans if span.stop - span.start <= _LARGEST]
