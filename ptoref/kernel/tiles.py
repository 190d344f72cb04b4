"""Tile values. Their operators choose among the operations of the catalog, and broadcast as NumPy's do."""

from collections.abc import Callable
from typing import Any

from ptoref.kernel import ir
from ptoref.kernel.elements import BOOL, Element, find_element
from ptoref.kernel.errors import KernelError, here
from ptoref.kernel.indexing import select
from ptoref.kernel.operations import Addressable, Call, Source
from ptoref.kernel.recorder import Recorder
from ptoref.kernel.scalars import Scalar, compute

SIZE_LETTERS = {8: "b", 16: "h", 32: "w", 64: "d"}
ELEMENT_SYMBOL = "__element"  # eight bytes, through which an element goes from a tile to a register


def call(recorder: Recorder, name: str, /, *arguments: Any, **keywords: Any) -> Any:
    """Records an operation, and gives its result: a tile, a tuple of tiles or None."""
    results = tuple(TileValue(recorder, tile) for tile in Call(recorder, name, arguments, keywords).record())
    return results[0] if len(results) == 1 else results or None


def load_scalar(recorder: Recorder, address: ir.Operand, element: Element) -> Scalar:
    unsigned = "u" * (element.bits < 64 and not element.is_signed)
    return Scalar(recorder, compute(recorder, f"l{SIZE_LETTERS[element.bits]}{unsigned}i [{{0}}, 0]", address), element)


def as_tile(recorder: Recorder, value: Any, kind: ir.TileType) -> "TileValue":
    """A tile of just this type and shape, from a tile or a scalar that broadcasts to it."""
    if isinstance(value, Addressable):
        raise KernelError(f"{value!r} is no tile; a slice of it, such as [:], is one")
    tile: TileValue = value
    if not isinstance(value, TileValue):
        tile = call(recorder, "TEXPANDS", value, shape=kind.shape, dtype=kind.element)
    if tile.type.element != kind.element:
        raise KernelError(f"{tile!r} stands where {kind.element} is needed; .astype() converts")
    if any(size not in (1, wanted) for size, wanted in zip(tile.shape, kind.shape, strict=True)):
        raise KernelError(f"{tile!r} does not broadcast to {kind.rows}x{kind.columns}")
    if tile.type.columns != kind.columns:
        tile = call(recorder, "TROWEXPAND", tile, shape=(tile.type.rows, kind.columns))
    if tile.type.rows != kind.rows:
        tile = call(recorder, "TCOLEXPAND", tile, shape=kind.shape)
    return tile


def combine(recorder: Recorder, stem: str, left: Any, right: Any, *more: Any) -> Any:
    """With the stem ADD, one of TADD, TADDS, TROWEXPANDADD and TCOLEXPANDADD."""
    types = [each.type for each in (left, right) if isinstance(each, TileValue)]
    kind = ir.TileType(types[0].element, max(each.rows for each in types), max(each.columns for each in types))
    left = as_tile(recorder, left, kind)
    if not isinstance(right, TileValue | Addressable) and kind.element != BOOL:
        return call(recorder, f"T{stem}S", left, right, *more)
    if isinstance(right, TileValue) and right.type != kind and right.type.element == kind.element:
        for name, shape in (f"TROWEXPAND{stem}", (kind.rows, 1)), (f"TCOLEXPAND{stem}", (1, kind.columns)):
            if right.shape == shape and name in recorder.isa.tile_operations:
                return call(recorder, name, left, right)
    return call(recorder, f"T{stem}", left, as_tile(recorder, right, kind), *more)


Operator = Callable[["TileValue", Any], "TileValue"]


def _operators(stem: str) -> tuple[Operator, ...]:
    """The plain, the reflected and the in-place form."""
    return (
        lambda self, other: combine(self._recorder, stem, self, other),
        lambda self, other: combine(self._recorder, stem, other, self),
        lambda self, other: self._assign(combine(self._recorder, stem, self, other)),
    )


def _comparison(name: str) -> Operator:
    return lambda self, other: combine(self._recorder, "CMP", self, other, name)


class TileValue(Source):
    """A tile of the running kernel. Like a NumPy array, `x[:] = y` and `x += y` change it in place."""

    def __repr__(self) -> str:
        return f"<{self.type} tile>"

    @property
    def shape(self) -> tuple[int, int]:
        return self.type.shape

    @property
    def dtype(self) -> str:
        return str(self.type.element)

    @property
    def T(self) -> "TileValue":
        return self._apply("TTRANS")

    def astype(self, dtype: Any, rounding: str | None = None, saturate: bool = False) -> "TileValue":
        if find_element(self._recorder.isa, dtype) == BOOL:
            return self._is_not(0)
        return self._apply("TCVT", dtype=dtype, rounding=rounding, saturate=saturate)

    def copy(self) -> "TileValue":
        return TileValue(self._recorder, ir.Tile(self.type))._assign(self)

    def any(self) -> Scalar:
        truths = self if self.type.element == BOOL else self.astype(bool)
        return truths._apply("TROWMAX")._apply("TCOLMAX")._first_element()

    def all(self) -> Scalar:
        truths = self if self.type.element == BOOL else self.astype(bool)
        return truths._apply("TROWMIN")._apply("TCOLMIN")._first_element()

    def __getitem__(self, key: Any) -> Any:
        rows, columns = select(self._recorder, key, self.shape)
        window = self._apply("TEXTRACT", rows.start, columns.start, shape=(rows.size, columns.size))
        return window if rows.is_slice or columns.is_slice else window._first_element()

    def __setitem__(self, key: Any, value: Any) -> None:
        rows, columns = select(self._recorder, key, self.shape)
        if (rows.size, columns.size) != self.shape:
            patch = as_tile(self._recorder, value, ir.TileType(self.type.element, rows.size, columns.size))
            value = self._apply("TINSERT", patch, rows.start, columns.start)
        self._assign(value)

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

    __add__, __radd__, __iadd__ = _operators("ADD")
    __sub__, __rsub__, __isub__ = _operators("SUB")
    __mul__, __rmul__, __imul__ = _operators("MUL")
    __truediv__, __rtruediv__, __itruediv__ = _operators("DIV")
    __mod__, __rmod__, __imod__ = _operators("REM")
    __and__, __rand__, __iand__ = _operators("AND")
    __or__, __ror__, __ior__ = _operators("OR")
    __xor__, __rxor__, __ixor__ = _operators("XOR")
    __lshift__, __rlshift__, __ilshift__ = _operators("SHL")
    __rshift__, __rrshift__, __irshift__ = _operators("SHR")
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("LT", "LE", "GT", "GE"))
    __eq__ = _comparison("EQ")  # type: ignore[assignment]
    __ne__ = _is_not = _comparison("NE")  # type: ignore[assignment]

    def __matmul__(self, other: Any) -> "TileValue":
        return self._apply("TMATMUL", other)

    def __imatmul__(self, other: Any) -> "TileValue":
        return self._assign(self @ other)

    def __neg__(self) -> "TileValue":
        return self._apply("TNEG")

    def __abs__(self) -> "TileValue":
        return self._apply("TABS")

    def __invert__(self) -> "TileValue":
        return self ^ True if self.type.element == BOOL else self._apply("TNOT")
