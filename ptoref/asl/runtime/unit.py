"""What translation leaves: compiled code, and the tables by which a host finds its way in it."""

from types import CodeType
from typing import NamedTuple


class Recipe(NamedTuple):
    """What it takes, beside the sources, to translate a program again."""

    key: str  # in the cache
    config: tuple[str, ...]
    hosted: tuple[str, ...]


class Unit(NamedTuple):
    """All of it can be marshalled. A *symbol* is a name in the generated code."""

    filename: str
    shared_code: CodeType  # runs once for a program
    instance_code: CodeType  # runs for each instance
    # The functions that no other one calls, by symbol. Most functions are such, so an instance defines them on demand.
    uncalled: dict[str, CodeType]
    initialiser: str
    functions: dict[str, list[str]]  # the symbols of the overloads of each name
    hosted: list[tuple[str, str]]  # name and symbol
    variables: dict[str, tuple[str, str | None]]  # the symbol, and that of the function that copies a value for it
    constants: str  # the symbol of a dictionary
    records: dict[str, str]
    labels: dict[str, tuple[str, ...]]
    loops: dict[str, str]  # the symbol of each, and that of the function that estimates its work
    # Marshalled, since only an error needs it: the ASL positions of each line, and where each declaration starts.
    places: bytes
