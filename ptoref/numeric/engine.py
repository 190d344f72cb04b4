"""Runs the translated asl/numeric, through the loops of arrays.asl."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

from ptoref import paths
from ptoref.asl import Instance, Program, Source, translate
from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.asl.program import require_backend
from ptoref.errors import InputError
from ptoref.extension import AddedFormat
from ptoref.extension.formats import rows_asl
from ptoref.numeric import twins

if TYPE_CHECKING:
    from numpy.typing import NDArray

_OPERAND_BUFFERS = "Firsts", "Seconds", "Thirds"
_lock = Lock()  # the buffers and the flags are globals of the ASL

Added = tuple[AddedFormat, ...]
"""The formats of extensions that an operation involves. Each such set has a translation of its own."""


def sources() -> list[Source]:
    files = [*sorted((paths.ASL / "numeric").glob("*.asl")), Path(__file__).with_name("arrays.asl")]
    return list(map(Source.read, files))


def program(added: Added = ()) -> Program:
    return _program(added)


@cache
@default_float_mode()
def _program(added: Added) -> Program:
    rows = [Source("<added formats>", rows_asl(added))] if added else []
    return translate([*sources(), *rows])


@cache
def _instance(backend: str, added: Added) -> Instance:
    return program(added).instantiate(backend=backend, natives=twins.natives())


def instance(backend: str, added: Added = ()) -> Instance:
    require_backend(backend)
    return _instance(backend, added)


@cache
def function(name: str, added: Added = ()) -> Any:
    """An ASL function that touches no state, in Python."""
    return instance("python", added).function(name)


def round_number(code: int, number: Any, rounding: Any, added: Added) -> int:
    with _lock:
        return int(function("Round", added)(code, number, rounding))


def run_once(
    loop: str, arguments: Sequence[Any], operands: Sequence[int], backend: str, added: Added
) -> tuple[int, int]:
    with _lock:
        asl = instance("python" if backend == "auto" else backend, added)
        for name, operand in zip(_OPERAND_BUFFERS, operands, strict=False):
            asl[name][0] = operand
        asl.function(loop)(1, *arguments)
        return asl["Results"][0], asl["ResultFlags"][0]


def run_arrays(
    loop: str, arguments: Sequence[Any], operands: Sequence[NDArray[Any]], result_type: str, backend: str, added: Added
) -> tuple[NDArray[Any], NDArray[Any]]:
    import numpy as np

    try:
        shape = np.broadcast_shapes(*(operand.shape for operand in operands))
    except ValueError:
        shapes = " and ".join(str(operand.shape) for operand in operands)
        raise InputError(f"operands of shapes {shapes} do not broadcast") from None
    sources = [np.broadcast_to(operand, shape).reshape(-1) for operand in operands]
    results, flags = np.empty(len(sources[0]), result_type), np.empty(len(sources[0]), np.uint8)

    with _lock:
        asl = instance(backend, added)
        run = asl.function(loop)
        *inputs, chunk_results, chunk_flags = (
            np.asarray(asl[n]) for n in (*_OPERAND_BUFFERS, "Results", "ResultFlags")
        )
        for start in range(0, len(results), len(chunk_results)):
            count = min(len(chunk_results), len(results) - start)
            chunk = slice(start, start + count)
            for buffer, source in zip(inputs, sources, strict=False):
                buffer[:count] = source[chunk]
            run(count, *arguments)
            results[chunk], flags[chunk] = chunk_results[:count], chunk_flags[:count]
    return results.reshape(shape), flags.reshape(shape)
