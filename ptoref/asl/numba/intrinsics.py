"""What hand-written natives are built with. Importing this imports Numba."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_jitable, register_model

_Function = TypeVar("_Function", bound=Callable[..., Any])

I32, I64 = ir.IntType(32), ir.IntType(64)


def native(function: _Function) -> _Function:
    """Marks a native, or a helper of one. It is always inlined, and only compiled code should call it."""
    return cast(_Function, register_jitable(error_model="numpy", no_cfunc_wrapper=True)(function))


def llvm_type(name: str, representation: Any) -> Any:
    """A type for Numba, whose values are those of an LLVM type."""
    kind = type(name, (types.Type,), {})
    register_model(kind)(lambda manager, own: models.PrimitiveModel(manager, own, representation))
    return kind(name)


def primitive(result: Any, build: Callable[..., Any]) -> Any:
    """A function that Numba expands in place. `build` takes an LLVM builder and the values of the arguments.

    `result` is a type, or None for that of the first argument.
    """

    def expand(context: Any, builder: Any, typed: Any, values: Any) -> Any:
        value = build(builder, *values)
        return context.get_dummy_value() if result == types.none else value

    def typed(_: Any, *arguments: Any) -> Any:
        return (result or arguments[0])(*arguments), expand

    typed.__signature__ = inspect.signature(build)  # type: ignore[attr-defined]
    return intrinsic(typed)


def resize(builder: Any, value: Any, width: int) -> Any:
    return (builder.zext if value.type.width < width else builder.trunc)(value, ir.IntType(width))


def call_llvm(builder: Any, name: str, *args: Any) -> Any:
    """An intrinsic whose result is of the type of its arguments."""
    shape = ir.FunctionType(args[0].type, [arg.type for arg in args])
    return builder.call(builder.module.declare_intrinsic(name, fnty=shape), args)


def splat_lanes(builder: Any, value: Any, lanes: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(I32, lanes)(None))


def stack_array(element: Any, count: int) -> Any:
    """A function that gives a pointer to `count` elements on the stack. Each place that calls it gets its own."""

    def expand(context: Any, builder: Any, typed: Any, _: Any) -> Any:
        with builder.goto_entry_block():
            room = builder.alloca(ir.ArrayType(context.get_data_type(element), count))
        return builder.bitcast(room, context.get_value_type(typed.return_type))

    return intrinsic(lambda _: (types.CPointer(element)(), expand))


offset = primitive(None, lambda builder, pointer, index: builder.gep(pointer, [index]))
"""`offset(pointer, index)` points to that element."""

as_int32 = primitive(types.CPointer(types.int32), lambda builder, pointer: builder.bitcast(pointer, I32.as_pointer()))
"""`as_int32(pointer)` reads the same memory as 32-bit integers."""


def lookup_table(values: Mapping[int, int]) -> Any:
    """A function from a key to its value, or to zero. It has no branch, so LLVM can move it out of a loop."""

    def build(builder: Any, key: Any) -> Any:
        found = I64(0)
        for each, value in values.items():
            found = builder.select(builder.icmp_signed("==", key, key.type(each)), I64(int(value)), found)
        return found

    return primitive(types.int64, build)


def _converter(target: Callable[[Any], Any]) -> Any:
    """Numba converts an argument to the type in the signature."""
    return intrinsic(lambda _, value: (target(value)(target(value)), lambda _, __, ___, values: values[0]))


def _word_type(value: Any) -> Any:
    if not isinstance(value, types.Integer | types.Boolean):
        raise TypeError(f"expected an integer or a boolean, not {value}")
    return types.int64


word = _converter(_word_type)
present = _converter(lambda maybe: maybe.type if isinstance(maybe, types.Optional) else maybe)
