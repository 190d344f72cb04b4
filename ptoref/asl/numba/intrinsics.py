"""What hand-written natives are built with. Importing this imports Numba."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils

from ptoref.asl.numba.primitives import I64, Expansion, Primitive

_Function = TypeVar("_Function", bound=Callable[..., Any])

_OPTIONS = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False, "error_model": "numpy"}


def native(function: _Function) -> _Function:
    """Marks a native, or a helper of one. It is always inlined, and only compiled code can call it."""
    return cast(_Function, numba.njit(forceinline=True, **_OPTIONS)(function))


def _address(b: Expansion, address: Any, size: int) -> Any:
    return b.inttoptr(address, ir.IntType(8 * size).as_pointer())


def _peek(b: Expansion, address: Any, _: Any) -> Any:
    return b.resize(b.load(_address(b, address, b.literal(1)), align=1), 64)


def _poke(b: Expansion, address: Any, _: Any, value: Any) -> None:
    b.store(b.resize(value, 8 * b.literal(1)), _address(b, address, b.literal(1)), 1)


def _call_python(b: Expansion, function: Any, *args: Any) -> Any:
    api = b.context.get_python_api(b.builder)
    call = cgutils.get_or_insert_function(
        b.module, ir.FunctionType(api.pyobj, [api.pyobj, api.cstring], var_arg=True), "PyObject_CallFunction"
    )
    call.attributes.add("cold")
    formats = b.context.insert_const_string(b.module, "K" * len(args))
    result = b.call(call, [b.inttoptr(function, api.pyobj), formats, *args])
    with b.if_then(cgutils.is_null(b.builder, result), likely=False):
        b.context.call_conv.return_exc(b.builder)
    to_word = cgutils.get_or_insert_function(b.module, ir.FunctionType(I64, [api.pyobj]), "PyLong_AsUnsignedLongLong")
    word = b.call(to_word, [result])
    api.decref(result)
    return word


peek: Any = Primitive("peek", lambda *_: types.uint64, _peek)
"""`peek(address, size)` reads a literal number of bytes of the process's own memory, at any alignment."""

poke: Any = Primitive("poke", lambda *_: types.none, _poke)
"""`poke(address, size, value)` writes them."""

call_python: Any = Primitive("call_python", lambda *_: types.uint64, _call_python)
"""`call_python(id(function), *words)` calls a function from unsigned words to one. What it raises ends the kernel."""
