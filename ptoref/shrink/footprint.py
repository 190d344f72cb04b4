"""What a run needs of the state that it starts in."""

from ptoref.machine.environment import Environment
from ptoref.machine.machine import Machine
from ptoref.machine.records import Step
from ptoref.machine.stepwise import run_stepwise
from ptoref.trace.commit import REGISTERS


class Footprint(Environment):
    """Runs a machine. It is the machine's environment too, to learn which memory the tile operations read."""

    def __init__(self, machine: Machine, most_steps: int) -> None:
        self.code: set[range] = set()
        self.data: set[range] = set()
        self.unset_registers: set[int] = set()  # those that it reads before it writes them
        self._written: set[int] = set()
        machine.observer.environment, machine.state.core.sampling = self, True
        self.result = run_stepwise(machine, self._note, most_steps)

    def before_tile_read(self, address: int, length: int, offset: int) -> None:
        self.data.add(range(address, address + length))

    def _note(self, step: Step) -> None:
        self.code.add(range(step.pc, step.pc + len(step.bytes)))
        self.data.update(range(each.address, each.address + each.size) for each in step.accesses)
        self.data.update(range(address, address + len(data)) for address, data in step.stores)
        self.unset_registers.update(n for n, _ in step.reads if n in REGISTERS and n not in self._written)
        self._written.update(selector for selector, _ in step.writes)
