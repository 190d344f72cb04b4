"""The twins of runs of products: the host's own multiply-adds, in the ASL's order.

The right factor is taken a panel at a time: one vector of columns, for as many steps along k as stay in the first
cache. Several rows of sums take their products from the panel while they stay in registers. A panel is passed as a
pointer and the distance between its rows, since it may be a copy or lie in the cells.

The flags of a run of floats are those that the processor raises.
"""

from typing import Any

from numba import int16, int32

from ptoref.asl.numba import float_flags, vectors
from ptoref.asl.numba.int32 import i32
from ptoref.asl.numba.intrinsics import as_int32, native, offset, stack_array
from ptoref.asl.numba.vectors import FLOATS, IN_REGISTERS, INTEGERS, LANES, PAIRS, VECTOR
from ptoref.numeric.natives.constants import NV, NX, OF, UF
from ptoref.numeric.natives.formats import INFINITY, MAGNITUDE, NAN

PANEL_DEPTH = 128
PANEL_ROWS = 32  # the rows of the left factor that are copied at a time, by the twins that must copy it
_WIDEST_IN_PLACE = 64  # The rows of a wider factor would compete for the same few sets of the first cache.

panel_room, _sums_room = stack_array(VECTOR, PANEL_DEPTH), stack_array(VECTOR, IN_REGISTERS)
_pairs_room = stack_array(int16, PANEL_ROWS * 2 * PANEL_DEPTH)

HOST_FLAGS = float_flags.INEXACT | float_flags.INVALID | float_flags.OVERFLOW | float_flags.UNDERFLOW
MOST_SAVED_SUMS = 32768
saved_sums_room = stack_array(int32, MOST_SAVED_SUMS)


@native
def is_apart(sums: int, sums_count: int, factor: int, count: int, length: int) -> bool:
    """Whether the sums and a factor both lie within the `length` cells, and share none of them."""
    return (max(sums + sums_count, factor + count) <= length) & (
        (factor >= sums + sums_count) | (sums >= factor + count)
    )


@native
def clear_host_flags(flags: int) -> None:
    """Clearing is slow, and the inexact flag, which is nearly always set, does no harm once NX is set too."""
    harmless = float_flags.INEXACT * (flags & NX != 0)
    stale = float_flags.raised(HOST_FLAGS & ~harmless)
    if stale:
        float_flags.clear(stale)


@native
def host_flags() -> int:
    """The processor's flags, as the ASL numbers them."""
    raised = float_flags.raised(HOST_FLAGS)
    return int(
        NX * (raised & float_flags.INEXACT != 0)
        | NV * (raised & float_flags.INVALID != 0)
        | OF * (raised & float_flags.OVERFLOW != 0)
        | UF * (raised & float_flags.UNDERFLOW != 0)
    )


@native
def _add_to_rows(
    kind: int, height: int, sums: Any, columns: int, count: int, a: Any, stride: int, panel: Any, steps: int
) -> bool:
    """`kind` and `height` are constants, so that the sums stay in registers."""
    totals, has_nan = _sums_room(), False
    for m in range(height):
        totals[m] = vectors.load(sums, m * columns, count)
    for k in range(steps):
        right = vectors.load(panel[0], k * panel[1], LANES)
        for m in range(height):
            totals[m] = vectors.multiply_add(kind, vectors.splat(a[m * stride + k]), right, totals[m])
    for m in range(height):
        has_nan |= vectors.has_nan(totals[m])
        vectors.store(sums, m * columns, count, vectors.replace_nans(totals[m], NAN) if kind == FLOATS else totals[m])
    return has_nan


@native
def add_panel(
    kind: int, sums: Any, rows: int, columns: int, count: int, a: Any, stride: int, panel: Any, steps: int
) -> bool:
    """Adds the products of a's rows and the panel to the first `count` sums of each row. Says if a sum is a NaN."""
    has_nan, in_groups = False, rows - rows % IN_REGISTERS
    for m in range(0, in_groups, IN_REGISTERS):
        totals, left = offset(sums, m * columns), offset(a, m * stride)
        has_nan |= _add_to_rows(kind, IN_REGISTERS, totals, columns, count, left, stride, panel, steps)
    for m in range(in_groups, rows):
        totals, left = offset(sums, m * columns), offset(a, m * stride)
        has_nan |= _add_to_rows(kind, 1, totals, columns, count, left, stride, panel, steps)
    return has_nan


@native
def multiplies_infinity_by_zero(a: Any, rows: int, stride: int, panel: Any, steps: int) -> bool:
    """That is invalid even where the sum is a NaN already, in which case x86 raises nothing."""
    found, (b, b_stride) = False, panel
    for k in range(steps):
        has_zero = has_infinity = False
        for n in range(k * b_stride, k * b_stride + LANES):
            has_zero |= i32(b[n]) & MAGNITUDE == 0
            has_infinity |= i32(b[n]) & MAGNITUDE == INFINITY
        for m in range(rows if has_zero | has_infinity else 0):
            magnitude = i32(a[m * stride + k]) & MAGNITUDE
            found |= has_zero & (magnitude == INFINITY) | has_infinity & (magnitude == 0)
    return found


