"""The operations that have vectors. Every expected value comes from the ASL: through ptoref.numeric, or a machine."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from ptoref import numeric
from ptoref.errors import InputError
from ptoref.gen.rng import Rng
from ptoref.isa.assembler import assemble
from ptoref.machine.attribute_codes import rounding_codes
from ptoref.machine.machine import Machine
from ptoref.numeric import engine
from ptoref.numeric.formats import Format, lookup
from ptoref.vectors import stimulus
from ptoref.vectors.table import Batch, Field, field

MOST_RANDOM_ELEMENTS = 1 << 22
_FLAG_BITS = 5


@dataclass(frozen=True)
class Request:
    operation: str
    fmt: Format
    result: Format | None = None  # of a conversion
    modes: Sequence[str] = ()  # all, if empty
    saturations: Sequence[bool] = (False, True)
    width: int = 32  # the elements of a sort, or the products of a sum
    count: int = 1000  # random vectors for each setting of the controls
    seed: int = 1
    numerics: str | None = None


class Unit(NamedTuple):
    batches: Callable[[Request, Rng], Iterator[Batch]]
    options: tuple[str, ...]  # the command-line options that it takes, beyond those common to all units


def vectors(request: Request) -> Iterator[Batch]:
    unit = UNITS[request.operation]
    if request.count * (request.width if "width" in unit.options else 1) > MOST_RANDOM_ELEMENTS:
        raise InputError(f"--count {request.count}: the limit is {MOST_RANDOM_ELEMENTS:,} random elements an operand")
    return unit.batches(request, Rng(f"vectors {request.seed}"))


def _control(name: str, value: int, count: int) -> Field:
    return field(name, 4, np.full(count, value))


def _roundings(request: Request) -> list[tuple[str, int, bool]]:
    machine = Machine()
    codes = rounding_codes(machine.isa, machine.state)
    modes = [mode.upper() for mode in request.modes] or list(codes)
    if unknown := [mode for mode in modes if mode not in codes]:
        raise InputError(f"unknown rounding mode {unknown[0]!r}; the rounding modes are {', '.join(codes)}")
    return [(mode, codes[mode], saturate) for mode, saturate in product(dict.fromkeys(modes), request.saturations)]


def _rounded(
    request: Request, result: Format, draw: Callable[[], np.ndarray], compute: Callable[..., numeric.operations.Result]
) -> Iterator[Batch]:
    """One batch for each rounding mode and setting of Sat. `draw` gives new operands for each batch."""
    for mode, code, saturate in _roundings(request):
        rows = draw()
        bits, flags = compute(*rows.T, mode=mode, saturate=saturate, numerics=request.numerics)
        controls = _control("mode", code, len(rows)), _control("saturate", saturate, len(rows))
        sources = (field(name, request.fmt.bits, column) for name, column in zip("abc", rows.T, strict=False))
        yield [*controls, *sources, field("result", result.bits, bits), field("flags", _FLAG_BITS, flags)]


def _convert(request: Request, rng: Rng) -> Iterator[Batch]:
    source, result = request.fmt, request.result
    if result is None:
        raise InputError("convert needs --to, the type of its result")
    compute = partial(numeric.convert, src=source, dst=result)
    compute(0)  # This raises at once if the types do not convert.
    return _rounded(
        request, result, lambda: stimulus.conversion_sources(rng, source, result, request.count)[:, None], compute
    )


def _arithmetic(operands: int, request: Request, rng: Rng) -> Iterator[Batch]:
    compute = partial(getattr(numeric, request.operation), dtype=request.fmt)
    compute(*[0] * operands)  # This raises at once if the operation does not take the type.
    draw = partial(stimulus.arithmetic_operands, rng, request.operation, request.fmt, operands, request.count)
    return _rounded(request, request.fmt, draw, compute)


def _compare(request: Request, rng: Rng) -> Iterator[Batch]:
    fmt = request.fmt
    a, b = stimulus.operands(rng, fmt, 2, request.count).T
    batch = [field("a", fmt.bits, a), field("b", fmt.bits, b)]
    for comparison in engine.program().labels("Comparison"):
        holds, flags = numeric.compare(a, b, fmt, comparison, numerics=request.numerics)
        batch += field(comparison.lower(), 1, holds), field(f"{comparison.lower()}_flags", _FLAG_BITS, flags)
    yield batch


def _dot(request: Request, rng: Rng) -> Iterator[Batch]:
    fmt, width = request.fmt, request.width
    compute = partial(numeric.dot, dtype=fmt, numerics=request.numerics)
    compute([0], [0], 0)  # This raises at once if the operation does not take the type.
    sums = lookup("FP32" if fmt.is_float else "U32")
    rows = stimulus.operands(rng, fmt, 2 * width, request.count)
    a, b, c = rows[:, :width], rows[:, width:], stimulus.random_rows(rng, sums, 1, len(rows))[:, 0]
    if sums.is_float:  # Every fourth addend cancels its products, which shows how many bits the running sum keeps.
        c[::4] = compute(a[::4], b[::4], 0)[0] ^ sums.sign
    bits, flags = compute(a, b, c)
    factors = field("a", fmt.bits, a), field("b", fmt.bits, b)
    yield [*factors, field("c", sums.bits, c), field("result", sums.bits, bits), field("flags", _FLAG_BITS, flags)]


def _sort(request: Request, rng: Rng) -> Iterator[Batch]:
    fmt, width = request.fmt, request.width
    sorter = _Sorter(fmt, width, request.numerics)
    for descending in (False, True):
        rows = stimulus.operands(rng, fmt, width, request.count)
        values, places, flags = zip(*(sorter.sort(row, descending) for row in rows), strict=True)
        stimuli = _control("descending", descending, len(rows)), field("a", fmt.bits, rows)
        yield [
            *stimuli,
            field("sorted", fmt.bits, values),
            field("places", 8, places),
            field("flags", _FLAG_BITS, flags),
        ]


class _Sorter:
    """A machine that runs one TSORT block on one group."""

    _LANES = 64
    _SOURCE, _VALUES, _PLACES = 0x1000, 0x2000, 0x3000

    def __init__(self, fmt: Format, width: int, numerics: str | None) -> None:
        if width > self._LANES:
            raise InputError(f"--width {width}: a sort has 1 to {self._LANES} elements")
        self._width, self._carrier = width, np.dtype(fmt.carrier).newbyteorder("<")
        self._machine = machine = Machine(numerics=numerics)
        lanes = 2 * self._LANES  # enough for a tile of bytes to fill the least capacity, 128 bytes
        size = max(lanes * fmt.bits // 8, 128)
        program = f"""
            BSTART.TLOAD {fmt.name}; B.DIM zero, {width}, ->LB0; B.DIM zero, 1, ->LB1; B.DIM zero, {lanes}, ->LB2
            B.IOR [a0]; B.IOT mask=1111, last, ->t<{size}B>
            BSTART.SFU TSORT, {fmt.name}; B.DIM zero, {width}, ->LB0
            B.IOR [a3]; B.IOT t#1, mask=1111, ->t<{size}B>; B.IOT mask=1111, last, ->u<{4 * lanes}B>
            BSTART.TSTORE {fmt.name}; B.IOR [a1]; B.IOT t#1, mask=1111, last
            BSTART.TSTORE U32; B.IOR [a2]; B.IOT u#1, mask=1111, last
            BSTOP
        """
        machine.load(assemble(program))
        machine.gpr["a0"], machine.gpr["a1"], machine.gpr["a2"] = self._SOURCE, self._VALUES, self._PLACES

    def sort(self, row: np.ndarray, descending: bool) -> tuple[np.ndarray, np.ndarray, int]:
        machine = self._machine
        machine.memory.write(self._SOURCE, row.astype(self._carrier))
        machine.pc, machine.flags, machine.gpr["a3"] = 0, 0, int(descending)
        if fault := machine.run().fault:
            raise InputError(f"sort: {fault.message.partition(': ')[2]}")
        values = np.frombuffer(machine.memory.read(self._VALUES, self._width * self._carrier.itemsize), self._carrier)
        return values, np.frombuffer(machine.memory.read(self._PLACES, 4 * self._width), "<u4"), machine.flags


_ROUNDING_OPTIONS = ("modes", "saturate")
_OPERANDS = {
    **dict.fromkeys(("add", "sub", "mul", "div", "remainder", "minimum", "maximum"), 2),
    **dict.fromkeys(("sqrt", "recip", "rsqrt", "exp", "log"), 1),
    "fma": 3,
}
UNITS = {
    "convert": Unit(_convert, ("to", *_ROUNDING_OPTIONS)),
    **{name: Unit(partial(_arithmetic, operands), _ROUNDING_OPTIONS) for name, operands in _OPERANDS.items()},
    "compare": Unit(_compare, ()),
    "dot": Unit(_dot, ("width",)),
    "sort": Unit(_sort, ("width",)),
}
