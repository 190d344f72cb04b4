"""The functions that generated kernels call, each a few LLVM instructions on integers of any width."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.core.typing import signature
from numba.extending import models, register_model

I64 = ir.IntType(64)
_ERROR = ir.IntType(32)(1)  # In Numba's calling convention, a positive status is an exception.


class Wide(types.Type):  # type: ignore[misc]
    """An integer of more than 64 bits. It has no sign: each operation says how to read it."""

    def __init__(self, bitwidth: int) -> None:
        self.bitwidth = bitwidth
        super().__init__(f"i{bitwidth}")


register_model(Wide)(lambda manager, wide: models.PrimitiveModel(manager, wide, ir.IntType(wide.bitwidth)))


@cache
def integer(width: int) -> Any:
    return Wide(width) if width > 64 else types.Integer.from_bitwidth(width)


class _PrimitiveType(types.Callable, types.Opaque):  # type: ignore[misc]
    def __init__(self, name: str, result: Callable[..., Any]) -> None:
        super().__init__(f"{name}@{id(self):x}")
        self._result = result

    def get_call_type(self, context: Any, args: Sequence[Any], keywords: Any) -> Any:
        return signature(self._result(*args), *args)

    def get_call_signatures(self) -> tuple[tuple[()], bool]:
        return (), True

    def get_impl_key(self, typed: Any) -> Any:
        return self._result, self.name


register_model(_PrimitiveType)(models.OpaqueModel)


class Primitive:
    """A function that Numba expands in place. It types far faster than an overloaded operator or an `intrinsic`.

    `result` gives its type from those of the arguments. `build` takes an `Expansion` and the arguments' values.
    """

    def __init__(self, name: str, result: Callable[..., Any], build: Callable[..., Any]) -> None:
        self._numba_type_ = _PrimitiveType(name, result)

        def lower(context: Any, builder: Any, typed: Any, args: Sequence[Any]) -> Any:
            value = build(Expansion(context, builder, typed.args), *args)
            return context.get_dummy_value() if typed.return_type == types.none else value

        key = self._numba_type_.get_impl_key(None)
        cpu_target.target_context.insert_func_defn([(lower, key, (types.VarArg(types.Any),))])


class Expansion:
    """An LLVM builder, at a call of a primitive."""

    def __init__(self, context: Any, builder: Any, argument_types: Sequence[Any]) -> None:
        self.context, self.builder, self.types = context, builder, argument_types

    def __getattr__(self, name: str) -> Any:
        return getattr(self.builder, name)

    def literal(self, position: int) -> Any:
        return self.types[position].literal_value

    def resize(self, value: Any, width: int) -> Any:
        return (self.builder.zext if value.type.width < width else self.builder.trunc)(value, ir.IntType(width))


PRIMITIVES: dict[str, Primitive] = {}


def _define(name: str, result: Callable[..., Any], build: Callable[..., Any]) -> None:
    PRIMITIVES[name] = Primitive(name, result, build)


def _primitive(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], None]:
    return lambda build: _define(build.__name__.strip("_"), result, build)


def _like_last(*arguments: Any) -> Any:
    return types.unliteral(arguments[-1])


def _like_first(first: Any, *_: Any) -> Any:
    return types.unliteral(first)


def _boolean(*_: Any) -> Any:
    return types.boolean


def _nothing(*_: Any) -> Any:
    return types.none


def _of_width(_: Any, width: Any) -> Any:
    return integer(width.literal_value)


def _pointer_of_width(_: Any, width: Any) -> Any:
    return types.CPointer(integer(width.literal_value))


def _word_type(value: Any) -> Any:
    if not isinstance(value, types.Integer | types.Boolean):
        raise TypeError(f"expected an integer or a boolean, not {value}")
    return types.int64


def _compare(sign: str, symbol: str) -> Callable[..., Any]:
    return lambda b, x, y: (b.icmp_signed if sign == "s" else b.icmp_unsigned)(symbol, x, y)


def _extreme(sign: str, symbol: str) -> Callable[..., Any]:
    return lambda b, x, y: b.select(_compare(sign, symbol)(b, x, y), x, y)


def _instruction(name: str) -> Callable[..., Any]:
    return lambda b, *operands: getattr(b, name)(*operands)


for _name in "add", "sub", "mul":
    _define(f"wrapping_{_name}", _like_first, _instruction(_name))
for _name, _method in ("and", "and_"), ("or", "or_"), ("xor", "xor"):
    _define(f"bit_{_name}", _like_first, _instruction(_method))
for _name in "shl", "lshr", "ashr":
    _define(_name, _like_first, _instruction(_name))
for _sign in "su":
    _define(f"{_sign}lt", _boolean, _compare(_sign, "<"))
    _define(f"{_sign}le", _boolean, _compare(_sign, "<="))
    _define(f"{_sign}min", _like_first, _extreme(_sign, "<"))
    _define(f"{_sign}max", _like_first, _extreme(_sign, ">"))
_define("eq", _boolean, _compare("u", "=="))
_define("ne", _boolean, _compare("u", "!="))
_define("select", _like_last, _instruction("select"))
_define("invert", _boolean, _instruction("not_"))
_define("both", _boolean, lambda b, x, y: b.select(x, y, cgutils.false_bit))  # `and` would spread y's poison.
_define("truncate", _of_width, lambda b, x, _: b.resize(x, b.literal(1)))
_define("zext", _of_width, lambda b, x, _: b.resize(x, b.literal(1)))
_define("sext", _of_width, lambda b, x, _: b.sext(x, ir.IntType(b.literal(1))))
_define("signed", _like_first, lambda b, x, _: b.sext(b.resize(x, b.literal(1)), x.type))
_define("wide", _of_width, lambda b, *_: ir.IntType(b.literal(1))(int(b.literal(0), 16)))
_define("word", _word_type, lambda b, x: b.context.cast(b.builder, x, b.types[0], types.int64))
_define("bit_count", _like_first, _instruction("ctpop"))
_define("bit_length", _like_first, lambda b, x: b.sub(x.type(x.type.width), b.ctlz(x, cgutils.false_bit)))
_define("udiv", _like_first, lambda b, x, y: _divide(b, x, y))
_define("umod", _like_first, lambda b, x, y: b.sub(x, b.mul(_divide(b, x, y), y)))
_define("sdiv", _like_first, lambda b, x, y: _divide_down(b, x, y))
_define("smod", _like_first, lambda b, x, y: b.sub(x, b.mul(_divide_down(b, x, y), y)))
_define("offset", _like_first, lambda b, pointer, index: _element(b, pointer, index, inbounds=False))


def _divide(b: Expansion, dividend: Any, divisor: Any) -> Any:
    """Wide division is written out, as LLVM would call a run-time library that the process may lack."""
    wide = dividend.type
    if wide.width == 64:
        return b.udiv(dividend, divisor)
    quotient, rest = (cgutils.alloca_once_value(b.builder, value) for value in (wide(0), dividend))
    with b.if_else(b.icmp_unsigned("<", b.or_(dividend, divisor), wide(1 << 64))) as (if_small, if_large):
        with if_small:
            b.store(b.zext(b.udiv(b.trunc(dividend, I64), b.trunc(divisor, I64)), wide), quotient)
        with if_large:
            top = b.trunc(b.sub(b.ctlz(divisor, cgutils.false_bit), b.ctlz(dividend, cgutils.false_bit)), I64)
            with cgutils.for_range(b.builder, b.add(top, I64(1))) as loop:
                part, left = b.shl(divisor, b.zext(b.sub(top, loop.index), wide)), b.load(rest)
                fits = b.icmp_unsigned("<=", part, left)
                b.store(b.select(fits, b.sub(left, part), left), rest)
                b.store(b.or_(b.shl(b.load(quotient), wide(1)), b.zext(fits, wide)), quotient)
    return b.load(quotient)


def _divide_down(b: Expansion, dividend: Any, divisor: Any) -> Any:
    """For x < 0 and y > 0, x // y is ~(~x // y)."""
    sign = b.ashr(dividend, dividend.type(dividend.type.width - 1))
    return b.xor(_divide(b, b.xor(dividend, sign), divisor), sign)


