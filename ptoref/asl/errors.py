"""What can go wrong in translating and running ASL."""

from collections.abc import Sequence

from ptoref.asl.limits import MAX_REPORTED
from ptoref.asl.source import Location, Source, locate
from ptoref.errors import InputError, PtorefError


class Problem(Exception):
    """One static error, on its way to an AslError. `earlier` is where a name that it repeats was declared."""

    def __init__(self, pos: int, message: str, earlier: int | None = None) -> None:
        super().__init__(pos, message)
        self.pos = pos
        self.message = message
        self.earlier = earlier

    def text(self, sources: Sequence[Source]) -> str:
        return self.message if self.earlier is None else f"{self.message}, at {locate(sources, self.earlier)}"


class NeedsWholeProgram(Exception):
    """Sources cannot be added to a finished translation; they must be translated together with the rest."""


class AslError(InputError):
    """The source is not valid ASL. `problems` has the place and text of each error."""

    problems: Sequence[tuple[Location, str]] = ()

    @staticmethod
    def report(sources: Sequence[Source], problems: Sequence[Problem]) -> "AslError":
        distinct = sorted({(problem.pos, problem.text(sources)) for problem in problems})
        located = [(locate(sources, pos), message) for pos, message in distinct[:MAX_REPORTED]]
        lines = [f"{place}: {message}\n{place.excerpt()}" for place, message in located]
        if len(distinct) > 1:
            lines.append(
                f"{len(distinct)} errors" + f"; these are the first {MAX_REPORTED}" * (len(lines) < len(distinct))
            )
        error = AslError("\n".join(lines))
        error.problems = located
        return error


class AslRuntimeError(PtorefError):
    """A failed assertion or run-time check. `stack` names the ASL functions, innermost first."""

    def __init__(self, message: str, stack: Sequence[tuple[str, Location]]) -> None:
        super().__init__(message, stack)
        self.message = message
        self.stack = stack

    def __str__(self) -> str:
        if not self.stack:
            return self.message
        place = self.stack[0][1]
        frames = [f"  in {name} at {where}" for name, where in self.stack]
        return "\n".join([f"{place}: {self.message}", place.excerpt(), *frames])
