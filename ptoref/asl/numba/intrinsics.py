"""What hand-written natives are built with. Importing this imports Numba."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])

_OPTIONS = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False, "error_model": "numpy"}


def native(function: _Function) -> _Function:
    """Marks a native, or a helper of one. It is always inlined, and only compiled code can call it."""
    return cast(_Function, numba.njit(forceinline=True, **_OPTIONS)(function))
