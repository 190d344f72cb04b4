"""Steps two machines together, until the program ends or they differ."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ptoref.asl import AslRuntimeError
from ptoref.errors import NotModelledError
from ptoref.isa import Decoded
from ptoref.machine.machine import Machine
from ptoref.machine.records import Step
from ptoref.official import compare
from ptoref.official.compare import Mismatch
from ptoref.official.errata import Conflict, erratum_of
from ptoref.official.machine import OfficialMachine

# After an erratum the two states have parted, so the rest of that program is not compared.
Ending = Literal["end", "fault", "erratum", "difference", "limit", "not modelled"]


class Difference(NamedTuple):
    step: int  # counted from 1
    pc: int
    text: str  # of the instruction
    subject: str  # the tile operation that it ran, or else its form
    mismatches: tuple[Mismatch, ...]

    @property
    def kind(self) -> str:
        """A label for grouping: differences with one cause are likely to have the same."""
        first = self.mismatches[0]
        if first.aspect not in ("fault", "assertion"):
            return f"{self.subject}: {first.aspect}"
        return f"{self.subject}: fault {first.ours.split()[0]}, against {first.theirs.partition(' at ')[0]}"


@dataclass
class Reach:
    """What was compared and found the same. An instruction or operation that faults counts only as its fault."""

    forms: Counter[str] = field(default_factory=Counter)
    faulting_forms: Counter[str] = field(default_factory=Counter)
    operations: Counter[str] = field(default_factory=Counter)
    faulting_operations: Counter[str] = field(default_factory=Counter)
    faults: Counter[str] = field(default_factory=Counter)
    rulings: Counter[str] = field(default_factory=Counter)  # the instructions that the glue changed, by erratum

    def add(self, other: "Reach") -> None:
        for name, counts in vars(self).items():
            counts.update(vars(other)[name])


@dataclass
class Verdict:
    ending: Ending = "end"
    steps: int = 0  # that were the same
    note: str = ""  # the number of the erratum, or what is not modelled
    difference: Difference | None = None
    reach: Reach = field(default_factory=Reach)


def lockstep(ours: Machine, theirs: Machine, max_steps: int) -> Verdict:
    """Both machines hold the same program. They enter the handler of a fault even if it ends the run."""
    verdict, goes_on = Verdict(), ours.take_traps
    ours.take_traps = theirs.take_traps = True
    last = None
    try:
        while not ours.finished:
            if verdict.steps == max_steps:
                verdict.ending = "limit"
                break
            if not (last := _step(ours, theirs, verdict)):
                return verdict
            if last.fault and not (goes_on and ours.is_handled(last.fault)):
                verdict.ending = "fault"
                return verdict
    except NotModelledError as error:
        verdict.ending, verdict.note = "not modelled", str(error)
        return verdict
    if last and (mismatches := tuple(compare.at_end(ours, theirs))):
        verdict.ending, verdict.difference = (
            "difference",
            Difference(verdict.steps, last.pc, last.text, "the end", mismatches),
        )
    return verdict


def _step(ours: Machine, theirs: Machine, verdict: Verdict) -> Step | None:
    """Steps both machines, and updates the verdict. Gives our step if they agree, and otherwise None."""
    block, header = ours.state.pe.copy_of_block, ours.state.pe.copy_of_header
    step, failure = ours.step(), None
    assert step
    try:
        their_step = theirs.step()
        assert their_step, "the pc was the same, so the program cannot have ended"
        mismatches = tuple(compare.after_step(ours, theirs, step, their_step))
    except AslRuntimeError as error:
        failure = error
        function, place = error.stack[0]
        theirs_text = f"a failure in {function} at {place}: {error.message}"
        mismatches = (Mismatch("assertion", "fault", compare.fault_text(step.fault), theirs_text),)

    decoded = ours.isa.decode(step.bytes)
    form = decoded.form.name if decoded.form else "an illegal word"
    if mismatches:
        erratum = erratum_of(Conflict(ours, block, header, form, step, mismatches, failure))
        verdict.ending, verdict.note = ("erratum", erratum) if erratum else ("difference", "")
        verdict.difference = Difference(verdict.steps + 1, step.pc, step.text, step.operation or form, mismatches)
        return None

    verdict.steps += 1
    reach = verdict.reach
    if step.fault:
        reach.faults[step.fault.name] += 1
    if decoded.form:
        (reach.forms if isinstance(decoded, Decoded) and not step.fault else reach.faulting_forms)[form] += 1
    if step.operation:
        (reach.faulting_operations if step.fault else reach.operations)[step.operation] += 1
    if isinstance(theirs, OfficialMachine):
        reach.rulings.update(theirs.errata)
    return step
