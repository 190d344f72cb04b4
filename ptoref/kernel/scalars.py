"""Values in registers: 64-bit integers, and single elements of arrays and tiles."""

from collections.abc import Callable
from numbers import Integral
from typing import Any, NoReturn

import numpy as np

from ptoref.kernel import ir
from ptoref.kernel.elements import BOOL, ElementType, encode
from ptoref.kernel.errors import KernelError, here
from ptoref.kernel.recorder import Recorder, Value
from ptoref.kernel.terms import Terms, Unknown, combined, forgotten, result_terms


def terms_of(value: "Scalar | int") -> Terms:
    return value.terms if isinstance(value, Scalar) else combined({}, {None: int(value)}, 1)


def integer(recorder: Recorder, value: Any) -> ir.Operand:
    if isinstance(value, Scalar):
        if value.element:
            raise KernelError(f"an integer is needed here, not {value!r}; floats are computed and compared in tiles")
        return value.read(recorder)
    if not isinstance(value, Integral | np.bool_) or not -(1 << 63) <= int(value) < 1 << 64:
        hint = "; take one element, or use .any() or .all()" * isinstance(value, Value)
        raise KernelError(f"a 64-bit integer is needed here, not {value!r}{hint}")
    return int(value)


def element_bits(recorder: Recorder, value: Any, element: ElementType) -> ir.Operand:
    if not isinstance(value, Scalar):
        return encode(value, element)
    if value.element != (element if element.is_float else None):
        raise KernelError(f"{value!r} cannot stand for an element of {element}; convert it in a tile, with .astype()")
    return compute(recorder, "cmp.ne {0}, zero", value.read(recorder)) if element == BOOL else value.read(recorder)


def compute(recorder: Recorder, text: str, *operands: ir.Operand) -> ir.Register:
    result = ir.Register()
    recorder.add(ir.Compute(text, operands, result, here()))
    return result


def in_new_register(recorder: Recorder, value: Any) -> "Scalar":
    return Scalar(recorder, compute(recorder, "c.movr {0}", integer(recorder, value)))


def require(recorder: Recorder, holds: ir.Register, failure_message: str) -> None:
    recorder.add(ir.Compute("assert {0}", (holds,), None, here(), failure_message, is_system=True))


def binary(recorder: Recorder, mnemonic: str, left: Any, right: Any) -> Any:
    if isinstance(right, Value) and not isinstance(right, Scalar):
        return NotImplemented
    register = compute(recorder, mnemonic + " {0}, {1}", integer(recorder, left), integer(recorder, right))
    return Scalar(recorder, register, terms=result_terms(mnemonic, terms_of(left), terms_of(right)))


Operator = Callable[["Scalar", Any], "Scalar"]


def _operators(mnemonic: str) -> tuple[Operator, ...]:
    """The plain, the reflected and the in-place form."""
    return (
        lambda self, other: binary(self._recorder, mnemonic, self, other),
        lambda self, other: binary(self._recorder, mnemonic, other, self),
        lambda self, other: self._assign(binary(self._recorder, mnemonic, self, other)),
    )


class Scalar(Value):
    """A signed 64-bit integer or, if it has an `element`, the bits of a float of that type."""

    def __init__(
        self, recorder: Recorder, register: ir.Register, element: ElementType | None = None, terms: Terms | None = None
    ) -> None:
        super().__init__(recorder)
        self._register = register
        self.element = element if element and element.is_float else None
        self._terms: Terms = {Unknown(): 1} if terms is None else terms
        self._epoch = recorder.epoch

    def __repr__(self) -> str:
        return f"<{self.element or 'integer'} scalar>"

    def read(self, recorder: Recorder) -> ir.Register:
        self._require_visible(recorder)
        return self._register

    @property
    def terms(self) -> Terms:
        if self._epoch != self._recorder.epoch:
            self._terms, self._epoch = forgotten(self._terms), self._recorder.epoch
        return self._terms

    def __setitem__(self, key: Any, value: Any) -> None:
        if key is not Ellipsis and not (isinstance(key, slice) and key == slice(None)):
            raise KernelError("a scalar is assigned as a whole: `x[:] = ...`")
        self._assign(value)

    def _assign(self, value: Any) -> "Scalar":
        recorder = self._recorder
        source = element_bits(recorder, value, self.element) if self.element else integer(recorder, value)
        recorder.add(ir.Compute("c.movr {0}", (source,), self.read(recorder), here()))
        self._terms, self._epoch = {Unknown(): 1}, recorder.epoch
        return self

    def __index__(self) -> NoReturn:
        raise KernelError(f"{self!r} has no value until the kernel runs; to loop up to it, use k.range()")

    __add__, __radd__, __iadd__ = _operators("add")
    __sub__, __rsub__, __isub__ = _operators("sub")
    __mul__, __rmul__, __imul__ = _operators("mul")
    __and__, __rand__, __iand__ = _operators("and")
    __or__, __ror__, __ior__ = _operators("or")
    __xor__, __rxor__, __ixor__ = _operators("xor")
    __lshift__, __rlshift__, __ilshift__ = _operators("sll")
    __rshift__, __rrshift__, __irshift__ = _operators("sra")
    __lt__, __gt__, _ = _operators("cmp.lt")
    __ge__, __le__, _ = _operators("cmp.ge")
    __eq__, _, _ = _operators("cmp.eq")  # type: ignore[assignment]
    __ne__, _, _ = _operators("cmp.ne")  # type: ignore[assignment]
    _truncated_quotient, _, _ = _operators("div")

    def __neg__(self) -> "Scalar":
        return self.__rsub__(0)

    def __floordiv__(self, divisor: Any) -> "Scalar":
        """Rounds down as Python does, where the instruction rounds toward zero."""
        if isinstance(divisor, int) and 0 < divisor < 1 << 63 and divisor.bit_count() == 1:
            return self.__rshift__(divisor.bit_length() - 1)
        quotient = self._truncated_quotient(divisor)
        rest = self - quotient * divisor
        register = quotient.__sub__(((rest ^ divisor) < 0) & (rest != 0)).read(self._recorder)
        return Scalar(self._recorder, register, terms=result_terms("floordiv", self.terms, terms_of(divisor)))

    def __mod__(self, divisor: Any) -> "Scalar":
        return self.__sub__(self // divisor * divisor)

    def __rfloordiv__(self, dividend: Any) -> "Scalar":
        return in_new_register(self._recorder, dividend) // self

    def __rmod__(self, dividend: Any) -> "Scalar":
        return in_new_register(self._recorder, dividend) % self

    def __ifloordiv__(self, divisor: Any) -> "Scalar":
        return self._assign(self // divisor)

    def __imod__(self, divisor: Any) -> "Scalar":
        return self._assign(self % divisor)


class ReadOnlyScalar(Scalar):
    """The counter of a loop, or a size. The user cannot change it, so what is known of it stays true."""

    @property
    def terms(self) -> Terms:
        return self._terms

    def _assign(self, value: Any) -> NoReturn:
        raise KernelError("a size or the counter of k.range() cannot be changed; copy it with k.scalar()")
