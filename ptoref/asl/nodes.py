"""The base of the nodes of the syntax tree and of the IR."""

from dataclasses import dataclass, field
from typing import dataclass_transform


@dataclass_transform(eq_default=False, field_specifiers=(field,))
class Node:
    """Each subclass is a dataclass that is compared by identity."""

    def __init_subclass__(cls) -> None:
        # Translation waits for these classes, so `dataclass` is asked to generate nothing but `__init__`.
        cls.__doc__ = cls.__doc__ or cls.__name__
        dataclass(cls, eq=False, repr=False)
