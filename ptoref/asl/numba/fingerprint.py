"""Tells whether the ASL under a twin is still the ASL that the twin was tested against.

A fingerprint is taken of the checked IR. There names are resolved, replacements are made, and constants and configs
are values, while comments, layout and the names of locals are gone.
"""

from __future__ import annotations

import hashlib
from collections.abc import Container, Mapping
from dataclasses import fields, is_dataclass

from ptoref.asl.numba.native import Native
from ptoref.asl.semantics import ir, types

_PLACES = ("pos", "inlined_at")
_DERIVED = ("lo", "hi", "effects", "reads", "calls", "size")


def serving(checked: ir.Module, natives: Mapping[str, Native]) -> dict[str, Native]:
    """The natives, without each twin whose ASL has changed. The module is as `Translator.check` gives it."""

    def first_serving(name: str, native: Native | None) -> Native | None:
        if not native or native.tested is None or fingerprint(checked, name, native.unreached) in native.tested:
            return native
        return first_serving(name, native.otherwise)

    return {name: found for name, native in natives.items() if (found := first_serving(name, native))}


def fingerprint(checked: ir.Module, name: str, unreached: Container[str] = ()) -> str:
    """A hash of the functions of that name, and of all that they call or read but the `unreached` functions."""
    reached: list[ir.Function | ir.Global] = [function for function in checked.functions if function.name == name]
    numbers: dict[object, int] = {each: number for number, each in enumerate(reached)}

    def outline(node: object) -> object:
        match node:
            case ir.Call() if node.function.name in unreached:
                return node.function.name
            case ir.Function() | ir.Global():
                if node not in numbers:
                    numbers[node] = len(numbers)
                    reached.append(node)
                return node.name, numbers[node]
            case ir.Local():
                return numbers.setdefault(node, len(numbers))
            case ir.Const():
                return outline(node.value)
            case types.Record():
                return outline(node.fields)
            case types.Type():
                return node.labels if isinstance(node, types.Enumeration) else node.spelling()
            case list() | tuple():
                return list(map(outline, node))
            case int():
                return hex(node)
        if not is_dataclass(node):
            return repr(node)
        skipped = (*_PLACES, *_DERIVED, *["type"] * isinstance(node, ir.Expr))
        return type(node).__name__, [outline(getattr(node, f.name)) for f in fields(node) if f.name not in skipped]

    digest = hashlib.sha256()
    for each in reached:  # It grows meanwhile.
        if isinstance(each, ir.Global):
            parts = [each.mutable, each.type, each.initial]
        else:
            parts = [each.hosted, [(variable, variable.type) for variable in each.parameters], each.result, each.body]
        digest.update(repr(outline(parts)).encode())
    return digest.hexdigest()[:16]
