"""Joins routines into one optimised object file, and loads such files. It needs llvmlite, but not Numba."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Literal

import llvmlite
import llvmlite.binding as llvm

from ptoref.asl.native.plan import Code
from ptoref.asl.numba.float_mode import guard_ir

Kind = Literal["loop", "entry", "unit", "region"]
"""Python calls a compiled loop or a driver's entry, as a C function of the frame. Compiled code calls the others."""

RUNTIME = Path(__file__).with_name("runtime.ll")
_EXPORT = "exported"
_C_FUNCTION = """
define internal i32 @unguarded(ptr %frame) {
    %outcome = call {i1} @"asl.SYMBOL"(ptr %frame)
    %left = extractvalue {i1} %outcome, 0
    %status = zext i1 %left to i32
    ret i32 %status
}
"""


@cache
def target() -> tuple[str, str, str, str]:
    """The triple, name and features of the processor that code is made for, and the version of llvmlite."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return (
        llvm.get_process_triple(),
        llvm.get_host_cpu_name(),
        llvm.get_host_cpu_features().flatten(),
        llvmlite.__version__,
    )


@cache
def _machine(level: int = 2) -> Any:
    triple, name, features, _ = target()
    family = llvm.Target.from_triple(triple)
    relocation = "static" if family.name.startswith("x86") else "default"
    return family.create_target_machine(name, features, opt=level, reloc=relocation, codemodel="jitdefault", jit=True)


def _text(routines: Sequence[Code], kind: Kind) -> str:
    own = [each for each in routines if not each.native]
    needs = dict.fromkeys(need for each in own for need in each.needs)
    parts = [RUNTIME.read_text(encoding="utf-8"), *needs, *(each.source for each in own)]
    if kind in ("loop", "entry"):
        parts += _C_FUNCTION.replace("SYMBOL", routines[-1].symbol), guard_ir(target()[0], _EXPORT, "unguarded")
    return "\n".join(parts)


@contextmanager
def optimised(routines: Sequence[Code], bitcode: Callable[[Code], bytes], kind: Kind) -> Iterator[Any]:
    """The LLVM module of the last routine and its callees. `bitcode` has Numba compile one that wraps a native."""
    machine = _machine()
    # Left to the cycle collector, the context may be freed before its module, which crashes the process.
    with llvm.create_context() as context, llvm.parse_assembly(_text(routines, kind), context) as module:
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        if kind in ("unit", "region"):
            function = module.get_function(f"asl.{routines[-1].symbol}")
            function.name, function.linkage = _EXPORT, llvm.Linkage.external
        if natives := {f"asl.{each.symbol}": each for each in routines if each.native}:
            _drop_unreached(module, machine)
            for name in [function.name for function in module.functions if function.name in natives]:
                module.link_in(llvm.parse_bitcode(bitcode(natives[name]), context))
                module.get_function(name).linkage = llvm.Linkage.internal
        module.verify()
        # Only the full passes prove that a native never takes Numba's path for exceptions.
        (_optimise_loops if kind == "loop" or natives else _tidy)(module, machine)
        yield module


def _optimise_loops(module: Any, machine: Any) -> None:
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    # A loop over words then takes as many at once as its narrowest values allow. The option is process-wide.
    llvm.set_option("", "-vectorizer-maximize-bandwidth=true")
    builder.getModulePassManager().run(module, builder)
    llvm.set_option("", "-vectorizer-maximize-bandwidth=false")


def _drop_unreached(module: Any, machine: Any) -> None:
    """Numba is slow, so it is spared the natives that the modes rule out."""
    _run(module, machine, "always_inliner", "sroa", "ipsccp", "simplify_cfg", "global_dead_code_eliminate")


def _tidy(module: Any, machine: Any) -> None:
    """Code outside compiled loops gains little from the rest of LLVM's passes, which take several times as long."""
    _run(module, machine, "always_inliner", "global_dead_code_eliminate", "sroa", "instruction_combine", "simplify_cfg")


def _run(module: Any, machine: Any, *names: str) -> None:
    passes = llvm.create_new_module_pass_manager()
    for name in names:
        getattr(passes, f"add_{name}_pass")()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=1)))


def link(routines: Sequence[Code], bitcode: Callable[[Code], bytes], kind: Kind, export: str = _EXPORT) -> bytes:
    with optimised(routines, bitcode, kind) as module:
        module.get_function(_EXPORT).name = export
        for function in module.functions:
            # LLVM would abort the process on loading an object file with an unknown symbol.
            name = function.name
            if function.is_declaration and not name.startswith("llvm.") and not hasattr(ctypes.pythonapi, name):
                raise LookupError(f"it needs {name}, which only Numba's run-time library has")
        return bytes(_machine(2 if kind == "loop" else 1).emit_object(module))


def _new_engine() -> Any:
    """It only loads. With the processor's features, or a module to compile, it would take six times as long."""
    empty, plain_machine = llvm.parse_assembly(""), llvm.Target.from_triple(target()[0]).create_target_machine()
    engine = llvm.create_mcjit_compiler(empty, plain_machine)
    engine.remove_module(empty)
    return engine


_shared_engine = cache(_new_engine)
_Function = ctypes.PYFUNCTYPE(ctypes.c_int)  # A call keeps the GIL, and raises any exception that a callback has left.


class MachineCode:
    """An object file that has been loaded. Its code stays in memory as long as this object does.

    One that was linked with an `export` of its own shares an engine, so it loads in a third of the time, and stays.
    """

    def __init__(self, object_code: bytes, export: str = _EXPORT) -> None:
        self._engine = _new_engine() if export == _EXPORT else _shared_engine()
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(object_code))
        self._engine.finalize_object()
        self.address: int = self._engine.get_function_address(export)
        self.run = _Function(self.address)
        self.run.argtypes = None  # type: ignore[assignment]  # Checking them would double the cost of a call.
