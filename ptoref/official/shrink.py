"""Shrinks a program on which two models differ."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from ptoref.errors import PtorefError
from ptoref.machine.machine import Machine
from ptoref.official.lockstep import Verdict, lockstep
from ptoref.shrink.case import Case
from ptoref.shrink.shrinker import Shrinker

MAX_TRIALS = 600

NewMachine = Callable[[], Machine]


class Shrunk(NamedTuple):
    case: Case
    verdict: Verdict


def shrink(case: Case, kind: str, new_ours: NewMachine, new_theirs: NewMachine) -> Shrunk | None:
    """Gives None if the case does not show that kind of difference."""
    trials, verdicts = iter(range(MAX_TRIALS)), []

    def shows(case: Case) -> int | None:
        if next(trials, None) is not None:
            with suppress(PtorefError):
                verdict = lockstep(case.prepare(new_ours()), case.prepare(new_theirs()), case.steps)
                if verdict.ending == "difference" and verdict.difference and verdict.difference.kind == kind:
                    verdicts.append(verdict)
                    return verdict.difference.step
        return None

    shrinker = Shrinker(case, lambda case: case.prepare(new_ours()), shows)
    if not shrinker.accepts(case):
        return None
    shrinker.start_later()
    shrinker.drop_instructions()
    shrinker.drop_registers()
    shrinker.drop_data()
    return Shrunk(shrinker.best, verdicts[-1])
