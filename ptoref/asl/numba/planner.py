"""Lowers every kernel of a program to its plan."""

from __future__ import annotations

from collections.abc import Mapping

from ptoref.asl import ir, types
from ptoref.asl.emit.module import Emitter
from ptoref.asl.errors import Problem
from ptoref.asl.numba.entry import ENTRY, Frame, read_word
from ptoref.asl.numba.glue import Glue, pack_format
from ptoref.asl.numba.layout import UnsupportedError
from ptoref.asl.numba.lower import Library
from ptoref.asl.numba.native import Native
from ptoref.asl.numba.plan import Code, Plan, Plans
from ptoref.asl.numba.printer import handle


def plan_kernels(module: ir.Module, emitter: Emitter, work: Mapping[str, str], natives: Mapping[str, Native]) -> Plans:
    """`emitter` has just written the module as Python. `work` has the symbol of each kernel's estimate."""
    _check_twins(module, natives)
    library, glue = Library(module, natives), Glue(emitter)
    frames, kernels, problems = [], {}, {}
    for function in module.functions:
        if function.symbol not in work:
            continue
        try:
            frame = Frame(function, library.routine(function), library.analysis.written(function))
        except UnsupportedError as error:
            pos = function.pos if error.pos is None else error.pos
            problems[function.symbol] = pos, f"{function.name} is a kernel, so it cannot {error}"
            continue
        frames.append(frame)
        kernels[function.symbol] = _plan(function, frame, glue.wrapper(function, frame, work[function.symbol]), emitter)

    routines = dict.fromkeys(routine for frame in frames for routine in frame.routine.closure())
    sites = [site for routine in routines for site in routine.sites]
    for site in sites:
        site.function.symbol = emitter.shared.names.fresh(site.label)
    nothing = ir.Function("", emitter.shared.names.fresh("initialise"), 0, [], types.NOTHING)
    unit, _ = emitter.emit(ir.Module([site.function for site in sites], [], [], [], {}, nothing), [])
    exits = {handle(site.label): glue.exit(site) for site in sites}
    strings = {handle(text): text for routine in routines for text in routine.strings}
    return Plans(kernels, problems, exits, strings, unit)


def _check_twins(module: ir.Module, natives: Mapping[str, Native]) -> None:
    """Without a pragma the optimiser may inline a function, and its twin would go unused."""
    for function in module.functions:
        marked = any(isinstance(first, ir.Pragma) and first.name == "twin" for first in function.body[:1])
        if function.name in natives and not (function.hosted or marked):
            raise Problem(function.pos, f"{function.name} has a twin, so it must start with `pragma twin;`")


def _plan(function: ir.Function, frame: Frame, wrapper: str, emitter: Emitter) -> Plan:
    routines = [Code(routine.symbol, routine.source, routine.native) for routine in frame.routine.closure()]
    owners = {word: parameter.owner for parameter, word in frame.addresses.items()}
    return Plan(
        name=function.name,
        pos=function.pos,
        routines=[*routines, Code(ENTRY, frame.entry_source(), None)],
        modes=[read_word(slot.word) for slot in frame.inputs.values() if slot.is_mode],
        wrapper=wrapper,
        pack_format=pack_format(frame),
        words=frame.words,
        buffers={word: emitter.symbols[owner] for word, owner in owners.items() if isinstance(owner, ir.Global)},
        contexts={word: owner for word, owner in owners.items() if isinstance(owner, str)},
    )
