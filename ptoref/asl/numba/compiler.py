"""Has Numba turn the wrapper of a native into LLVM bitcode, which `linker` joins to the loops that call it."""

from __future__ import annotations

from collections import namedtuple
from functools import cache
from typing import Any

import llvmlite.binding as llvm
import numba

from ptoref.asl.numba.intrinsics import present, word


@cache
def _record(name: str, fields: str) -> Any:
    return namedtuple(name, fields, rename=True)


def compile_routine(symbol: str, source: str) -> bytes:
    """`source` is what `adapter` writes."""
    names = {"__name__": __name__, "numba": numba, "record": _record, "present": present, "word": word}
    exec(compile(source, f"<loop {symbol}>", "exec"), names)
    compiled: Any = names[symbol]
    text = compiled.inspect_llvm().replace("noinline", "alwaysinline")
    with llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
        for function in (each for each in module.functions if not each.is_declaration):
            function.add_function_attribute("alwaysinline")
        # Numba's names hold counters, so bitcode from two processes could use one name for different things.
        for value in (*module.functions, *module.global_variables):
            if value.name == compiled.native_name:
                value.name = f"asl.{symbol}"
            elif not value.is_declaration:
                value.linkage = llvm.Linkage.internal
        return bytes(module.as_bitcode())
