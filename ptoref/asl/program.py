"""A translated program, and its instances."""

from __future__ import annotations

import marshal
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from types import FrameType, FunctionType, MappingProxyType
from typing import Any, NoReturn

from ptoref.asl.errors import AslRuntimeError
from ptoref.asl.native.loops import CompiledLoops
from ptoref.asl.numba.native import Native
from ptoref.asl.runtime.stack import asl_stack
from ptoref.asl.runtime.support import HELPERS, AslException
from ptoref.asl.runtime.text import fill_in
from ptoref.asl.runtime.unit import Recipe, Unit
from ptoref.asl.source import Location, Source, locate
from ptoref.errors import InputError

Hosts = Mapping[str, Callable[..., Any]]
Natives = Mapping[str, Native]
BACKENDS = ("auto", "python", "numba")


def require_backend(backend: str) -> None:
    if backend not in BACKENDS:
        raise InputError(f"the backend is {backend!r}; it must be one of {', '.join(BACKENDS)}")


class Program:
    """`sources` starts with the standard library. Each unit after the first builds on those before it."""

    def __init__(
        self,
        sources: Sequence[Source],
        units: Sequence[Unit],
        base: Program | None = None,
        recipe: Recipe | None = None,
    ) -> None:
        self.sources, self.units, self.recipe = sources, units, recipe
        self.exit_units: dict[str, Unit] = {}  # the cold paths of compiled code
        self._loops: dict[frozenset[tuple[str, Native]], CompiledLoops] = {}
        self.shared: dict[str, Any] = {**(base.shared if base else HELPERS), "__name__": "asl", "fail": self.fail}
        for unit in units[len(base.units) if base else 0 :]:
            exec(unit.shared_code, self.shared)

    @cached_property
    def function_symbols(self) -> Mapping[str, list[str]]:
        """The symbols of the overloads of each name, in the order of their declarations."""
        symbols: dict[str, list[str]] = {}
        for unit in self.units:
            for name, overloads in unit.functions.items():
                symbols.setdefault(name, []).extend(overloads)
        return symbols

    def labels(self, enumeration: str) -> tuple[str, ...]:
        """An enumeration's labels; the value of each is its index."""
        return self._find(enumeration, "enumeration", [unit.labels for unit in self.units])  # type: ignore[no-any-return]

    def record(self, name: str) -> Any:
        """The class of a record or exception. It takes every field, by position or by name."""
        return self.shared[self._find(name, "record or exception", [unit.records for unit in self.units])]

    def constant(self, name: str) -> Any:
        """The value of a constant, a config or a label."""
        return self._find(name, "global", [self.shared[unit.constants] for unit in self.units])

    def place_of(self, name: str) -> Location:
        """Where the declaration of that name starts."""
        starts = {each: pos for unit in self.units for pos, each in marshal.loads(unit.places)[1]}
        return locate(self.sources, self._find(name, "declaration", [starts]))

    @staticmethod
    def _find(name: str, kind: str, tables: Sequence[Mapping[str, Any]]) -> Any:
        for table in tables:
            if name in table:
                return table[name]
        raise InputError(f"the ASL declares no {kind} named {name}")

    def loops(self, natives: Natives = MappingProxyType({})) -> CompiledLoops:
        """The functions marked `pragma loop`, which all instances with such natives share."""
        if not self.recipe:
            raise InputError("only a program that was translated whole has loops")
        key = frozenset(natives.items())
        if key not in self._loops:
            self._loops[key] = CompiledLoops(self, self.recipe, natives)
        return self._loops[key]

    kernels = loops

    def instantiate(
        self,
        hosts: Hosts = MappingProxyType({}),
        backend: str = "python",
        write: Callable[[str], object] | None = None,
        natives: Natives = MappingProxyType({}),
    ) -> Instance:
        """Fresh state. `hosts` has a callable for each hosted function; `write` takes what ASL prints.

        `natives` has what loops call in place of hosted functions and twins.
        """
        require_backend(backend)
        namespace = {**self.shared, "write": write or _write}
        if len(self.units) > 1:
            self.define(namespace)
        _load(self.units, namespace, hosts)
        if backend != "python":
            self.loops(natives).install(namespace, eager=backend == "numba")
        return Instance(self, namespace)

    def adopt(self, instance: Instance, write: Callable[[str], object] | None) -> Instance:
        """Turns an instance of a program that this one builds on into one of this program, keeping its state."""
        instance.namespace.update(self.shared, write=write or _write)
        self.define(instance.namespace)
        _load(self.units[len(instance.program.units) :], instance.namespace, {})
        return Instance(self, instance.namespace)

    def define(self, namespace: dict[str, Any], symbols: Iterable[str] | None = None) -> None:
        """Gives an instance the functions among `symbols` that it lacks so far or, by default, all that it lacks."""
        uncalled = self.units[0].uncalled
        for symbol in uncalled if symbols is None else symbols:
            if symbol not in namespace and symbol in uncalled:
                namespace[symbol] = FunctionType(uncalled[symbol], namespace)

    def fail(self, pos: int, message: str, *details: object) -> NoReturn:
        """What generated code calls when a run-time check fails."""
        raise AslRuntimeError(
            fill_in(message, details),
            asl_stack(self.sources, [*self.units, *self.exit_units.values()], _callers(sys._getframe()), pos),
        )

    def explain(self, error: AslException | RecursionError | MemoryError | OverflowError) -> AslRuntimeError:
        """An error with the ASL call stack, for something that came out of ASL code and was not expected."""
        frames, entry = [], error.__traceback__
        while entry:
            frames.append((entry.tb_frame, entry.tb_lineno))
            entry = entry.tb_next
        if isinstance(error, AslException):
            message = f"nothing catches {error}"
        else:
            message = (
                "the recursion is too deep" if isinstance(error, RecursionError) else "a value is too big for memory"
            )
        return AslRuntimeError(
            message, asl_stack(self.sources, [*self.units, *self.exit_units.values()], reversed(frames))
        )


