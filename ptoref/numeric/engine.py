"""Runs the translated asl/numeric, through the loops of arrays.asl and dot.asl."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple

from ptoref import paths
from ptoref.asl import Instance, Program, Source, translate
from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.asl.program import require_backend
from ptoref.errors import InputError
from ptoref.extension import AddedFormat
from ptoref.extension.formats import rows_asl
from ptoref.numeric import twins
from ptoref.numeric.numerics import DEFAULT, Numerics

if TYPE_CHECKING:
    from numpy.typing import NDArray

_OPERAND_BUFFERS = "Firsts", "Seconds", "Thirds"
_lock = Lock()  # the buffers and the flags are globals of the ASL
_FOR_SUMS = "prelude", "profiles/profile", "profiles/arithmetic", "profiles/matrix", "profiles/sums"


class Variant(NamedTuple):
    """What an operation involves beyond the ISA's own arithmetic. Each variant has a translation of its own."""

    added: tuple[AddedFormat, ...] = ()
    numerics: Numerics = DEFAULT


PLAIN = Variant()


def sources() -> list[Source]:
    files = [*sorted((paths.ASL / "numeric").glob("*.asl")), *(paths.ASL / f"{name}.asl" for name in _FOR_SUMS)]
    return list(map(Source.read, [*files, *sorted(Path(__file__).parent.glob("*.asl"))]))


def program(variant: Variant = PLAIN) -> Program:
    return _program(variant)


@cache
@default_float_mode()
def _program(variant: Variant) -> Program:
    rows = [Source("<added formats>", rows_asl(variant.added))] if variant.added else []
    return translate([*sources(), *rows], config=variant.numerics.config())


@cache
def _instance(backend: str, variant: Variant) -> Instance:
    return program(variant).instantiate(backend=backend, natives=twins.natives())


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
    with _lock:
        asl = instance("python" if backend == "auto" else backend, variant)
        asl["IsNarrow"] = False
        for name, operand in zip(_OPERAND_BUFFERS, operands, strict=False):
            asl[name][0] = operand
        asl.function(loop)(1, *arguments)
        return asl["Results"][0], asl["ResultFlags"][0]


def run_arrays(
    loop: str,
    arguments: Sequence[Any],
    operands: Sequence[NDArray[Any]],
    result_type: str,
    backend: str,
    variant: Variant,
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
        asl = instance(backend, variant)
        run = asl.function(loop)
        asl["IsNarrow"] = is_narrow = all(each.itemsize <= 4 for each in (*sources, results))
        *inputs, chunk_results = (np.asarray(asl["Narrow" * is_narrow + n]) for n in (*_OPERAND_BUFFERS, "Results"))
        chunk_flags = np.asarray(asl["ResultFlags"])
        for start in range(0, len(results), len(chunk_results)):
            count = min(len(chunk_results), len(results) - start)
            chunk = slice(start, start + count)
            for buffer, source in zip(inputs, sources, strict=False):
                buffer[:count] = source[chunk]
            run(count, *arguments)
            results[chunk], flags[chunk] = chunk_results[:count], chunk_flags[:count]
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
        asl["IsNarrow"] = False
        cells, chunk_results, chunk_flags = (np.asarray(asl[name]) for name in ("Cells32", "Results", "ResultFlags"))
        most = min(len(chunk_results), len(cells) // (2 * depth + 1))
        for start in range(0, c.size, most):
            count = min(most, c.size - start)
            chunk, at = slice(start, start + count), np.unravel_index(np.arange(start, start + count), (1, *c.shape))
            rows = cells[: count * (2 * depth + 1)].reshape(count, -1)
            rows[:, 0], rows[:, 1 : depth + 1], rows[:, depth + 1 :] = c[None][at], a[None][at], b[None][at]
            asl.function("EachDot")(count, code, depth)
            results[chunk], flags[chunk] = chunk_results[:count], chunk_flags[:count]
    return results.reshape(c.shape), flags.reshape(c.shape)
