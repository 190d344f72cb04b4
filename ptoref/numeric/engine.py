"""Runs the translated asl/numeric, through the loops of arrays.asl and dot.asl."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple

from ptoref import paths
from ptoref.asl import Instance, Program, Source, translate
from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.asl.numba.native import PEEK, POKE, Native
from ptoref.asl.program import require_backend
from ptoref.errors import InputError
from ptoref.extension import AddedFormat
from ptoref.extension.formats import rows_asl
from ptoref.numeric import twins
from ptoref.numeric.numerics import DEFAULT, Numerics

if TYPE_CHECKING:
    from numpy.typing import NDArray

_OPERAND_ADDRESSES = "FirstAddress", "SecondAddress", "ThirdAddress"
_ITEM_TYPES = {1: ctypes.c_uint8, 2: ctypes.c_uint16, 4: ctypes.c_uint32, 8: ctypes.c_uint64}
_lock = Lock()  # The addresses and the flags are globals of the ASL.
_FOR_SUMS = "prelude", "profiles/profile", "profiles/arithmetic", "profiles/matrix", "profiles/sums"


class Variant(NamedTuple):
    """What an operation involves beyond the ISA's own arithmetic. Each variant has a translation of its own."""

    added: tuple[AddedFormat, ...] = ()
    numerics: Numerics = DEFAULT


PLAIN = Variant()


def _peek(address: int, size: int) -> int:
    return _ITEM_TYPES[size].from_address(address).value


def _poke(address: int, size: int, value: int) -> None:
    _ITEM_TYPES[size].from_address(address).value = value


HOSTS: dict[str, Callable[..., Any]] = {"PeekHostMemory": _peek, "PokeHostMemory": _poke}


def natives() -> dict[str, Native]:
    return twins.natives() | {"PeekHostMemory": PEEK, "PokeHostMemory": POKE}


def sources() -> list[Source]:
    files = [*sorted((paths.ASL / "numeric").glob("*.asl")), *(paths.ASL / f"{name}.asl" for name in _FOR_SUMS)]
    return list(map(Source.read, [*files, *sorted(Path(__file__).parent.glob("*.asl"))]))


def program(variant: Variant = PLAIN) -> Program:
    return _program(variant)


@cache
@default_float_mode()
def _program(variant: Variant) -> Program:
    rows = [Source("<added formats>", rows_asl(variant.added))] if variant.added else []
    return translate([*sources(), *rows], config=variant.numerics.config(), hosted=tuple(HOSTS))


@cache
def _instance(backend: str, variant: Variant) -> Instance:
    return program(variant).instantiate(HOSTS, backend, natives=natives())


def instance(backend: str, variant: Variant = PLAIN) -> Instance:
    require_backend(backend)
    return _instance(backend, variant)


@cache
def function(name: str, variant: Variant = PLAIN) -> Any:
    """An ASL function that touches no state, in Python."""
    return instance("python", variant).function(name)


def round_number(code: int, number: Any, rounding: Any, variant: Variant) -> int:
    with _lock:
        return int(function("Round", variant)(code, number, rounding))


def run_once(
    loop: str, arguments: Sequence[Any], operands: Sequence[int], backend: str, variant: Variant
) -> tuple[int, int]:
    """Applies a loop of arrays.asl to one element, without NumPy."""
    words = (ctypes.c_uint64 * 5)(*operands)  # three operands, the result and its flags
    with _lock:
        asl = instance("python" if backend == "auto" else backend, variant)
        asl["OperandBytes"] = asl["ResultBytes"] = 8
        for n, name in enumerate((*_OPERAND_ADDRESSES, "ResultAddress", "FlagsAddress")):
            asl[name] = ctypes.addressof(words) + 8 * n
        asl.function(loop)(1, *arguments)
    return words[3], words[4]


def run_arrays(
    loop: str,
    arguments: Sequence[Any],
    operands: Sequence[NDArray[Any]],
    result_type: str,
    backend: str,
    variant: Variant,
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Applies a loop of arrays.asl to operands of one unsigned type. A broadcast is copied only a chunk at a time."""
    import numpy as np

    try:
        shape = np.broadcast_shapes(*(operand.shape for operand in operands))
    except ValueError:
        shapes = " and ".join(str(operand.shape) for operand in operands)
        raise InputError(f"operands of shapes {shapes} do not broadcast") from None
    sources = [np.broadcast_to(operand, shape).reshape(-1) for operand in operands]
    results, flags = np.empty(len(sources[0]), result_type), np.empty(len(sources[0]), np.uint8)

    with _lock:
        asl = instance(backend, variant)
        (asl["OperandBytes"],) = {each.itemsize for each in sources}
        for chunk in _chunks(asl, results, flags, asl["ChunkLength"]):
            inputs = [np.ascontiguousarray(source[chunk]) for source in sources]
            for name, array in zip(_OPERAND_ADDRESSES, inputs, strict=False):
                asl[name] = array.ctypes.data
            asl.function(loop)(len(inputs[0]), *arguments)
    return results.reshape(shape), flags.reshape(shape)


def run_dots(
    code: int, a: NDArray[Any], b: NDArray[Any], c: NDArray[Any], backend: str, variant: Variant
) -> tuple[NDArray[Any], NDArray[Any]]:
    """`a` and `b` have the shape of `c`, and one more axis. A broadcast is copied only a chunk at a time."""
    import numpy as np

    depth = a.shape[-1]
    results, flags = np.empty(c.size, np.uint32), np.empty(c.size, np.uint8)
    with _lock:
        asl = instance(backend, variant)
        cells = np.asarray(asl["Cells32"])
        for chunk in _chunks(asl, results, flags, len(cells) // (2 * depth + 1)):
            count, at = chunk.stop - chunk.start, np.unravel_index(np.arange(chunk.start, chunk.stop), (1, *c.shape))
            rows = cells[: count * (2 * depth + 1)].reshape(count, -1)
            rows[:, 0], rows[:, 1 : depth + 1], rows[:, depth + 1 :] = c[None][at], a[None][at], b[None][at]
            asl.function("EachDot")(count, code, depth)
    return results.reshape(c.shape), flags.reshape(c.shape)


def _chunks(asl: Instance, results: NDArray[Any], flags: NDArray[Any], length: int) -> Iterator[slice]:
    """Points the ASL at each chunk of the results and their flags in turn."""
    asl["ResultBytes"] = results.itemsize
    for start in range(0, len(results), length):
        asl["ResultAddress"], asl["FlagsAddress"] = results[start:].ctypes.data, flags[start:].ctypes.data
        yield slice(start, min(start + length, len(results)))
