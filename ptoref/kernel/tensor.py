"""What tiles and whole arrays have in common: NumPy's operators, ufuncs and methods."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from ptoref.kernel import functions
from ptoref.kernel.elements import BOOL, Element, find_element
from ptoref.kernel.errors import KernelError
from ptoref.kernel.recorder import Recorder, Value
from ptoref.kernel.sizes import as_number

Operator = Callable[["Tensor", Any], Any]


def elementwise(recorder: Recorder, function: Callable[..., Any], *operands: Any) -> Any:
    """`function` takes the recorder, then tiles and scalars. With an array among the operands, it is tiled."""
    if any(isinstance(each, Tensor) and each.is_whole for each in operands):
        from ptoref.kernel.expressions import mapped

        return mapped(recorder, function, operands)
    return function(recorder, *operands)


def _operators(function: Callable[..., Any]) -> tuple[Operator, ...]:
    """The plain, the reflected and the in-place form."""
    return (
        lambda self, other: self._map(function, self, other),
        lambda self, other: self._map(function, other, self),
        lambda self, other: self._assign(self._map(function, self, other)),
    )


def _reduction(stem: str) -> Callable[..., Any]:
    def reduce(self: "Tensor", axis: int | None = None, dtype: Any = None, out: None = None, **keywords: Any) -> Any:
        from ptoref.kernel.reductions import reduced

        if out is not None or keywords not in ({}, {"keepdims": True}):
            raise KernelError("a reduction takes an axis and a dtype, and always keeps its axes; .reshape() drops them")
        return reduced(self._recorder, stem, self if dtype is None else self.astype(dtype), axis)

    return reduce


class Tensor(Value):
    """A tile, an array, or an expression on whole arrays."""

    is_whole = False

    def __init__(self, recorder: Recorder, element: Element, sizes: tuple[int, ...]) -> None:
        super().__init__(recorder)
        self.element = element
        self.sizes = sizes  # some may be ragged

    @property
    def shape(self) -> tuple[Any, ...]:
        """A size that only the run can tell is a scalar."""
        return tuple(as_number(self._recorder, size) for size in self.sizes)

    @property
    def ndim(self) -> int:
        return len(self.sizes)

    @property
    def dtype(self) -> str:
        return str(self.element)

    def astype(self, dtype: Any, rounding: str | None = None, saturate: bool = False) -> Any:
        if find_element(self._recorder.isa, dtype) == BOOL:
            return self._map(functions.UFUNCS["not_equal"], self, 0)
        return self._map(functions.operation("TCVT", dtype=dtype, rounding=rounding, saturate=saturate), self)

    sum, max, min, mean = map(_reduction, ("SUM", "MAX", "MIN", "MEAN"))

    def __getitem__(self, key: Any) -> Any:
        raise NotImplementedError

    def _assign(self, value: Any) -> Any:
        raise NotImplementedError

    def _map(self, function: Callable[..., Any], *operands: Any) -> Any:
        return elementwise(self._recorder, function, *map(self._operand, operands))

    def _operand(self, value: Any) -> Any:
        """One of NumPy's arrays is put in memory."""
        from ptoref.kernel.arrays import constant

        if not isinstance(value, np.ndarray):
            return value
        return constant(self._recorder, value)[...] if value.ndim else value[()]

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **keywords: Any) -> Any:
        if method != "__call__" or keywords or ufunc.__name__ not in (*functions.UFUNCS, "matmul"):
            known = ", ".join(sorted(functions.UFUNCS))
            raise KernelError(f"np.{ufunc.__name__} cannot be recorded; plain calls of these can: {known}, matmul")
        if ufunc is np.matmul:
            return self._product(*operands)
        return self._map(functions.UFUNCS[ufunc.__name__], *operands)

    def __array_function__(self, function: Any, _: Any, arguments: Any, keywords: Any) -> Any:
        if function is np.where and len(arguments) == 3:
            return self._map(functions.where, *arguments)
        if function not in (np.sum, np.max, np.min, np.mean, np.reshape) or arguments[0] is not self:
            raise KernelError(f"np.{function.__name__} cannot be recorded; the manual lists what can")
        return getattr(self, function.__name__)(*arguments[1:], **keywords)

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise KernelError(f"{self!r} has no value until the kernel runs; read it from the result")

    def _product(self, left: Any, right: Any) -> Any:
        from ptoref.kernel.products import product

        return product(self._recorder, self._operand(left), self._operand(right))

    __add__, __radd__, __iadd__ = _operators(functions.UFUNCS["add"])
    __sub__, __rsub__, __isub__ = _operators(functions.UFUNCS["subtract"])
    __mul__, __rmul__, __imul__ = _operators(functions.UFUNCS["multiply"])
    __truediv__, __rtruediv__, __itruediv__ = _operators(functions.UFUNCS["divide"])
    __mod__, __rmod__, __imod__ = _operators(functions.UFUNCS["remainder"])
    __pow__, __rpow__, __ipow__ = _operators(functions.UFUNCS["power"])
    __and__, __rand__, __iand__ = _operators(functions.UFUNCS["bitwise_and"])
    __or__, __ror__, __ior__ = _operators(functions.UFUNCS["bitwise_or"])
    __xor__, __rxor__, __ixor__ = _operators(functions.UFUNCS["bitwise_xor"])
    __lshift__, __rlshift__, __ilshift__ = _operators(functions.UFUNCS["left_shift"])
    __rshift__, __rrshift__, __irshift__ = _operators(functions.UFUNCS["right_shift"])
    __lt__, _, _ = _operators(functions.UFUNCS["less"])
    __le__, _, _ = _operators(functions.UFUNCS["less_equal"])
    __gt__, _, _ = _operators(functions.UFUNCS["greater"])
    __ge__, _, _ = _operators(functions.UFUNCS["greater_equal"])
    __eq__, _, _ = _operators(functions.UFUNCS["equal"])
    __ne__, _, _ = _operators(functions.UFUNCS["not_equal"])
    __hash__ = Value.__hash__

    def __matmul__(self, other: Any) -> Any:
        return self._product(self, other)

    def __imatmul__(self, other: Any) -> Any:
        return self._assign(self @ other)

    def __neg__(self) -> Any:
        return np.negative(self)

    def __abs__(self) -> Any:
        return np.absolute(self)

    def __invert__(self) -> Any:
        return np.invert(self)
