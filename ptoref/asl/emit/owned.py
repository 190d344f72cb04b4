"""The parts of a variable's value that it owns, and so may update in place. `ownership.py` explains the scheme."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ptoref.asl.semantics import ir
from ptoref.asl.semantics.types import Array, Record, Type

ELEMENT = -1  # The key in `parts` for the elements of an array. A field's key is its position.
_SHORT = 256


@dataclass(eq=False, slots=True)
class Owned:
    type: Type
    bit: int  # stands for this object in a set of updated objects
    mask: int  # the bits of this object and of all its owned parts
    parts: dict[int, Owned] = field(default_factory=dict)

    @property
    def is_lazy(self) -> bool:
        """Whether this is a long array, which is copied only when it is first updated."""
        type_ = self.type
        return (
            isinstance(type_, Array)
            and not self.parts
            and not (isinstance(type_.length, int) and type_.length <= _SHORT)
        )

    def covers(self, other: Owned) -> bool:
        """Whether a copy of what this owns is also a copy of all that the other does."""
        return all(step in self.parts and self.parts[step].covers(part) for step, part in other.parts.items())

    def either(self, other: Owned) -> Owned:
        parts = {step: part.either(other.parts[step]) for step, part in self.parts.items()}
        return Owned(self.type, self.bit | other.bit, self.mask | other.mask, parts)


def step_of(expr: ir.Field | ir.Index) -> int:
    return expr.position if isinstance(expr, ir.Field) else ELEMENT


Owners = Mapping[ir.Variable, Owned]


def owned_at(expr: ir.Expr, locals_: Owners, globals_: Owners) -> Owned | None:
    """The owned object that an expression would evaluate to, without a copy."""
    if type(expr.type) not in (Array, Record):
        return None
    if isinstance(expr, ir.Read):
        return locals_.get(expr.variable) or globals_.get(expr.variable)
    if isinstance(expr, (ir.Field, ir.Index)) and (base := owned_at(expr.base, locals_, globals_)):
        return base.parts.get(step_of(expr))
    return None
