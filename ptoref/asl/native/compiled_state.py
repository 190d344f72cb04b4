"""Runs a driver, and all the ASL that it calls, as machine code on a copy of an instance's globals."""

from __future__ import annotations

import ctypes
import pickle
import struct
import zlib
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ptoref.asl import cache
from ptoref.asl.errors import AslRuntimeError
from ptoref.asl.native import frame
from ptoref.asl.native.channel import Channel, address_of
from ptoref.asl.native.loops import CompiledLoops
from ptoref.asl.native.plan import Cached, Code, Driver, StatePlan, Variable
from ptoref.asl.runtime.support import buffer

if TYPE_CHECKING:  # A run whose machine code is cached does not need the compiler's modules.
    from ptoref.asl.native.routine import Routine

_ALLOWANCE = 100_000  # After this much work, a compiled loop is asked again whether it has a better version.
_FOR_EVER = 1 << 62
_LARGE_WORDS = 256


class CompiledProgram:
    """The machine code of a program and its driver. All instances share it."""

    def __init__(self, loops: CompiledLoops, driver: Driver) -> None:
        self.loops, self.driver = loops, driver
        self.cached = Cached(cache.key([], loops.cached.key, driver.identity), lambda: loops.plan_state(driver))
        self._routines: dict[str, Routine] = {}
        # For each large global, its value when an instance last put it in a frame, and the bytes that this gave.
        self.last_stored: dict[str, tuple[Any, bytes]] = {}
        self.loop_table = (ctypes.c_int64 * (frame.LOOP_ENTRIES * frame.LOOP_ENTRY_WORDS))()

    @property
    def stored_plan(self) -> StatePlan | None:
        return self.cached.stored

    @property
    def plan(self) -> StatePlan:
        return self.cached.get()

    @cached_property
    def unit_table(self) -> Any:
        return (ctypes.c_uint64 * len(self.plan.units))()

    @cached_property
    def unit_numbers(self) -> dict[str, int]:
        return {symbol: number for number, symbol in enumerate(self.plan.units)}

    @cached_property
    def shared_variables(self) -> list[Variable]:
        """The globals that both an instance and the frame have."""
        return [each for each in self.plan.variables.values() if each.symbol]

    @cached_property
    def large_variables(self) -> list[Variable]:
        """The globals that are slow to put in a frame, but for those with strings, which each frame must intern."""
        large = (each for each in self.shared_variables if len(each.words) >= _LARGE_WORDS)
        return [each for each in large if "__intern" not in each.store]

    @cached_property
    def copiers(self) -> str:
        """Glue for the functions that store all the small globals, store each large one, and load each global."""
        small = "".join(f"{each.store}, " for each in self.shared_variables if each not in self.large_variables)
        large = "".join(f"lambda: {each.store}, " for each in self.large_variables)
        loads = "".join(f"lambda: {each.load}, " for each in self.shared_variables)
        return f"(lambda: ({small}), ({large}), ({loads}))"

    def routine(self, symbol: str) -> Routine:
        if symbol not in self._routines:
            self._routines[symbol] = pickle.loads(zlib.decompress(self.plan.pickled_routines[symbol]))
        return self._routines[symbol]

    def codes(self, symbols: Sequence[str]) -> list[Code]:
        """The LLVM IR of these routines, each after those that it calls in its own unit."""
        from ptoref.asl.native.llvm_routines import code_of
        from ptoref.asl.native.routine import callees_first

        members = callees_first(symbols, self.plan.inner_callees.__getitem__)
        return [code_of(self.routine(symbol), self.unit_numbers) for symbol in members]

    def load_unit(self, number: int) -> Any:
        from ptoref.asl.native import store

        symbol, build = list(self.plan.units.items())[number]
        code = store.machine_code(build, "unit" if number else "entry", lambda: self.codes([symbol]))
        assert code
        self.unit_table[number] = code.address
        return code

    @cached_property
    def entry(self) -> Callable[[Any], int]:
        run: Callable[[Any], int] = self.load_unit(0).run
        return run

    def compile_all(self) -> None:
        for number in range(len(self.plan.units)):
            self.load_unit(number)
        self.loops.check(compile=True)

    def choose_loop(self, key: int, work: int, place: int) -> None:
        """Chooses a version of a compiled loop, and enters it in the table that `run_loop` of runtime.ll reads."""
        loop = self.loops.loops[self.plan.loops[(key & (1 << frame.LOOP_NUMBER_BITS) - 1) - 1]]
        at, table = place * frame.LOOP_ENTRY_WORDS, self.loop_table
        modes = tuple(mode.of_key(key) for mode in loop.plan.modes)
        uncounted = _ALLOWANCE - table[at + 2] - work if table[at] == key else 0
        run = loop.special.get(modes) or loop.choose(modes, work, uncounted)
        address = ctypes.cast(run, ctypes.c_void_p).value or 0  # type: ignore[arg-type]
        table[at : at + 3] = [key, address, _FOR_EVER if modes in loop.special else _ALLOWANCE]


