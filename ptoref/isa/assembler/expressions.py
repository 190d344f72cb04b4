"""Expressions and the symbols that they name, with the 64-bit arithmetic of the GNU assembler."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ptoref.isa.assembler.source import Mistake, Place

WORD_VALUES = 1 << 64


@dataclass(eq=False, slots=True)
class Symbol:
    """One definition of a name, which may be yet to come."""

    name: str
    place: Place | None = None  # where it is defined
    expression: "Expression | None" = None  # a constant has one, and a label does not
    may_change: bool = False  # `.set` may give its name to another
    size: "Symbol | None" = None
    common_bytes: int | None = None  # if `.comm` defined it
    linked: "Symbol | None" = None  # the definition that it stands for, in another file


Operation = Callable[[int, int], int]
Lookup = Callable[[Symbol, Place], int]
Step = tuple[Place, int | Symbol | Operation | None]  # None is `.`, the address of the statement.


class Expression(NamedTuple):
    place: Place
    steps: list[Step]  # in postfix order

    @staticmethod
    def of(place: Place, value: int) -> "Expression":
        return Expression(place, [(place, value)])

    @property
    def literal(self) -> int | None:
        """Its value, if it is just a number."""
        step = self.steps[0][1]
        return step if isinstance(step, int) and len(self.steps) == 1 else None

    @property
    def is_fixed(self) -> bool:
        return not any(step is None or isinstance(step, Symbol) for _, step in self.steps)

    def symbols(self) -> Iterator[Symbol]:
        return (step for _, step in self.steps if isinstance(step, Symbol))

    def value(self, lookup: Lookup, here: int | None) -> int:
        stack: list[int] = []
        for place, step in self.steps:
            if isinstance(step, int):
                stack.append(step)
            elif isinstance(step, Symbol):
                stack.append(lookup(step, place))
            elif step is not None:
                right = stack.pop()
                stack[-1] = _apply(step, stack[-1], right, place)
            elif here is None:
                raise Mistake(place, "this address is needed before it is known: a size or an origin depends on it")
            else:
                stack.append(here)
        return stack[0]


def _apply(operation: Operation, left: int, right: int, place: Place) -> int:
    try:
        result = operation(left, right)
    except ValueError as error:
        raise Mistake(place, str(error)) from None
    return result if -WORD_VALUES // 2 <= result < WORD_VALUES else result % WORD_VALUES
