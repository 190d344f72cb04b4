"""How the nodes of the syntax tree and of the IR are declared."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

_T = TypeVar("_T")


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def node(cls: type[_T]) -> type[_T]:
    """A dataclass that is compared by identity. It gets only an `__init__`, since the rest is slow to generate."""
    cls.__doc__ = cls.__doc__ or cls.__name__
    return dataclass(cls, eq=False, repr=False, slots=True)
