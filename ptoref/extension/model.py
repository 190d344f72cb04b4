"""What an extension declares. The reader has checked every name and number, so they may go into generated code."""

from typing import NamedTuple

VERSION = 2  # of the manifest
MX_SCALE, MX_BLOCK = "E8M0", 32


class AddedFormat(NamedTuple):
    name: str
    code: int
    exponent: int  # bits
    mantissa: int
    bias: int
    specials: str  # ieee, nan-only, fnuz or none
    saturates: bool
    allow: tuple[str, ...]  # of arithmetic, matrix and mx
    packed: bool = False  # two to a byte
    scale: str = MX_SCALE  # the type of its scales, as a factor of the MX forms
    block: int = MX_BLOCK  # the number of elements that share one scale

    @property
    def bits(self) -> int:
        """The width of an element. Any bits above the sign must be zero."""
        return 4 if self.packed else next(width for width in (8, 16, 32) if width > self.exponent + self.mantissa)

    @property
    def exponents(self) -> range:
        """The exponents of the powers of two that its bits can stand for."""
        return range(1 - self.bias - self.mantissa, (1 << self.exponent) - (self.specials == "ieee") - self.bias)


class AddedOperation(NamedTuple):
    name: str
    mode: int | None  # which only VEC and SFU operations have
    function: int
    like: str
    more_sources: int
    more_registers: int
    more_attributes: tuple[str, ...]  # the catalog's names for the fields of B.DATR


class AddedInstruction(NamedTuple):
    name: str
    match: int
    fields: tuple[tuple[str, str], ...]  # the name and the position of each, in the order of the syntax
    field_bits: int  # a mask of them all
    syntax: str


class Extension(NamedTuple):
    """A user's extension, or one overlay of a target.

    All of its text is here, so two that are equal behave alike, whatever has happened to their files since.
    """

    manifest: str  # the path
    formats: tuple[AddedFormat, ...] = ()
    operations: tuple[AddedOperation, ...] = ()
    instructions: tuple[AddedInstruction, ...] = ()
    asl: tuple[tuple[str, str], ...] = ()  # the path and the text of each file
    replaces: tuple[str, ...] = ()  # the ASL declarations that give way to its own
    rows: str = "{}"  # JSON: for each table, the rows that differ
    not_modelled: tuple[str, ...] = ()  # the forms and tile operations that stop a run
    version: int = VERSION


def procedure(name: str) -> str:
    """The name of the ASL procedure that runs a form or a tile operation."""
    return f"Execute_{name.replace('.', '_')}"
