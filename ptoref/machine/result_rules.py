"""Asks the ASL what a tile operation gives for certain sources. asl/tile/common/results.asl describes the rules."""

from collections.abc import Sequence
from inspect import signature
from typing import NamedTuple

from ptoref.asl import AslException, AslRuntimeError, Instance
from ptoref.errors import InputError
from ptoref.isa import DataType, Isa, TileOperation


class Outline(NamedTuple):
    """The type and the shape of a tile, without its elements."""

    dtype: DataType
    rows: int  # valid
    columns: int  # valid
    width: int  # the physical columns


class Result(NamedTuple):
    outline: Outline
    dimensions: str  # the tile that B.DIM describes: "result", "source" or "none"


class Refused(Exception):
    """The rule faults on these sources. The message is the ASL's."""


def rule_name(operation_name: str) -> str:
    return f"Result_{operation_name.replace('.', '_')}"


class ResultRules:
    def __init__(self, isa: Isa, state: Instance) -> None:
        self._state = state
        self._types = {each.code: each for each in isa.data_types.values()}

    def has_own_rule(self, operation: TileOperation) -> bool:
        return rule_name(operation.name) in self._state.program.function_symbols

    def name_of_rule(self, operation: TileOperation) -> str | None:
        """An extension's operation that has no rule follows that of the operation that it is like."""
        names = (rule_name(each) for each in (operation.name, operation.like) if each)
        return next((name for name in names if name in self._state.program.function_symbols), None)

    def result(self, operation: TileOperation, sources: Sequence[Outline]) -> Result | None:
        """The operation's first destination, or None if the operation has no rule."""
        if (name := self.name_of_rule(operation)) is None:
            return None
        program, rule = self._state.program, self._state.function(name)
        wanted = len(signature(rule).parameters)
        if wanted > len(sources):
            raise InputError(
                f"{program.place_of(name)}: {name} takes {wanted} tiles, but {operation.name} has {len(sources)}"
            )
        try:
            answer = rule(*map(self._descriptor, sources[:wanted]))
        except AslException as fault:
            raise Refused(getattr(fault, "rule", str(fault))) from None
        except AslRuntimeError as error:
            raise Refused(f"{error.message}, in {name} at {program.place_of(name)}") from None
        except (AttributeError, TypeError):  # Its parameters are not tiles.
            answer = None
        if not isinstance(answer, program.record("TileResult")):
            raise InputError(f"{program.place_of(name)}: {name} must take tiles, and give a TileResult")
        if answer.dtype not in self._types:
            raise Refused(f"{name} gives the type code {answer.dtype}, which names no type")
        shape = answer.shape
        outline = Outline(self._types[answer.dtype], shape.valid_rows, shape.valid_columns, shape.columns)
        return Result(outline, ("result", "source", "none")[answer.dimensions])

    def _descriptor(self, tile: Outline) -> object:
        state = self._state
        shape = state.program.record("Shape")(valid_rows=tile.rows, valid_columns=tile.columns, columns=tile.width)
        return state.function("Descriptor")(tile.dtype.code, state["RowMajor"], 0, tile.rows, shape, state["AllPEs"], 0)
