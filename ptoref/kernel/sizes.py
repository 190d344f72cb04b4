"""Sizes that only the run can tell."""

from numbers import Integral
from typing import Any

from ptoref.kernel import ir
from ptoref.kernel.errors import KernelError
from ptoref.kernel.recorder import Recorder
from ptoref.kernel.scalars import ReadOnlyScalar, Scalar, compute, require
from ptoref.kernel.terms import Unknown, ceiling_of, constant_of


class Length(ReadOnlyScalar):
    """A ragged size, as a scalar."""

    def __init__(self, recorder: Recorder, size: ir.Ragged) -> None:
        super().__init__(recorder, size.register, terms={Unknown(size.register, range(1, size + 1)): 1})
        self.size = size


def as_number(recorder: Recorder, size: int) -> Any:
    """A size as the user sees it: an int, or a scalar if it is ragged."""
    return Length(recorder, size) if isinstance(size, ir.Ragged) else size


def as_size(recorder: Recorder, value: Scalar | int, most: int | None = None) -> int:
    """A constant if it is one, and otherwise a ragged size, which the program tests."""
    if isinstance(value, Length):
        return value.size
    if not isinstance(value, Scalar):
        return value
    if (constant := constant_of(value.terms)) is not None:
        return constant
    most = min((each for each in (ceiling_of(value.terms), most) if each is not None), default=None)
    if most is None:
        raise KernelError("nothing limits this size, so its tile cannot be given room; write k.minimum(size, most)")
    if most >= 1:
        holds = compute(recorder, "cmp.ltu {0}, {1}", (value - 1).read(recorder), most)
        require(recorder, holds, f"a size is out of bounds: it must be 1 to {most}")
    return ir.Ragged(most, compute(recorder, "c.movr {0}", value.read(recorder))) if most > 1 else most


def agree(recorder: Recorder, first: int, second: int) -> bool:
    """Whether two sizes are equal. If both are ragged, that is left to the program."""
    if not (isinstance(first, ir.Ragged) and isinstance(second, ir.Ragged)):
        return first == second
    if first.register is not second.register:
        holds = compute(recorder, "cmp.eq {0}, {1}", first.register, second.register)
        require(recorder, holds, "two sizes that must be equal differ in this run")
    return True


def checked_shape(shape: Any, recorder: Recorder | None = None) -> tuple[int, ...]:
    """With a recorder, the sizes may be scalars."""
    sizes = tuple(shape) if isinstance(shape, tuple | list) else (shape,)
    if recorder:
        sizes = tuple(as_size(recorder, size) if isinstance(size, Scalar) else size for size in sizes)
    if not sizes or not all(isinstance(size, Integral) and int(size) > 0 for size in sizes):
        raise KernelError(f"a shape is made of positive integers, not {shape!r}")
    return tuple(size if isinstance(size, ir.Ragged) else int(size) for size in sizes)
