"""Lowers a program to the plans from which it is compiled and called."""

from __future__ import annotations

import hashlib
import marshal
import pickle
import zlib
from collections.abc import Collection, Container, Mapping, Sequence

from ptoref.asl import cache
from ptoref.asl.errors import Problem
from ptoref.asl.native.entry import LoopFrame, words_for_sites
from ptoref.asl.native.frame import handle
from ptoref.asl.native.glue import Glue
from ptoref.asl.native.in_state import FIRST_STATE_WORD, StateLibrary
from ptoref.asl.native.layout import UnsupportedError, size_of
from ptoref.asl.native.llvm_routines import code_of
from ptoref.asl.native.lower import Library
from ptoref.asl.native.plan import Build, Code, Driver, Plan, Plans, Sites, StatePlan, Variable
from ptoref.asl.native.routine import Routine, callees_first, walk
from ptoref.asl.numba.fingerprint import serving
from ptoref.asl.numba.native import Native
from ptoref.asl.semantics import ir, types
from ptoref.asl.source import OFFSET_BITS, Source
from ptoref.asl.translator import Translation, translating

# In statements, with those of the callees that are compiled together with the routine.
_LARGE_ROUTINE = 400
_SMALL_ROUTINE = 120


class Planner:
    """It plans the compiled loops at once. The plan of a driver comes later, and builds on those."""

    def __init__(self, translation: Translation, sources: Sequence[Source], natives: Mapping[str, Native]) -> None:
        self.translator, checked, self.module, unit = translation
        self.sources, self.emitter = sources, self.translator.emitter
        self.glue = Glue(self.emitter)
        self.frames: dict[ir.Function, LoopFrame] = {}
        with translating(sources):
            self.library = Library(self.module, serving(checked, natives))
            _check_twins(self.module, self.library.analysis.natives)
            self.loops = self._plan_loops(unit.loops)

    def _plan_loops(self, symbols: Container[str]) -> Plans:
        problems = {}
        for function in (each for each in self.module.functions if each.symbol in symbols):
            try:
                routine = self.library.routine(function)
            except UnsupportedError as error:
                pos = function.pos if error.pos is None else error.pos
                problems[function.symbol] = pos, f"{function.name} is a compiled loop, so it cannot {error}"
            else:
                self.frames[function] = LoopFrame(function, routine, self.library.analysis.written(function))
        routines = callees_first((frame.routine for frame in self.frames.values()), lambda routine: routine.callees)
        codes = {routine: code_of(routine) for routine in routines}
        plans = {function.symbol: self._loop(function, frame, codes) for function, frame in self.frames.items()}
        return Plans(plans, problems, self._sites(routines))

    def _loop(self, function: ir.Function, frame: LoopFrame, codes: Mapping[Routine, Code]) -> Plan:
        return Plan(
            name=function.name,
            pos=function.pos,
            routines=[*(codes[routine] for routine in frame.routine.closure()), code_of(frame.entry())],
            modes=list(frame.modes.values()),
            glue=self.glue.loop_call(function, frame),
            first_input=frame.first_input,
            words=frame.words,
            buffers={word: self.emitter.symbols[buffer] for buffer, word in frame.buffers.items()},
        )

    def _sites(self, routines: Sequence[Routine]) -> Sites:
        fresh = self.emitter.shared.names.fresh
        sites = [site for routine in routines for site in routine.sites]
        exits = [site.function for site in sites if not site.is_call]
        for function in exits:
            function.symbol = fresh(function.symbol)
        expressions = {handle(site.label): self.glue.expression(site) for site in sites}
        nothing = ir.Function("", fresh("initialise"), 0, [], types.NOTHING)
        unit, _ = self.emitter.emit(ir.Module(exits, [], [], [], {}, nothing), [])
        return Sites(
            expressions,
            frozenset(handle(site.label) for site in sites if site.is_call and not site.function.hosted),
            {handle(text): text for routine in routines for text in routine.strings},
            marshal.dumps(tuple(unit)),
        )

    def state_plan(self, driver: Driver) -> StatePlan:
        sources = [*self.sources, *driver.sources()]
        self.translator.hosted.update(driver.hosted)
        more = self.translator.optimise(sources)
        untrusted = range(driver.first_untrusted << OFFSET_BITS, len(self.sources) << OFFSET_BITS)
        with translating(sources):
            # Lower all that the driver reaches.
            library = StateLibrary(self.library, self.frames, more, untrusted, driver)
            functions = library.functions | {function.name: function for function in more.functions}
            entry = library.routine(functions[driver.entry])
            named = {name: routine for name in driver.named if (routine := library.attempt(functions[name]))}
            routines = callees_first([entry, *named.values()], lambda routine: routine.callees)
            if words_for_sites(site for routine in routines for site in routine.sites) > FIRST_STATE_WORD:
                raise Problem(entry.sites[0].function.pos, "too much would have to be passed to Python")

            # Divide the routines into units.
            opaque = frozenset(
                callee.symbol for each in routines if each.name in driver.dispatchers for callee in each.callees
            )
            roots = _unit_roots(entry, routines, opaque)
            pickled = {each.symbol: _pickled(each) for each in routines}
            return StatePlan(
                words=library.words,
                variables={each.name: self._variable(library, each) for each in library.used if each in library.slots},
                buffers={word: self._buffer(each) for each, word in library.buffers.items() if each in library.used},
                hosted={function.name: function.symbol for function in more.functions if function.hosted},
                units={root.symbol: _unit(root, roots, pickled) for root in roots},
                loops=[function.symbol for function in self.frames],
                named={name: (routine.symbol, _taken(functions[name], routine)) for name, routine in named.items()},
                opaque=opaque,
                python_calls={function.name: why for function, why in library.python_calls.items()},
                sites=self._sites(routines),
                pickled_routines=pickled,
                inner_callees={each.symbol: [c.symbol for c in each.callees if c not in roots] for each in routines},
            )

    def _variable(self, library: StateLibrary, variable: ir.Global) -> Variable:
        slots = library.slots[variable]
        words = range(slots[0].word, slots[-1].word + slots[-1].words * size_of(slots[-1].leaf))
        leaves = {slot.leaf.suffix: slot.word for slot in slots}
        if variable not in self.emitter.symbols:
            return Variable(words, leaves)
        symbol, type_ = self.emitter.symbols[variable], variable.type
        return Variable(words, leaves, symbol, self.glue.store(type_, symbol, slots), self.glue.load(type_, slots))

    def _buffer(self, variable: ir.Global) -> tuple[str, str, str, int]:
        assert variable.buffer and isinstance(variable.type, types.Array) and isinstance(variable.type.length, int)
        return variable.name, self.emitter.symbols.get(variable, ""), variable.buffer, variable.type.length