@native
def _accumulate_floats(
    sums: int, a: int, b: int, rows: int, columns: int, depth: int, flags: Any, cells: Any, length: int
) -> Any:
    count = rows * columns
    if (
        not float_flags.ARE_KEPT
        & is_apart(sums, count, a, rows * depth, length)
        & is_apart(sums, count, b, depth * columns, length)
    ):
        return None
    panel = panel_room()
    clear_host_flags(flags[0])
    for first in range(0, depth, PANEL_DEPTH):
        steps, left = min(PANEL_DEPTH, depth - first), offset(cells, a + first)
        for n in range(0, columns, LANES):
            right = offset(cells, b + first * columns + n), columns
            if not n + LANES <= columns <= _WIDEST_IN_PLACE:
                for k in range(steps):
                    panel[k] = vectors.load(right[0], k * columns, columns - n)
                right = as_int32(panel), LANES
            has_nan = add_panel(FLOATS, offset(cells, sums + n), rows, columns, columns - n, left, depth, right, steps)
            if has_nan and not flags[0] & NV:
                flags[0] |= NV * multiplies_infinity_by_zero(left, rows, depth, right, steps)
    flags[0] |= host_flags()
    return True


@native
def save_sums(saved: Any, cells: Any, sums: int, count: int, length: int) -> bool:
    """Copies the sums aside, and says whether it could."""
    has_room = count <= MOST_SAVED_SUMS and sums + count <= length
    for n in range(count if has_room else 0):
        saved[n] = cells[sums + n]
    return has_room


@native
def undo_if_underflowed(saved: Any, cells: Any, sums: int, count: int, before: int, flags: Any) -> bool:
    """The ASL finds a result tiny after rounding. A host that does so before rounding may raise UF where the ASL
    does not, so on such a host the first run that raises UF is left to the ASL.
    """
    if not flags[0] & ~before & UF:
        return False
    for n in range(count):
        cells[sums + n] = saved[n]
    flags[0] = before
    return True


@native
def accumulate_floats_unless_tiny(
    sums: int, a: int, b: int, rows: int, columns: int, depth: int, flags: Any, cells: Any, length: int
) -> Any:
    saved, before, count = saved_sums_room(), flags[0], rows * columns
    if not save_sums(saved, cells, sums, count, length):
        return None
    done = _accumulate_floats(sums, a, b, rows, columns, depth, flags, cells, length)
    return None if undo_if_underflowed(saved, cells, sums, count, before, flags) else done


accumulate_floats = _accumulate_floats if float_flags.IS_TINY_AFTER_ROUNDING else accumulate_floats_unless_tiny


@native
def _pair_rows(pairs: Any, a: Any, rows: int, stride: int, steps: int) -> bool:
    """Copies the left factor to 16 bits, with a zero after an odd last step. Says whether every element fits."""
    excess = i32(0)
    for m in range(rows):
        pairs[m * 2 * PANEL_DEPTH + (steps - 1 | 1)] = 0
        for k in range(steps):
            pairs[m * 2 * PANEL_DEPTH + k] = a[m * stride + k]
            excess = excess | i32(a[m * stride + k]) + 0x8000
    return bool(excess >> 16 == 0)


@native
def _pair_panel(panel: Any, b: Any, columns: int, count: int, steps: int) -> bool:
    """The same for the right factor. Each lane of the panel holds two steps."""
    excess = vectors.splat(0)
    for k in range(0, steps, 2):
        even, odd = vectors.load(b, k * columns, count), vectors.load(b, min(k + 1, steps - 1) * columns, count)
        panel[k >> 1] = vectors.pair(even, odd)
        excess = vectors.either(excess, vectors.exceeds_16_bits(even, odd))
    return not vectors.any_set(excess)


@native
def accumulate_integers(sums: int, a: int, b: int, rows: int, columns: int, depth: int, cells: Any, length: int) -> Any:
    """Sums that wrap can be added in any order, so elements that fit 16 bits are multiplied two steps at a time."""
    count = rows * columns
    if not is_apart(sums, count, a, rows * depth, length) & is_apart(sums, count, b, depth * columns, length):
        return None
    panel, pairs = panel_room(), _pairs_room()
    copied = as_int32(panel), LANES
    for top in range(0, rows, PANEL_ROWS):
        for first in range(0, depth, 2 * PANEL_DEPTH):
            height, steps = min(PANEL_ROWS, rows - top), min(2 * PANEL_DEPTH, depth - first)
            left = offset(cells, a + top * depth + first)
            left_fits = _pair_rows(pairs, left, height, depth, steps)
            for n in range(0, columns, LANES):
                totals, right = offset(cells, sums + top * columns + n), offset(cells, b + first * columns + n)
                if left_fits and _pair_panel(panel, right, columns, columns - n, steps):
                    paired = as_int32(pairs)
                    add_panel(PAIRS, totals, height, columns, columns - n, paired, PANEL_DEPTH, copied, steps + 1 >> 1)
                    continue
                for start in range(0, steps, PANEL_DEPTH):
                    some = min(PANEL_DEPTH, steps - start)
                    for k in range(some):
                        panel[k] = vectors.load(right, (start + k) * columns, columns - n)
                    add_panel(INTEGERS, totals, height, columns, columns - n, offset(left, start), depth, copied, some)
    return True
