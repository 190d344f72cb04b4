"""Joins routines into one optimised object file, and loads such files. It needs llvmlite, but not Numba."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from ptoref.asl.numba.float_mode import guard_ir

# A C function around the entry routine, which has Numba's calling convention.
_SHIM = """
declare i32 @"asl.enter"(ptr, ptr, ptr)
define internal i32 @unguarded(ptr noalias %frame) {
    %unused = alloca [2 x ptr]
    %exception = getelementptr ptr, ptr %unused, i64 1
    %status = call i32 @"asl.enter"(ptr %unused, ptr %exception, ptr %frame)
    ret i32 %status
}
"""

_engines: list[Any] = []  # Machine code lives as long as its engine.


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


def _machine() -> Any:
    triple, name, features, _ = target()
    family = llvm.Target.from_triple(triple)
    relocation = "static" if family.name.startswith("x86") else "default"
    return family.create_target_machine(name, features, opt=2, reloc=relocation, codemodel="jitdefault", jit=True)


@contextmanager
def optimised(routines: Iterable[bytes]) -> Iterator[Any]:
    """The LLVM module of a whole kernel, from the bitcode of its routines."""
    machine = _machine()
    shim = _SHIM + guard_ir(machine.triple, "kernel", "unguarded")
    # Left to the cycle collector, the context may be freed before its module, which crashes the process.
    with llvm.create_context() as context, llvm.parse_assembly(shim, context) as module:
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        for bitcode in routines:
            module.link_in(llvm.parse_bitcode(bitcode, context))
        for function in module.functions:
            if function.name.startswith("asl."):
                function.linkage = llvm.Linkage.internal
        _run_passes(module, machine)
        yield module


def _run_passes(module: Any, machine: Any) -> None:
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    # A loop over words then takes as many at once as its narrowest values allow. The option is process-wide.
    llvm.set_option("", "-vectorizer-maximize-bandwidth=true")
    builder.getModulePassManager().run(module, builder)
    llvm.set_option("", "-vectorizer-maximize-bandwidth=false")


def link(routines: Iterable[bytes]) -> bytes:
    with optimised(routines) as module:
        for function in module.functions:
            # LLVM would abort the process on loading it.
            name = function.name
            if function.is_declaration and not name.startswith("llvm.") and not hasattr(ctypes.pythonapi, name):
                raise LookupError(f"it needs {name}, which only Numba's run-time library has")
        return bytes(_machine().emit_object(module))


def load(object_code: bytes) -> Callable[[Any], int]:
    """A function that takes the address of a frame. It holds the GIL, and raises what a callback raised."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(object_code))
    engine.finalize_object()
    _engines.append(engine)
    function = ctypes.PYFUNCTYPE(ctypes.c_int)(engine.get_function_address("kernel"))
    function.argtypes = None  # type: ignore[assignment]  # Checking them would double the cost of a call.
    return function
