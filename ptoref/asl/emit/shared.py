"""The part of the generated code that all instances share: classes, constants and copying functions."""

from __future__ import annotations

import keyword
from fractions import Fraction
from typing import Any

from ptoref.asl.emit.owned import ELEMENT, Owned
from ptoref.asl.errors import Problem
from ptoref.asl.limits import MAX_LENGTH
from ptoref.asl.runtime.names import Names
from ptoref.asl.semantics import fold
from ptoref.asl.semantics.types import Array, Record, Type

_LONG = 256  # bits in the longest integer that is written as a literal, rather than named


def number(value: int) -> str:
    is_mask = value >= 0xFF and value & (value + 1) == 0
    return str(value) if abs(value) <= 4096 and not is_mask else f"{'-' * (value < 0)}0x{abs(value):X}"


def tuple_of(items: list[str]) -> str:
    return f"({', '.join(items)}{',' * (len(items) == 1)})"


class Shared:
    def __init__(self, names: Names) -> None:
        self.names = names
        names.inner.update(["value", "item"])  # The copying functions use these.
        self.lines: list[str] = []
        self.classes: dict[str, str] = {}
        self.attributes: dict[str, list[str]] = {}
        self.definitions: dict[str, str] = {}

    def attribute_names(self, record: Record) -> list[str]:
        """A field keeps its name, unless that is a keyword of Python."""
        if record.origin not in self.attributes:
            names = Names({name for name, _ in record.fields})
            self.attributes[record.origin] = [
                names.fresh(f"{name}_") if keyword.iskeyword(name) else name for name, _ in record.fields
            ]
        return self.attributes[record.origin]

    def record(self, record: Record) -> str:
        name = record.name or record.origin
        if name not in self.classes:
            self.classes[name] = symbol = self.names.fresh(name)
            attributes = self.attribute_names(record)
            this = Names(attributes).fresh("self")
            self.lines += [
                "",
                f"class {symbol}({'AslException' if record.kind == 'exception' else 'AslRecord'}):",
                f"    __slots__ = {tuple_of(list(map(repr, attributes)))}",
                f"    def __init__({', '.join([this, *attributes])}):",
                *([f"        {this}.{attribute} = {attribute}" for attribute in attributes] or ["        pass"]),
                *[f"{symbol}.__name__ = {name!r}"] * (symbol != name),
                "",
            ]
        return self.classes[name]

    def named(self, text: str, stem: str = "CONSTANT") -> str:
        """A name for the value of Python text, which is evaluated just once."""
        if text not in self.definitions:
            self.definitions[text] = self.names.fresh(stem)
            self.lines.append(f"{self.definitions[text]} = {text}")
        return self.definitions[text]

    def constant(self, value: Any, type_: Type) -> str:
        """Text that binds as tightly as a name, unless it is a negative number."""
        if isinstance(value, bool | str):
            return ascii(value)
        if isinstance(value, int):
            if value.bit_length() <= _LONG:
                return number(value)
            return self.named(
                f"(1 << {value.bit_length()}) - 1" if value > 0 and value & (value + 1) == 0 else number(value)
            )
        if isinstance(value, Fraction):
            return self.named(f"Fraction({number(value.numerator)}, {number(value.denominator)})")
        if isinstance(type_, Array):
            if len(value) > 4 and all(item is value[0] for item in value):
                return self.named(f"({self.constant(value[0], type_.element)},) * {len(value)}", "TABLE")
            return self.named(tuple_of([self.constant(item, type_.element) for item in value]), "TABLE")
        items = [self.constant(item, fold.item_type(type_, position)) for position, item in enumerate(value)]
        if not isinstance(type_, Record):
            return tuple_of(items)
        text = f"{self.record(type_)}({', '.join(items)})"
        return text if type_.kind == "exception" else self.named(text)

    def copy(self, text: str, owned: Owned) -> str:
        """Text for a value that shares no owned part with that of `text`."""
        if isinstance(owned.type, Array) and not owned.parts:
            return f"tuple({text})" if owned.is_lazy else f"[*{text}]"
        return f"{self.copier(owned)}({text})"

    def copier(self, owned: Owned) -> str:
        type_ = owned.type
        steps = []
        if isinstance(type_, Record):
            items = [f"value.{attribute}" for attribute in self.attribute_names(type_)]
            for position, part in sorted(owned.parts.items()):
                if part.is_lazy:  # Frozen in the original too, so that the next copy is free.
                    steps.append(f"    {items[position]} = tuple({items[position]})")
                else:
                    items[position] = self.copy(items[position], part)
            result = f"{self.record(type_)}({', '.join(items)})"
        elif owned.parts:
            result = f"[{self.copy('item', owned.parts[ELEMENT])} for item in value]"
        else:
            result = self.copy("value", owned)
        body = "\n".join([*steps, f"    return {result}"])
        if body not in self.definitions:
            self.definitions[body] = self.names.fresh(f"copy_{type_.name or 'array'}")
            self.lines += ["", f"def {self.definitions[body]}(value):", *body.split("\n"), ""]
        return self.definitions[body]


def require_length_in_limit(owned: Owned, pos: int, copies: int = 1) -> None:
    """Refuses a variable that would own too many elements."""
    if isinstance(owned.type, Array) and isinstance(owned.type.length, int) and not (owned.is_lazy and copies > 1):
        copies *= owned.type.length
    if copies > MAX_LENGTH:
        raise Problem(pos, f"this has more than {MAX_LENGTH} elements")
    for part in owned.parts.values():
        require_length_in_limit(part, pos, copies)
