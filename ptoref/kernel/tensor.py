"""What tiles and whole arrays have in common: NumPy's operators, ufuncs and methods."""

import math
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from ptoref.kernel.elements import BOOL, ElementType, find_element
from ptoref.kernel.errors import KernelError
from ptoref.kernel.recorder import Recorder, Value
from ptoref.kernel.sizes import as_number

Operator = Callable[["Tensor", Any], Any]


def _operators(ufunc: str) -> tuple[Operator, ...]:
    """The plain, the reflected and the in-place form of an operator."""
    return (
        lambda self, other: self._function(ufunc, self, other),
        lambda self, other: self._function(ufunc, other, self),
        lambda self, other: self._assign(self._function(ufunc, self, other)),
    )


def _reduction(name: str) -> Callable[..., Any]:
    def reduce(
        self: "Tensor", axis: Any = None, dtype: Any = None, out: None = None, keepdims: bool | None = None
    ) -> Any:
        if out is not None:
            raise KernelError(f"{name}() takes no out=; assign its result instead")
        source = self if dtype is None else self.astype(dtype)
        return self._recorder.library.reduced(self._recorder, name, source, axis, keepdims)

    return reduce


class Tensor(Value):
    """A tile, an array, or an expression on whole arrays."""

    is_whole = False  # whether it is in memory, with NumPy's axes, rather than in a tile
    kept_axes: tuple[int, ...] = ()  # those that a reduction kept without being asked, where NumPy would drop them

    def __init__(self, recorder: Recorder, element: ElementType, sizes: tuple[int, ...]) -> None:
        super().__init__(recorder)
        self.element = element
        self.sizes = sizes  # Some may be ragged.

    @property
    def shape(self) -> tuple[Any, ...]:
        """A size that only the run can tell is a scalar."""
        return tuple(as_number(self._recorder, size) for size in self.sizes)

    @property
    def ndim(self) -> int:
        return len(self.sizes)

    @property
    def size(self) -> Any:
        return math.prod(self.shape)

    @property
    def dtype(self) -> str:
        return str(self.element)

    def astype(self, dtype: Any, rounding: str | None = None, saturate: bool = False) -> Any:
        if find_element(self._recorder.isa, dtype) == BOOL:
            return self != 0
        return self._recorder.library.converted(self._recorder, self, dtype=dtype, rounding=rounding, saturate=saturate)

    sum, max, min, mean, var, std = map(_reduction, ("sum", "max", "min", "mean", "var", "std"))

    def clip(self, min: Any = None, max: Any = None) -> Any:
        raised = self if min is None else np.maximum(self, min)
        return raised if max is None else np.minimum(raised, max)

    def reshape(self, *shape: Any) -> Any:
        raise NotImplementedError

    def ravel(self) -> Any:
        return self.reshape(-1)

    def __getitem__(self, key: Any) -> Any:
        keys = key if isinstance(key, tuple) else (key,)
        if any(each is None for each in keys):
            return self._recorder.library.with_new_axes(self._recorder, self, keys)
        return self._subscript(key)

    def __setitem__(self, key: Any, value: Any) -> None:
        raise NotImplementedError

    def _subscript(self, key: Any) -> Any:
        """What a key without None selects."""
        raise NotImplementedError

    def _assign(self, value: Any) -> Any:
        raise NotImplementedError

    def _function(self, name: str, *operands: Any) -> Any:
        return self._recorder.library.function(self._recorder, name, *operands)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **keywords: Any) -> Any:
        return self._recorder.library.ufunc_method(self._recorder, ufunc, method, operands, keywords)

    def __array_function__(self, function: Any, _: Any, arguments: Any, keywords: Any) -> Any:
        return self._recorder.library.array_function(self._recorder, function, arguments, keywords)

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise KernelError(f"{self!r} has no value until the kernel runs; read it from the result")

    __add__, __radd__, __iadd__ = _operators("add")
    __sub__, __rsub__, __isub__ = _operators("subtract")
    __mul__, __rmul__, __imul__ = _operators("multiply")
    __matmul__, __rmatmul__, __imatmul__ = _operators("matmul")
    __truediv__, __rtruediv__, __itruediv__ = _operators("divide")
    __mod__, __rmod__, __imod__ = _operators("remainder")
    __pow__, __rpow__, __ipow__ = _operators("power")
    __and__, __rand__, __iand__ = _operators("bitwise_and")
    __or__, __ror__, __ior__ = _operators("bitwise_or")
    __xor__, __rxor__, __ixor__ = _operators("bitwise_xor")
    __lshift__, __rlshift__, __ilshift__ = _operators("left_shift")
    __rshift__, __rrshift__, __irshift__ = _operators("right_shift")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators("floor_divide")
    __lt__, _, _ = _operators("less")
    __le__, _, _ = _operators("less_equal")
    __gt__, _, _ = _operators("greater")
    __ge__, _, _ = _operators("greater_equal")
    __eq__, _, _ = _operators("equal")
    __ne__, _, _ = _operators("not_equal")
    __hash__ = Value.__hash__

    def __neg__(self) -> Any:
        return np.negative(self)

    def __pos__(self) -> Any:
        return np.positive(self)

    def __abs__(self) -> Any:
        return np.absolute(self)

    def __invert__(self) -> Any:
        return np.invert(self)
