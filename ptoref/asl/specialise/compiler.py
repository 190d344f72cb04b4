"""Compiles a path to Python, against the IR that a translation kept."""

from __future__ import annotations

import copy
import pickle
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from ptoref.asl import fold, ir
from ptoref.asl.emit.module import Emitter
from ptoref.asl.emit.statements import FunctionWriter
from ptoref.asl.names import Names
from ptoref.asl.passes.prune import prune
from ptoref.asl.specialise import values
from ptoref.asl.specialise.effects import EffectsOf
from ptoref.asl.specialise.evaluator import Evaluator, Unreached
from ptoref.asl.specialise.path import Path, PathCode, State, frozen
from ptoref.asl.specialise.residue import Residue
from ptoref.asl.translator import room
from ptoref.asl.types import INTEGER, NOTHING, Type


def preserve(module: ir.Module, emitter: Emitter) -> bytes:
    with room(()):
        return zlib.compress(pickle.dumps((module, emitter), pickle.HIGHEST_PROTOCOL), 1)


class PathCompiler:
    def __init__(self, preserved: bytes, value_of: Callable[[str], Any]) -> None:
        """`value_of` reads a global of any instance."""
        with room(()):
            module, self.emitter = pickle.loads(zlib.decompress(preserved))
        self.functions = {function.host_name: function for function in module.functions if function.exported}
        self.globals = {variable.name: variable for variable in module.globals}
        self.effects = EffectsOf()
        self.constants = {
            variable: fold.const(frozen(value_of(variable.name)), variable.pos, variable.type)
            for variable in module.globals
            if not variable.mutable
        }

    def compile(self, path: Path) -> PathCode:
        with room(()), warnings.catch_warnings(action="ignore"):
            return compile(self.source(path), "<asl path>", "exec", dont_inherit=True)

    def source(self, path: Path) -> str:
        """Python that defines `make`, which gives the path's function."""
        pinned = [self.globals[name] for name in path.pinned]
        evaluator = Evaluator(self.effects, self.constants, pinned, [self.globals[name] for name in path.volatile])
        _pin(evaluator.residue, pinned, path.start)
        entry, evaluator.residue = evaluator.residue.code, evaluator.residue.fork()
        with suppress(Unreached):
            for name, args, after in path.legs:
                function = self.functions[name]
                evaluator.call(function, [fold.const(arg, function.pos) for arg in args], function.result, function.pos)
                if after is not None:
                    _pin(evaluator.residue, pinned, after)
            evaluator.residue.flush_all()

        turns, body = fold.local("turns", INTEGER, 0), evaluator.residue.code
        if path.loops:
            last = fold.prim("sub", 0, fold.read(turns, 0), 1)
            body = [ir.For(0, fold.local("turn", INTEGER, 0), fold.const(0, 0), last, 1, body)]
        return self._emit(ir.Function("path", "path", 0, [turns], NOTHING, [*entry, *body]))

    def _emit(self, function: ir.Function) -> str:
        prune(function.body)
        # Each path defines its own constants, so that it can be cached and loaded without any other.
        shared, ownership = copy.copy(self.emitter.shared), self.emitter.ownership
        shared.names, shared.lines = Names(), []
        shared.names.used |= self.emitter.shared.names.used
        shared.definitions, shared.classes = dict(shared.definitions), dict(shared.classes)
        function.symbol = shared.names.fresh(function.name)
        ownership.confine(function.body)
        lines = [text for text, _ in FunctionWriter(shared, ownership, self.emitter.symbols).function(function)]
        return "\n    ".join(["def make():", *shared.lines, *lines, f"return {function.symbol}"])


def _pin(residue: Residue, pinned: Sequence[ir.Global], state: State) -> None:
    """Leaves unless the globals hold these values. From here on they are constants."""
    differences, proven = [], []
    for variable, wanted in zip(pinned, state, strict=True):
        if values.same(residue.current.get(variable), fold.const(wanted, 0, variable.type)):
            continue
        for path, expected in _leaves(variable.type, wanted, []):
            value, place = residue.peek(variable, path)
            if not values.same(value, expected):
                differences.append(fold.prim("ne", 0, place if value is None else residue.whole(value), expected))
                proven.append((residue.learn if value is None else residue.write, variable, path, expected))
    if differences:
        leaving = residue.fork()
        leaving.flush_all()
        test = fold.prim("any", 0, *differences) if len(differences) > 1 else differences[0]
        residue.code.append(ir.If(0, [(test, [*leaving.code, ir.Return(0, None)])], []))
    for note, variable, path, expected in proven:
        note(variable, path, expected)


def _leaves(type_: Type, value: Any, path: list[int]) -> Iterator[tuple[list[int], ir.Const]]:
    types = values.part_types(type_)
    if types is None:
        yield path, fold.const(value, 0, type_)
    for position, item_type in enumerate(types or ()):
        yield from _leaves(item_type, value[position], [*path, position])
