"""Writes a whole module as Python, and compiles it."""

from __future__ import annotations

import marshal
import warnings
from collections.abc import Sequence
from dataclasses import replace
from types import CodeType

from ptoref.asl.emit.ownership import Ownership
from ptoref.asl.emit.shared import Shared, require_length_in_limit
from ptoref.asl.emit.statements import FunctionWriter, Line
from ptoref.asl.errors import Problem
from ptoref.asl.runtime.names import Names
from ptoref.asl.runtime.unit import Unit
from ptoref.asl.semantics import ir
from ptoref.asl.semantics.types import Array


class Emitter:
    """Keeps what it has learnt, so that a later module can build on an earlier one."""

    def __init__(self, names: Names) -> None:
        self.shared = Shared(names)
        self.ownership = Ownership()
        self.symbols: dict[ir.Variable, str] = {}
        self.modules = 0

    def emit(self, module: ir.Module, declarations: Sequence[tuple[int, str]]) -> tuple[Unit, str]:
        """The compiled module, and its text. `declarations` has the position and name of each."""
        assert module.initialiser
        # Each compiled loop gains a function that estimates its work.
        shared, functions = self.shared, [*module.functions, module.initialiser]
        estimates = {
            function.symbol: replace(
                function,
                symbol=shared.names.fresh(f"work_of_{function.symbol}"),
                result=work.type,
                body=[ir.Return(work.pos, work)],
            )
            for function in module.functions
            if (work := function.loop_work) and not function.hosted
        }
        functions += estimates.values()
        shared.lines = []
        self.modules += 1
        self.symbols.update({variable: shared.names.fresh(variable.name) for variable in module.globals})
        records = {record.name or record.origin: shared.record(record) for record in module.records}
        self.ownership.add(functions, module.globals)

        # The globals, and then the functions. An instance defines one that no ASL calls only if the host asks for it.
        variables: dict[str, tuple[str, str | None]] = {}
        body: list[Line] = []
        for variable in module.globals:
            if owned := self.ownership.globals.get(variable):
                require_length_in_limit(owned, variable.pos)
            variables[variable.name] = self.symbols[variable], shared.copier(owned) if owned else None
            if variable.buffer and isinstance(variable.type, Array):
                body.append(
                    (f"{self.symbols[variable]} = buffer({variable.buffer!r}, {variable.type.length})", (variable.pos,))
                )
        needed = {module.initialiser.symbol, *estimates, *(estimate.symbol for estimate in estimates.values())}
        needed.update(callee.symbol for effects in self.ownership.effects.values() for callee in effects.calls)
        uncalled: list[Line] = []
        for function in functions:
            if not function.hosted:
                lines = body if function.symbol in needed or self.modules > 1 else uncalled
                lines += [("", ()), *FunctionWriter(shared, self.ownership, self.symbols).function(function)]
        self.ownership.locals, self.ownership.effects = {}, {}
        constants = {name: shared.constant(value.value, value.type) for name, value in module.constants.items()}
        table = shared.named(
            "{" + ", ".join(f"{name!r}: {text}" for name, text in constants.items()) + "}", "CONSTANTS"
        )

        # The tables by which the host finds all that.
        overloads: dict[str, list[str]] = {}
        for function in module.functions:
            if function.exported:
                overloads.setdefault(function.host_name, []).append(function.symbol)
        head: list[Line] = [(text, ()) for text in shared.lines]
        filename = f"<asl {self.modules}>"
        definitions = _compile(uncalled, len(head) + len(body), filename).co_consts
        unit = Unit(
            filename=filename,
            shared_code=_compile(head, 0, filename),
            instance_code=_compile(body, len(head), filename),
            uncalled={code.co_name: code for code in definitions if isinstance(code, CodeType)},
            initialiser=module.initialiser.symbol,
            functions=overloads,
            hosted=[(function.host_name, function.symbol) for function in module.functions if function.hosted],
            variables=variables,
            constants=table,
            records=records,
            labels={str(type_.name): type_.labels for type_ in module.enumerations},
            loops={symbol: estimate.symbol for symbol, estimate in estimates.items()},
            places=marshal.dumps(([places for _, places in head + body + uncalled], sorted(declarations))),
        )
        return unit, "\n".join(text for text, _ in head + body + uncalled)


def _compile(lines: Sequence[Line], offset: int, filename: str) -> CodeType:
    text = "\n" * offset + "\n".join(text for text, _ in lines)
    try:
        with warnings.catch_warnings(action="ignore"):
            return compile(text, filename, "exec", dont_inherit=True)
    except (SyntaxError, RecursionError, MemoryError) as error:
        if isinstance(error, SyntaxError) and "too many" not in error.msg:
            raise
        number = getattr(error, "lineno", None)
        _, places = lines[number - 1 - offset] if number else max(lines, key=lambda line: len(line[0]))
        raise Problem(places[-1] if places else 0, "this is nested too deeply for Python") from None
