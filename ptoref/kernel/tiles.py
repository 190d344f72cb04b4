"""Tile values. Arithmetic chooses among the operations of the catalog, and broadcasts as NumPy's does."""

from typing import Any

import numpy as np

from ptoref.kernel import ir
from ptoref.kernel.elements import BOOL, ElementType
from ptoref.kernel.errors import KernelError, here
from ptoref.kernel.indexing import select
from ptoref.kernel.operands import Source
from ptoref.kernel.operations import Call
from ptoref.kernel.recorder import Recorder
from ptoref.kernel.scalars import Scalar, compute
from ptoref.kernel.sizes import agree
from ptoref.kernel.tensor import Tensor

SIZE_LETTERS = {8: "b", 16: "h", 32: "w", 64: "d"}
ELEMENT_SYMBOL = "__element"  # eight bytes, through which an element goes from a tile to a register


def call(recorder: Recorder, name: str, /, *arguments: Any, **keywords: Any) -> Any:
    """Records an operation, and gives its result: a tile, a tuple of tiles or None."""
    results = tuple(TileValue(recorder, tile) for tile in Call(recorder, name, arguments, keywords).record())
    return results[0] if len(results) == 1 else results or None


def load_scalar(recorder: Recorder, address: ir.Operand, element: ElementType) -> Scalar:
    unsigned = "u" * (element.bits < 64 and not element.is_signed)
    return Scalar(recorder, compute(recorder, f"l{SIZE_LETTERS[element.bits]}{unsigned}i [{{0}}, 0]", address), element)


def as_tile(recorder: Recorder, value: Any, kind: ir.TileType) -> "TileValue":
    """A tile of just this type and shape, from a tile or a scalar that broadcasts to it."""
    tile: TileValue = value[...] if isinstance(value, Tensor) and value.is_whole else value
    if not isinstance(tile, Tensor):
        tile = call(recorder, "TEXPANDS", value, shape=kind.shape, dtype=kind.element)
    if tile.element != kind.element:
        raise KernelError(f"{tile!r} stands where {kind.element} is needed; .astype() converts")
    pairs = list(zip(tile.sizes, kind.shape, strict=False))
    if tile.is_whole or not all(size == 1 or agree(recorder, size, wanted) for size, wanted in pairs):
        raise KernelError(f"{tile!r} does not broadcast to {kind.rows}x{kind.columns}")
    if any(size != 1 and int(size) != int(wanted) for size, wanted in pairs):  # Ragged sizes may differ in their room.
        tile = call(recorder, "TEXTRACT", tile, shape=[1 if size == 1 else wanted for size, wanted in pairs])
    if tile.type.columns == 1 != kind.columns:
        tile = call(recorder, "TROWEXPAND", tile, shape=(tile.type.rows, kind.columns))
    if tile.type.rows == 1 != kind.rows:
        tile = call(recorder, "TCOLEXPAND", tile, shape=kind.shape)
    return tile


def _common_type(element: ElementType, *values: Any) -> ir.TileType:
    types = [each.type for each in values if isinstance(each, TileValue)]
    return ir.TileType(element, max(each.rows for each in types), max(each.columns for each in types))


def combine(recorder: Recorder, stem: str, left: Any, right: Any, *more: Any) -> Any:
    """With the stem ADD, one of TADD, TADDS, TROWEXPANDADD and TCOLEXPANDADD."""
    kind = _common_type((left if isinstance(left, TileValue) else right).element, left, right)
    if stem in ("ADD", "MUL") and not isinstance(left, TileValue) and kind.element.is_float:
        left, right = right, left  # That saves filling a tile.
    left = as_tile(recorder, left, kind)
    if not isinstance(right, TileValue):
        if kind.element != BOOL:
            return call(recorder, f"T{stem}S", left, right, *more)
    elif right.sizes.count(1) == 1 and 1 not in kind.shape:
        is_column = right.type.columns == 1
        if (name := f"T{'ROW' if is_column else 'COL'}EXPAND{stem}") in recorder.isa.tile_operations:
            vector = kind._replace(columns=1) if is_column else kind._replace(rows=1)
            return call(recorder, name, left, as_tile(recorder, right, vector))
    return call(recorder, f"T{stem}", left, as_tile(recorder, right, kind), *more)


