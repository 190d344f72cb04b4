"""What statements put into a program, before their addresses are known."""

from collections.abc import Callable
from typing import NamedTuple

from ptoref.isa.assembler.expressions import Expression, Lookup
from ptoref.isa.assembler.source import Place


class Label(NamedTuple):
    place: Place
    name: str


class Constant(NamedTuple):
    place: Place
    name: str
    value: Expression


class Section(NamedTuple):
    """What follows belongs to this section."""

    place: Place
    name: str
    executable: bool


class Origin(NamedTuple):
    place: Place
    address: Expression


class Listed(NamedTuple):
    """The address and the bytes that a line of a listing gives for the content that follows."""

    place: Place
    address: int
    bytes: bytes


class Content(NamedTuple):
    """Bytes. Both functions take the address; `size` can use only the labels before it."""

    place: Place
    size: Callable[[int, Lookup], int]
    encode: Callable[[int, Lookup], bytes]
    is_instruction: bool = False


Item = Label | Constant | Section | Origin | Listed | Content