class Instance:
    """One copy of a program's globals. `namespace` holds them and the functions, under their symbols."""

    def __init__(self, program: Program, namespace: dict[str, Any]) -> None:
        self.program, self.namespace = program, namespace
        self._variables = {name: entry for unit in program.units for name, entry in unit.variables.items()}

    @property
    def variables(self) -> list[str]:
        """The names of the globals that may be assigned."""
        return list(self._variables)

    def function(self, name: str) -> Callable[..., Any]:
        """The function itself, which checks none of its arguments. `{N}` parameters come first.

        An accessor's name gives its getter, and with `=` after it, its setter, which takes the new value first.
        """
        found = self.program.function_symbols.get(name, ())
        if len(found) != 1:
            raise InputError(f"{name} is overloaded" if found else f"the ASL declares no function named {name}")
        if found[0] not in self.namespace:
            self.program.define(self.namespace, found)
        function: Callable[..., Any] = self.namespace[found[0]]
        return function

    def overloads(self, name: str) -> list[Callable[..., Any]]:
        """The functions of one name, as they were declared."""
        symbols = self.program.function_symbols.get(name, ())
        self.program.define(self.namespace, symbols)
        return [self.namespace[symbol] for symbol in symbols]

    def symbol(self, name: str) -> str:
        """The key of a global in `namespace`, which is quicker than indexing. A host may store only scalars there."""
        return self._variables[name][0]

    def __getitem__(self, name: str) -> Any:
        """A global or a constant. A record or array is not copied: it is valid until ASL next runs."""
        entry = self._variables.get(name)
        return self.namespace[entry[0]] if entry else self.program.constant(name)

    def __setitem__(self, name: str, value: Any) -> None:
        if name not in self._variables:
            raise InputError(f"the ASL declares no variable named {name}")
        symbol, copier = self._variables[name]
        if isinstance(self.namespace[symbol], memoryview):
            self.namespace[symbol][:] = value
        else:
            self.namespace[symbol] = self.namespace[copier](value) if copier else value

    def snapshot(self, name: str) -> Any:
        """A global's value, copied so that it stays as it is."""
        value, copier = self[name], self._variables.get(name, (None, None))[1]
        if isinstance(value, memoryview):
            return memoryview(bytes(value)).cast(value.format)  # type: ignore[call-overload]
        return self.namespace[copier](value) if copier else value


def _load(units: Sequence[Unit], namespace: dict[str, Any], hosts: Hosts) -> None:
    for unit in units:
        exec(unit.instance_code, namespace)
        for name, symbol in unit.hosted:
            if name not in hosts:
                raise InputError(f"{name} is hosted, but the host gives nothing for it")
            namespace[symbol] = hosts[name]
        namespace[unit.initialiser]()


def _write(text: str) -> None:
    sys.stdout.write(text)


def _callers(frame: FrameType | None) -> Iterator[tuple[FrameType, int]]:
    while frame:
        yield frame, frame.f_lineno
        frame = frame.f_back
