"""A copy of a tile, taken out of the machine."""

import re
from array import array
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ptoref.errors import InputError
from ptoref.isa import DataType, Isa
from ptoref.machine.descriptors import TileDescriptor
from ptoref.machine.pe_numbers import members
from ptoref.machine.state import State

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ptoref.numeric.formats import Format


@dataclass(frozen=True)
class Tile:
    dtype: str  # "U8" for a predicate
    bits: int  # of one element
    rows: int  # of the valid region
    columns: int
    layout: str  # ND, DN, ZN, NZ, M16, M32 or N8
    capacity: int
    is_predicate: bool
    elements: "array[int]" = field(repr=False)  # the bits of each valid element, row by row
    undefined: frozenset[int] = field(repr=False)  # the places in `elements` that were never written: they hold 0
    data_type: DataType | None = field(default=None, repr=False, compare=False)  # its row in the catalog
    pes: tuple[int, ...] = field(default=(0, 1, 2, 3), compare=False)  # the PEs that hold the tile

    @property
    def format(self) -> "Format":
        """The type of the elements, for ptoref.numeric, which does not know the formats of extensions by name."""
        from ptoref.numeric.formats import lookup

        return lookup(self.data_type or self.dtype)

    def to_numpy(self) -> "NDArray[Any]":
        """The valid region, in its NumPy or ml_dtypes type. A predicate gives booleans."""
        from ptoref.numeric import to_numpy

        return self.to_bits().astype(bool) if self.is_predicate else to_numpy(self.to_bits(), self.format)

    def _repr_html_(self) -> str:
        """How a notebook shows the tile. The bits of an element are its tooltip."""
        from ptoref.machine.tile_table import tile_table
        from ptoref.numeric.text import value_text

        def describe(row: int, column: int) -> tuple[str, str]:
            if (lane := row * self.columns + column) in self.undefined:
                return "?", "undefined"
            bits = self.elements[lane]
            return value_text(bits, self.format), f"0x{bits:0{self.bits // 4}x}"

        kind = "predicate" if self.is_predicate else self.dtype
        return tile_table(kind, self.layout, self.rows, self.columns, describe)

    def to_bits(self) -> "NDArray[Any]":
        """The valid region as unsigned integers."""
        import numpy as np

        return np.array(self.elements, dtype=f"<u{max(self.bits // 8, 1)}").reshape(self.rows, self.columns)

    def to_bytes(self) -> bytes:
        """The valid region as a dense TSTORE leaves it: row by row, little-endian, each row starting on a byte."""
        import numpy as np

        elements = self.to_bits()
        if self.bits == 4:
            even_columns = np.pad(elements, ((0, 0), (0, self.columns % 2)))
            elements = even_columns[:, 0::2] | even_columns[:, 1::2] << 4
        return elements.tobytes()


def copy_tile(isa: Isa, state: State, descriptor: TileDescriptor) -> Tile:
    cells, elements = state.core.cells_of(descriptor), array("Q", bytes(8 * descriptor.lanes))
    if cells:
        memoryview(elements).cast("B").cast(cells.format)[:: 8 // cells.itemsize] = cells  # type: ignore[call-overload]
    undefined: frozenset[int] = frozenset()
    if not state.call.is_wholly_defined(descriptor):
        is_defined, columns = state.call.is_defined, descriptor.valid_columns
        undefined = frozenset(n for n in range(len(elements)) if not is_defined(descriptor, *divmod(n, columns)))
        for place in undefined:
            elements[place] = 0
    dtype = state.call.type_name(descriptor.dtype)
    return Tile(
        dtype=dtype,
        bits=state.call.element_bits(descriptor.dtype),
        rows=descriptor.valid_rows,
        columns=descriptor.valid_columns,
        layout=state.call.layout_name(descriptor.layout),
        capacity=descriptor.capacity,
        is_predicate=descriptor.is_predicate,
        elements=elements,
        undefined=undefined,
        data_type=isa.data_types.get(dtype),
        pes=members(state.call.holders_of(descriptor)),
    )


def find_tile(isa: Isa, state: State, name: str) -> Any:
    """The descriptor of t#1 to n#16, or of S0 to S255. Its type depends on whose ASL the state is of."""
    local, shared = re.sub("#0+", "#", name.lower()), re.fullmatch(r"s([0-9]{1,3})", name.lower())
    if local in isa.local_tile_names:
        descriptor = state.call.named_tile(isa.local_tile_names.index(local))
    elif shared and int(shared[1]) < len(state.core.shared_tiles):
        descriptor = state.core.shared_tiles[int(shared[1])]
    else:
        raise InputError(f"there is no tile {name!r}; they are t#1 to t#16, likewise u, m and n, and S0 to S255")
    if not descriptor.allocated:
        raise InputError(f"tile {name} has not been written")
    return descriptor
