"""Has Numba turn the wrapper of a native into LLVM bitcode, and no further.

Left to itself, Numba would optimise every callee again inside each of its callers, and make machine code and a
Python wrapper for each. Here `linker` optimises a whole kernel once.
"""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import llvmlite.binding as llvm
from numba import types
from numba.core import codegen, compiler, typed_passes, untyped_passes
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import PassManager
from numba.core.registry import cpu_target

from ptoref.asl.numba.primitives import PRIMITIVES, integer


class _Signature(NamedTuple):
    arguments: tuple[Any, ...]
    result: Any

    @staticmethod
    def parse(text: str) -> _Signature:
        """Reads what `adapter` writes."""
        arguments, results = (side.split() for side in text.split("->"))
        items = list(map(_type_named, results))
        result = types.none if not items else items[0] if len(items) == 1 else types.Tuple(items)
        return _Signature(tuple(map(_type_named, arguments)), result)


def _type_named(name: str) -> Any:
    kind = name.rstrip("0123456789")
    element = integer(int(name.removeprefix(kind)))
    return element if kind == "i" else types.CPointer(element)


@cache
def _record(name: str, fields: str) -> Any:
    return namedtuple(name, fields, rename=True)


class _Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    """Generated code needs none of Numba's rewrites."""

    def define_pipelines(self) -> list[Any]:
        manager = PassManager("asl")
        for step in (
            untyped_passes.TranslateByteCode,
            untyped_passes.FixupArgs,
            untyped_passes.IRProcessing,
            typed_passes.NopythonTypeInference,
            typed_passes.IRLegalization,
            typed_passes.NativeLowering,
            typed_passes.NoPythonBackend,
        ):
            manager.add_pass(step)
        manager.finalize()
        return [manager]


class _Unoptimised(codegen.JITCodeLibrary):  # type: ignore[misc]
    def add_llvm_module(self, module: Any) -> None:
        self._final_module.link_in(module)

    def module(self) -> Any:
        """With the hand-written functions that it calls."""
        for library in dict.fromkeys(self._linking_libraries):
            self._final_module.link_in(library._get_module_for_linking(), preserve=True)
        return self._final_module


def compile_routine(symbol: str, source: str) -> bytes:
    with global_compiler_lock:
        defined: list[tuple[Callable[..., Any], _Signature]] = []

        def define(text: str) -> Callable[[Callable[..., Any]], None]:
            return lambda function: defined.append((function, _Signature.parse(text)))

        names = {"__name__": __name__, "define": define, "record": _record, "uint64": types.uint64}
        exec(compile(source, f"<kernel {symbol}>", "exec"), PRIMITIVES | names)
        ((function, signature),) = defined
        module, name = _lower(function, signature.arguments, signature.result)
        _export_only(module, name, f"asl.{symbol}")
        return bytes(module.as_bitcode())


def _lower(function: Callable[..., Any], arguments: Sequence[Any], result: Any) -> tuple[Any, str]:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.noalias = True  # What is written through one pointer is never reached through another.
    flags.nrt = False
    flags.error_model = "numpy"
    flags.forceinline = True
    context = cpu_target.target_context
    library = _Unoptimised(context.codegen(), function.__name__)
    compiled = compiler.compile_extra(
        cpu_target.typing_context, context, function, arguments, result, flags, {}, library, _Pipeline
    )
    return library.module(), compiled.fndesc.mangled_name


def _export_only(module: Any, name: str, symbol: str) -> None:
    """Numba's names hold counters, so bitcode from two processes could use one name for different things."""
    for value in (*module.functions, *module.global_variables):
        if value.name == name:
            value.name = symbol
        elif not value.is_declaration:
            value.linkage = llvm.Linkage.internal
