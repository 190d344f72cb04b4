"""The public class: counts that can also run a machine, and count its steps."""

from collections.abc import Iterable, Iterator

from ptoref.coverage.collector import Collector
from ptoref.coverage.counts import Counts
from ptoref.machine.machine import Machine
from ptoref.machine.records import Step


class Coverage(Counts):
    def steps(self, machine: Machine, unchecked: Iterable[str] = ()) -> Iterator[Step]:
        """Runs the machine to its end or to a fault that it does not handle, and counts each step."""
        collector = Collector(self, machine, unchecked)
        while step := machine.step():
            collector.add(step)
            yield step
            if step.fault and not machine.is_handled(step.fault):
                return
