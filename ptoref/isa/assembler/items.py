"""What statements put into a program, before their addresses are known."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from ptoref.isa.assembler.expressions import Expression, Lookup, Symbol
from ptoref.isa.assembler.halves import Half
from ptoref.isa.assembler.source import Place


class Origin(NamedTuple):
    place: Place
    address: Expression


class Listed(NamedTuple):
    """The address that a line of a listing gives for what follows."""

    place: Place
    address: int


class Data(NamedTuple):
    """Bytes that depend on no address or symbol."""

    place: Place
    bytes: bytes | bytearray
    is_instruction: bool = False


class Content(NamedTuple):
    """Bytes that may depend on symbols. Both functions take the address; `size` can use only earlier labels."""

    place: Place
    size: Callable[[Lookup, int], int]
    encode: Callable[[Lookup, int], bytes]
    is_instruction: bool = False
    is_gap: bool = False  # zeros that only align, and that may be no-operations instead


class Assumption(NamedTuple):
    """A value that the parser has acted on, and that the final addresses must bear out."""

    expression: Expression
    value: int


Item = Symbol | Origin | Listed | Data | Content | Assumption | Half


@dataclass(eq=False)
class Section:
    is_code: bool = False
    is_loaded: bool = True
    items: list[Item] = field(default_factory=list)