class HandoverListener:
    """Hears of each time that the globals go to the frame, or come back from it."""

    def after_enter(self) -> None:
        pass

    def before_exit(self) -> None:
        pass

    def after_exit(self) -> None:
        pass


class CompiledState(Channel):
    """While `is_entered`, the frame has the globals and the instance's own are out of date. Buffers are shared."""

    def __init__(self, code: CompiledProgram, namespace: dict[str, Any], hosts: Mapping[str, Any]) -> None:
        """`hosts` has the hosted functions of the driver."""
        plan = code.plan
        super().__init__(code.loops.program, namespace, [code.loops.plans.sites, plan.sites], plan.words)
        self.code, self.plan, self.is_entered = code, plan, False
        self.frame[frame.UNITS], self.frame[frame.LOOPS] = address_of(code.unit_table), address_of(code.loop_table)
        namespace.update({symbol: hosts[name] for name, symbol in plan.hosted.items()})
        self.buffers: dict[str, memoryview] = {}
        for word, (name, symbol, format_, length) in plan.buffers.items():
            self.buffers[name] = namespace[symbol] if symbol else buffer(format_, length)
            self.frame[word] = address_of(self.buffers[name])
        self._store_small, stores, loads = self.bind(code.copiers)
        self._stores = self._with_spans(code.large_variables, stores)
        self._loads = self._with_spans(code.shared_variables, loads)
        self._first = min(span.start for _, span, _ in self._loads)
        self._as_entered = b""
        self.listener = HandoverListener()

    @staticmethod
    def _with_spans(variables: Sequence[Variable], functions: Sequence[Any]) -> list[tuple[str, slice, Any]]:
        pairs = zip(variables, functions, strict=True)
        return [(each.symbol, slice(8 * each.words.start, 8 * each.words.stop), function) for each, function in pairs]

    def word(self, name: str) -> int:
        return self.plan.words_of(name)[0]

    def enter(self) -> bool:
        """Copies the globals to the frame. Gives False if an unconstrained integer does not fit in its word."""
        if not self.is_entered:
            try:
                self._store_small()
                self._store_large()
            except struct.error:
                return False
            self._as_entered, self.is_entered = self.bytes[self._first :].tobytes(), True
            self.listener.after_enter()
        return True

    def _store_large(self) -> None:
        """A large global seldom changes, even from one instance to the next.

        Records compare by identity, so an array equals its copy only if they share records, which are then immutable.
        """
        last_stored = self.code.last_stored
        for symbol, span, store in self._stores:
            value, last = self.namespace[symbol], last_stored.get(symbol)
            if last and last[0] == value:
                self.bytes[span] = last[1]
                continue
            store()
            if not last or last[1]:  # No bytes are kept for one that never equals its copy.
                copy = self._copy_of(symbol)
                last_stored[symbol] = (copy, self.bytes[span].tobytes()) if copy == value else (None, b"")

    def _copy_of(self, symbol: str) -> Any:
        value, copier = self.namespace[symbol], dict(self.program.units[0].variables.values())[symbol]
        copy = self.namespace[copier](value) if copier else value
        return list(copy) if isinstance(value, list) else copy  # The copy of a long list is a tuple.

    def exit(self) -> None:
        """Copies the globals that have changed back to the instance."""
        if self.is_entered:
            self.listener.before_exit()
            now, before, first = self.bytes[self._first :].tobytes(), self._as_entered, self._first
            for symbol, span, load in self._loads:
                if now[span.start - first : span.stop - first] != before[span.start - first : span.stop - first]:
                    self.namespace[symbol] = load()
            self.is_entered = False
            self.listener.after_exit()

    def run(self) -> None:
        """Runs the driver's entry. What the ASL throws comes out here, after an `exit`."""
        assert self.is_entered
        if self.code.entry(self.frame):
            self.exit()
            self.leave()

    def answer(self, number: int, _: int) -> None:
        if number == frame.LINK_UNIT:
            self.code.load_unit(self.words[frame.SAVED])
        elif number == frame.CHOOSE_LOOP:
            self.code.choose_loop(*self.words[frame.SAVED : frame.SAVED + 3])
        elif number in self.plan.sites.stateful:
            self.exit()
            self.run_site(number)
            if not self.enter():
                raise AslRuntimeError("an unconstrained integer has outgrown 64 bits; give its type a range", [])
        else:
            self.run_site(number)
