"""ASL's types. A width, length or bound is a plain `int` wherever it is known at translation time."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum

from ptoref.asl.runtime.text import brief
from ptoref.asl.semantics.symbolic import Term


@dataclass(frozen=True, slots=True)
class Type:
    # Set by `type Name of ...`. Types with different names do not mix, whatever their structure.
    name: str | None = field(default=None, kw_only=True)

    def __str__(self) -> str:
        return self.name or self.spelling()

    def spelling(self) -> str:
        return type(self).__name__.lower()


@dataclass(frozen=True, slots=True)
class Boolean(Type):
    pass


@dataclass(frozen=True, slots=True)
class Real(Type):
    pass


@dataclass(frozen=True, slots=True)
class String(Type):
    pass


class Precision(IntEnum):
    """How well the ranges that arithmetic gave describe its results."""

    EXACT = 0
    HULL = 1  # gaps were filled to save time
    LOST = 2  # so many values that the language gives up, and no variable may take this type implicitly


@dataclass(frozen=True, slots=True)
class Integer(Type):
    """`ranges` are inclusive; None means unconstrained."""

    ranges: tuple[tuple[Term, Term], ...] | None = None
    precision: Precision = field(default=Precision.EXACT, compare=False)

    def spelling(self) -> str:
        if self.ranges is None:
            return "integer"
        shown = [brief(low) if low == high else f"{brief(low)}..{brief(high)}" for low, high in self.ranges[:8]]
        return "integer{" + ", ".join(shown + ["..."] * (len(self.ranges) > 8)) + "}"


@dataclass(frozen=True, slots=True)
class BitField:
    name: str
    slices: tuple[tuple[int, int], ...]  # (lowest bit, width), most significant first
    type: Type


@dataclass(frozen=True, slots=True)
class Bits(Type):
    """A value is an unsigned integer below 2**width."""

    width: Term
    fields: tuple[BitField, ...] = ()

    def spelling(self) -> str:
        return f"bits({brief(self.width)})"


@dataclass(frozen=True, slots=True)
class Enumeration(Type):
    """A value is the ordinal of its label."""

    labels: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Tuple(Type):
    items: tuple[Type, ...]

    def spelling(self) -> str:
        return f"({', '.join(map(str, self.items))})"


@dataclass(frozen=True, slots=True)
class Array(Type):
    length: Term
    element: Type

    def spelling(self) -> str:
        return f"array [[{brief(self.length)}]] of {self.element}"


@dataclass(frozen=True, slots=True)
class Record(Type):
    """A record, exception or collection. `origin` is the declaration that gave the fields."""

    origin: str
    fields: tuple[tuple[str, Type], ...] = field(compare=False)
    kind: str = "record"

    def position(self, name: str) -> int | None:
        return next((index for index, (candidate, _) in enumerate(self.fields) if candidate == name), None)

    def spelling(self) -> str:
        return self.origin


BOOLEAN = Boolean()
REAL = Real()
STRING = String()
INTEGER = Integer()
NOTHING = Tuple(())  # What a procedure returns.


def is_aggregate(type_: Type) -> bool:
    return type(type_) in (Record, Array, Tuple)