@_primitive(_boolean)
def _likely(b: Expansion, condition: Any) -> Any:
    expect = b.module.declare_intrinsic("llvm.expect.i1", fnty=ir.FunctionType(condition.type, [condition.type] * 2))
    return b.call(expect, [condition, cgutils.true_bit])


@_primitive(lambda maybe: maybe.type if isinstance(maybe, types.Optional) else maybe)
def _present(b: Expansion, maybe: Any) -> Any:
    kind = b.types[0]
    return b.context.make_helper(b.builder, kind, maybe).data if isinstance(kind, types.Optional) else maybe


def _packed(element: Any) -> Any:
    """How an integer lies in memory. LLVM's own arrays would pad one of 192 bits to 256, unlike a frame."""
    return ir.ArrayType(I64, element.width // 64) if element.width > 64 else element


def _element(b: Expansion, pointer: Any, index: Any, inbounds: bool = True) -> Any:
    packed = b.bitcast(pointer, _packed(pointer.type.pointee).as_pointer())
    return b.bitcast(b.gep(packed, [index], inbounds=inbounds), pointer.type)


@_primitive(_pointer_of_width)
def _stack(b: Expansion, *_: Any) -> Any:
    element = ir.IntType(b.literal(1))
    with b.goto_entry_block():
        return b.bitcast(b.alloca(ir.ArrayType(_packed(element), b.literal(0))), element.as_pointer())


@_primitive(_pointer_of_width)
def _table(b: Expansion, *_: Any) -> Any:
    element, numbers = ir.IntType(b.literal(1)), list(map(int, b.literal(0).split()))
    unit = min(element.width, 64)
    units = [number >> shift & (1 << unit) - 1 for number in numbers for shift in range(0, element.width, unit)]
    content = ir.ArrayType(ir.IntType(unit), len(units))(units)
    table = cgutils.global_constant(b.module, b.module.get_unique_name("table"), content)
    table.unnamed_addr = True
    return b.bitcast(table, element.as_pointer())


# Wide integers are aligned only as words are.
def _alignment(pointer: Any) -> int:
    return min(int(pointer.type.pointee.width) // 8, 8)


@_primitive(lambda pointer, _: integer(max(pointer.dtype.bitwidth, 64)))
def _load(b: Expansion, pointer: Any, index: Any) -> Any:
    value = b.load(_element(b, pointer, index), align=_alignment(pointer))
    return b.resize(value, max(value.type.width, 64))


@_primitive(_nothing)
def _store(b: Expansion, pointer: Any, index: Any, value: Any) -> None:
    b.store(b.resize(value, pointer.type.pointee.width), _element(b, pointer, index), _alignment(pointer))


@_primitive(_nothing)
def _fill(b: Expansion, pointer: Any, value: Any, count: Any) -> None:
    with cgutils.for_range(b.builder, count) as loop:
        b.store(b.resize(value, pointer.type.pointee.width), _element(b, pointer, loop.index), _alignment(pointer))


@_primitive(_nothing)
def _copy(b: Expansion, target: Any, source: Any, count: Any) -> None:
    cgutils.raw_memmove(b.builder, target, source, count, source.type.pointee.width // 8)


@_primitive(lambda frame, _, width: types.CPointer(integer(width.literal_value)))
def _at(b: Expansion, frame: Any, word: Any, _: Any) -> Any:
    """A pointer to integers of some width, at a word of the frame."""
    return b.bitcast(b.gep(frame, [word]), ir.IntType(b.literal(2)).as_pointer())


@_primitive(lambda address, width: types.CPointer(integer(width.literal_value)))
def _pointer(b: Expansion, address: Any, _: Any) -> Any:
    return b.inttoptr(address, ir.IntType(b.literal(1)).as_pointer())