def where(recorder: Recorder, mask: Any, chosen: Any, other: Any) -> Any:
    """TSEL or TSELS, with broadcasting."""
    typed = chosen if isinstance(chosen, TileValue) else other
    for each in typed, mask:
        if not isinstance(each, TileValue):
            raise KernelError(f"a tile is needed here, not {each!r}")
    kind = _common_type(typed.element, mask, chosen, other)
    mask, chosen = as_tile(recorder, mask, kind._replace(element=mask.element)), as_tile(recorder, chosen, kind)
    if isinstance(other, TileValue) or kind.element == BOOL:
        return call(recorder, "TSEL", mask, chosen, as_tile(recorder, other, kind))
    return call(recorder, "TSELS", mask, chosen, other)


class TileValue(Source):
    """A tile of the running kernel. Like a NumPy array, `x[:] = y` and `x += y` change it in place."""

    def __repr__(self) -> str:
        return f"<{self.type} tile>"

    @property
    def T(self) -> "TileValue":
        return self._apply("TTRANS")

    def transpose(self, *axes: Any) -> "TileValue":
        if np.ravel(axes).tolist() not in ([], [1, 0], [None]):
            raise KernelError(f"a tile has two axes, so it can only be transposed as (1, 0), not as {axes}")
        return self.T

    def copy(self) -> "TileValue":
        return TileValue(self._recorder, ir.Tile(self.type, mask=self._recorder.mask))._assign(self)

    def reshape(self, *shape: Any) -> Any:
        """A copy, by way of memory."""
        return self._in_memory().reshape(*shape)[...]

    def view(self, dtype: Any) -> Any:
        """A copy of its bits as another type, by way of memory."""
        return self._in_memory().view(dtype)[...]

    def any(self) -> Scalar:
        truths = self if self.type.element == BOOL else self.astype(bool)
        return truths._apply("TROWMAX")._apply("TCOLMAX")._first_element()

    def all(self) -> Scalar:
        truths = self if self.type.element == BOOL else self.astype(bool)
        return truths._apply("TROWMIN")._apply("TCOLMIN")._first_element()

    def _subscript(self, key: Any) -> Any:
        rows, columns = select(self._recorder, key, self.sizes)
        if (rows.step, columns.step) != (1, 1):
            return self._in_memory().window([rows, columns])[...]
        window = self._apply("TEXTRACT", rows.start, columns.start, shape=(rows.size, columns.size))
        return window if rows.is_slice or columns.is_slice else window._first_element()

    def __setitem__(self, key: Any, value: Any) -> None:
        rows, columns = select(self._recorder, key, self.sizes)
        value = self._recorder.library.operand(self._recorder, value)
        if (rows.step, columns.step) != (1, 1):
            array = self._in_memory()
            array.window([rows, columns])[...] = value
            value = array
        elif (rows.size, columns.size) != self.sizes:
            patch = as_tile(self._recorder, value, ir.TileType(self.type.element, rows.size, columns.size))
            value = self._apply("TINSERT", patch, rows.start, columns.start)
        self._assign(value)

    def _in_memory(self) -> Any:
        return self._recorder.library.stored(self._recorder, self)

    def _apply(self, name: str, *arguments: Any, **keywords: Any) -> "TileValue":
        result: TileValue = call(self._recorder, name, self, *arguments, **keywords)
        return result

    def _assign(self, value: Any) -> "TileValue":
        source = as_tile(self._recorder, value, self.type).read(self._recorder)
        self._recorder.add(ir.Copy([source], [self.read(self._recorder)], here()))
        return self

    def _first_element(self) -> Scalar:
        if self.type.element.bits < 8:
            raise KernelError(f"the elements of {self!r} are packed; convert it with .astype() first")
        self._recorder.add(ir.store(self._tile, ELEMENT_SYMBOL, 0, here()))
        return load_scalar(self._recorder, ELEMENT_SYMBOL, self.type.element)
