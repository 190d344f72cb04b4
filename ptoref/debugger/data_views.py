"""Memory and tiles, as text."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ptoref import numeric
from ptoref.errors import InputError
from ptoref.files import replacing
from ptoref.machine.machine import Machine
from ptoref.machine.tiles import Tile, find_tile
from ptoref.numeric.text import value_text

_BYTES_IN_A_LINE = 16
_ELEMENTS_IN_A_LINE = 8


def memory_bytes(machine: Machine, address: int, length: int) -> Iterator[str]:
    data = machine.memory.read(address, length)
    for offset in range(0, length, _BYTES_IN_A_LINE):
        line = data[offset : offset + _BYTES_IN_A_LINE]
        text = "".join(chr(byte) if 32 <= byte < 127 else "." for byte in line)
        yield f"{address + offset:#10x}:  {line.hex(' '):<47}  {text}"


def memory_values(machine: Machine, address: int, count: int, dtype: str) -> Iterator[str]:
    form = numeric.formats.lookup(dtype, machine.isa)
    bits = form.bits
    data = machine.memory.read(address, (count * bits + 7) // 8)
    places = (divmod(n * bits, 8) for n in range(count))
    patterns = (int.from_bytes(data[at : at + 8], "little") >> shift & (1 << bits) - 1 for at, shift in places)
    texts = [value_text(pattern, form) for pattern in patterns]
    yield from _aligned(
        [
            [f"{address + first * bits // 8:#10x}:", *texts[first : first + _ELEMENTS_IN_A_LINE]]
            for first in range(0, count, _ELEMENTS_IN_A_LINE)
        ]
    )


def summary(tile: Tile) -> str:
    kind = "predicate" if tile.is_predicate else tile.dtype
    return f"{tile.rows}x{tile.columns} {kind}, {tile.layout}, in {tile.capacity} bytes"


def written_tiles(machine: Machine) -> list[str]:
    shared_names = (f"S{n}" for n in range(len(machine.state.core.shared_tiles)))
    names = []
    for name in (*machine.isa.local_tile_names, *shared_names):
        with suppress(InputError):
            find_tile(machine.isa, machine.state, name)
            names.append(name)
    return names


def tile_grid(tile: Tile, rows: range, columns: range, as_hex: bool) -> Iterator[str]:
    def element_text(place: int) -> str:
        if place in tile.undefined:
            return "?"
        return f"{tile.elements[place]:0{tile.bits // 4}x}" if as_hex else value_text(tile.elements[place], tile.format)

    body = ([f"[{row}]", *(element_text(row * tile.columns + column) for column in columns)] for row in rows)
    return _aligned([["", *(f"[{column}]" for column in columns)], *body])


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(len(row[n]) for row in rows if n < len(row)) for n in range(len(rows[0]))]
    return ("  ".join(map(str.rjust, row, widths)) for row in rows)


def save_tile(tile: Tile, path: str) -> str:
    """Gives a message for the user. If NumPy lacks the type of the tile, the file holds the bits of its elements."""
    import numpy as np

    if not path.lower().endswith(".npy"):
        raise InputError(f"{path}: the name must end in .npy")
    numpy_name = tile.format.numpy_name or ""
    is_numpy_type = tile.is_predicate or numpy_name.startswith("numpy.")
    array = tile.to_numpy() if is_numpy_type else tile.to_bits()
    try:
        with replacing(path) as file:
            np.save(file, array)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    text = f"saved {tile.rows}x{tile.columns} {array.dtype.name} to {path}"
    if not is_numpy_type:
        text += f": the bits of {tile.dtype}" + f", which .view({numpy_name}) reads" * bool(numpy_name)
    return text + f"; the {len(tile.undefined):,} that were never written are 0" * bool(tile.undefined)