def _unit_roots(entry: Routine, routines: Sequence[Routine], opaque: Container[str]) -> dict[Routine, int]:
    """Numbers the routines that are compiled apart, each when a run first calls it. `routines` has callees first.

    A large routine is likely to choose among its callees, so all but the smallest of those become units.
    """
    roots, sizes = [entry], dict[Routine, int]()
    for routine in routines:
        inner = [callee for callee in routine.callees if callee in sizes]
        own = sum(1 for _ in walk(routine.body))
        if own + sum(sizes[callee] for callee in inner) > _LARGE_ROUTINE:
            for callee in inner:
                if sizes[callee] > _SMALL_ROUTINE:
                    roots.append(callee)
                    del sizes[callee]
        if routine.symbol in opaque or any(callee.signature.native for callee in routine.callees):
            roots.append(routine)
        else:
            sizes[routine] = own + sum(sizes.get(callee, 0) for callee in inner)
    return {root: number for number, root in enumerate(dict.fromkeys(roots))}


def _pickled(routine: Routine) -> bytes:
    """All that `code_of` needs of a routine that is not part of a compiled loop."""
    return zlib.compress(pickle.dumps(Routine(routine.signature, [], routine.body, source=routine.source)), 1)


def _unit(root: Routine, roots: Mapping[Routine, int], pickled: Mapping[str, bytes]) -> Build:
    members = callees_first([root], lambda routine: (each for each in routine.callees if each not in roots))
    content = hashlib.sha256(b"".join(pickled[each.symbol] for each in members)).hexdigest()
    called = [roots.get(callee) for each in members for callee in each.callees]
    natives = tuple(each.signature.native for each in members if each.signature.native)
    return Build(root.name, cache.key([], content, called), natives)


def _taken(function: ir.Function, routine: Routine) -> list[int]:
    """The positions of the arguments that the routine uses."""
    needed = {each.owner for each in routine.parameters}
    return [at for at, parameter in enumerate(function.parameters) if parameter in needed]


def _check_twins(module: ir.Module, natives: Collection[str]) -> None:
    """Without a pragma the optimiser may inline a function, and its twin would go unused."""
    for function in module.functions:
        if function.name in natives and not (function.hosted or function.pragma("twin")):
            raise Problem(function.pos, f"{function.name} has a twin, so it must start with `pragma twin;`")
