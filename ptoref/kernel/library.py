"""What the methods of tiles and arrays call. It is NumPy's interface, built from the modules below it.

Those modules work on tiles and arrays, so tiles and arrays cannot import them. A kernel hands this module to its
recorder instead, where `recorder.Library` describes it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ptoref.kernel import functions
from ptoref.kernel.arrays import constant, stored
from ptoref.kernel.errors import KernelError
from ptoref.kernel.expressions import assign, copied, elementwise, with_new_axes
from ptoref.kernel.products import product
from ptoref.kernel.recorder import Recorder
from ptoref.kernel.reductions import reduced
from ptoref.kernel.tensor import Tensor

__all__ = ["assign", "copied", "reduced", "stored", "with_new_axes"]  # The recorder's Library needs these too.

_METHODS = {"amax": "max", "amin": "min"} | {
    name: name for name in ("sum", "max", "min", "mean", "var", "std", "clip", "reshape", "ravel", "transpose", "copy")
}
_REDUCTIONS = {"add": "sum", "maximum": "max", "minimum": "min"}


def function(recorder: Recorder, name: str, *operands: Any) -> Any:
    """Applies the NumPy function of this name: a ufunc, or `where`."""
    if name not in (*functions.FUNCTIONS, "matmul"):
        known = ", ".join(sorted(functions.FUNCTIONS))
        raise KernelError(f"np.{name} cannot be recorded; these can: {known}, matmul")
    tensors = [operand(recorder, each) for each in operands]
    if name == "matmul":
        return product(recorder, *tensors)
    return elementwise(recorder, functions.FUNCTIONS[name], *tensors)


def operand(recorder: Recorder, value: Any) -> Any:
    """A NumPy array is put in the machine's memory. Anything else stays as it is."""
    if not isinstance(value, np.ndarray):
        return value
    return constant(recorder, value)[...] if value.ndim else value[()]


def converted(recorder: Recorder, value: Tensor, **keywords: Any) -> Any:
    return elementwise(recorder, functions.operation("TCVT", **keywords), value)


def ufunc_method(recorder: Recorder, ufunc: np.ufunc, method: str, operands: Any, keywords: dict[str, Any]) -> Any:
    """Serves `__array_ufunc__`."""
    name, (out,) = ufunc.__name__, keywords.pop("out", (None,))
    if method == "reduce" and name in _REDUCTIONS:
        result = getattr(operands[0], _REDUCTIONS[name])(**{"axis": 0, "keepdims": False} | keywords)
    elif method == "__call__" and not keywords:
        result = function(recorder, name, *operands)
    else:
        call = f"np.{name}" if method == "__call__" else f"np.{name}.{method}"
        raise KernelError(f"{call} cannot be recorded" + f" with {', '.join(keywords)}=" * bool(keywords))
    if out is None:
        return result
    if not isinstance(out, Tensor):
        raise KernelError(f"{result!r} has no value until the kernel runs, so it cannot go into a NumPy array")
    out[...] = result
    return out


def array_function(recorder: Recorder, called: Callable[..., Any], arguments: Any, keywords: dict[str, Any]) -> Any:
    """Serves `__array_function__`."""
    if called is np.where and len(arguments) == 3:
        return function(recorder, "where", *arguments)
    if called.__name__ not in _METHODS or not isinstance(arguments[0], Tensor):
        known = ", ".join(sorted([*_METHODS, "where"]))
        raise KernelError(f"np.{called.__name__} cannot be recorded; most ufuncs can, and so can {known}")
    return getattr(arguments[0], _METHODS[called.__name__])(*arguments[1:], **keywords)
