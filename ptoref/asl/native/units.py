"""Divides routines into units, each of which is compiled only if a run reaches it."""

from __future__ import annotations

from collections.abc import Container, Sequence

from ptoref.asl.native.routine import Routine, walk

_LARGEST_SHARED = 600  # statements in a routine and its callees, for each unit that calls it to have its own copy


def partition(entry: Routine, routines: Sequence[Routine], apart: Container[str]) -> list[Routine]:
    """The routine that each unit exports, the entry first. `routines` has callees before their callers."""
    sizes = {routine: sum(1 for _ in walk(routine.body)) for routine in routines}
    roots: dict[str, Routine] = {entry.symbol: entry}
    for routine in routines:
        needs_numba = any(callee.signature.native for callee in routine.callees)
        if (
            needs_numba
            or routine.symbol in apart
            or sum(map(sizes.__getitem__, members(routine, roots))) > _LARGEST_SHARED
        ):
            roots.setdefault(routine.symbol, routine)
    return list(roots.values())


def members(root: Routine, roots: Container[str]) -> list[Routine]:
    """The routines of a unit, its root last."""
    found: dict[Routine, None] = {}

    def visit(routine: Routine) -> None:
        for callee in routine.callees:
            if callee not in found and callee.symbol not in roots:
                visit(callee)
        found[routine] = None

    visit(root)
    return list(found)
