"""Expressions on whole arrays.

An expression is computed only where it is assigned, so that a chain of operations takes one pass over memory. If its
arrays may have changed by then, it is computed where the user wrote it instead, into an array of its own.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from typing import Any

from ptoref.kernel import ir
from ptoref.kernel.arrays import Array, stored, temporary, with_merged_rows
from ptoref.kernel.elements import ElementType
from ptoref.kernel.errors import KernelError, as_if_at
from ptoref.kernel.indexing import Extent, is_whole_axis
from ptoref.kernel.recorder import Recorder
from ptoref.kernel.scalars import Scalar, compute
from ptoref.kernel.sizes import agree
from ptoref.kernel.strips import each_index, strips, tile_shape
from ptoref.kernel.tensor import Tensor
from ptoref.kernel.tiles import TileValue, as_tile, call


def broadcast(recorder: Recorder, shapes: Sequence[Sequence[int]]) -> tuple[int, ...]:
    sizes = []
    for along in zip_longest(*map(reversed, shapes), fillvalue=1):
        longer = [size for size in along if size != 1] or [1]
        if not all(agree(recorder, longer[0], size) for size in longer):
            raise KernelError(
                f"the shapes {' and '.join('x'.join(map(str, each)) for each in shapes)} do not broadcast"
            )
        sizes.append(min(longer))
    return tuple(reversed(sizes))


class Expression(Tensor):
    is_whole = True

    def __init__(
        self, recorder: Recorder, element: ElementType, sizes: tuple[int, ...], operands: Sequence[Any]
    ) -> None:
        super().__init__(recorder, element, sizes)
        self.operands = operands
        self.array: Array | None = None  # once it has been computed
        self._mark = recorder.mark()

    def __repr__(self) -> str:
        return f"<array {'x'.join(map(str, self.sizes))} {self.element}>"

    def write(self, target: Array) -> None:
        raise NotImplementedError

    def leaves(self) -> Iterator[Array]:
        """The arrays that it reads."""
        seen, pending = set[int](), list[Any]([self])
        while pending:
            each = pending.pop()
            if isinstance(each, Array):
                yield each
            elif isinstance(each, Expression) and id(each) not in seen:
                seen.add(id(each))
                pending += each.operands if each.array is None else [each.array]

    def in_memory(self) -> Array:
        recorder = self._recorder
        self._require_visible(recorder)
        if self.array is None:
            with recorder.recording_apart(self._mark), as_if_at(self._site):
                array = temporary(recorder, self.sizes, self.element)
                self.write(array)
            array._scope, array._site = self._scope, self._site
            self.array = array
        return self.array

    def current(self) -> "Array | Expression":
        """The expression, if computing it here gives the value that it had where it was written, or else its array."""
        recorder, mark = self._recorder, self._mark
        latest = max(recorder.written_anywhere_at, *(each.storage.written_at for each in self.leaves()), 0)
        is_near = recorder.open[-1] is mark.open[-1] and recorder.mask == mark.mask
        return self if self.array is None and is_near and latest <= mark.time else self.in_memory()

    def _subscript(self, key: Any) -> Any:
        return self.in_memory()[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self.in_memory()[key] = value

    def __len__(self) -> int:
        length: int = self.shape[0]
        return length

    def reshape(self, *shape: Any) -> Array:
        return self.in_memory().reshape(*shape)

    def __getattr__(self, name: str) -> Any:
        if name not in ("at", "T", "transpose", "view", "copy"):
            raise AttributeError(f"an array has no attribute {name!r}")
        return getattr(self.in_memory(), name)

    def _assign(self, value: Any) -> "Expression":
        self.in_memory()._assign(value)
        return self


class Elementwise(Expression):
    def __init__(self, recorder: Recorder, function: Callable[..., Any], operands: Sequence[Any]) -> None:
        sizes = broadcast(recorder, [each.sizes for each in operands if isinstance(each, Tensor)])
        with recorder.recording_apart() as trial:
            samples = (
                call(recorder, "TEXPANDS", 1, shape=1, dtype=each.element) if isinstance(each, Tensor) else each
                for each in operands
            )
            element = function(recorder, *samples).element
        super().__init__(recorder, element, sizes, operands)
        self.function = function
        self.widest: int = max(
            [tile.type.element.bits for statement, _ in ir.tile_statements(trial) for tile in statement.results]
            + [each.widest for each in operands if isinstance(each, Elementwise)]
        )

    def write(self, target: Array) -> None:
        _fill(self._recorder, target, self, self.widest)


def _fill(recorder: Recorder, target: Array, value: Any, widest: int) -> None:
    """Writes the loops that compute a value tile by tile. `widest` is the bits of its widest intermediate."""
    leaves = list(value.leaves()) if isinstance(value, Array | Elementwise) else []
    target, *merged = with_merged_rows(recorder, [target, *leaves])
    views = {id(leaf): view for leaf, view in zip(leaves, merged, strict=True)}
    *leading, rows, columns = (1,) * (2 - target.ndim) + target.sizes
    height, width = tile_shape(columns, widest)
    with (
        each_index(recorder, leading) as index,
        strips(recorder, rows, height) as down,
        strips(recorder, columns, width) as across,
    ):
        extents = [Extent(0, 1, False)] * getattr(value, "ndim", 0) + [*index, down, across]
        kind = ir.TileType(target.element, down.size, across.size)
        target.part(extents).store(as_tile(recorder, _tile_of(value, extents, views, {}), kind))


def _tile_of(value: Any, extents: Sequence[Extent], views: dict[int, Array], known: dict[int, TileValue]) -> Any:
    """Computes one tile of an expression. `views` and `known` are keyed by the ids of its arrays and its parts."""
    if not isinstance(value, Array | Elementwise):
        return value
    if id(value) not in known:
        if isinstance(value, Elementwise) and value.array is None:
            with as_if_at(value._site):
                operands = [_tile_of(each, extents, views, known) for each in value.operands]
                known[id(value)] = value.function(value._recorder, *operands)
        else:
            known[id(value)] = views[id(value if isinstance(value, Array) else value.in_memory())].part(extents).load()
    return known[id(value)]


def _same(recorder: Recorder, tile: TileValue) -> TileValue:
    return tile


def copied(recorder: Recorder, array: Array) -> Elementwise:
    return Elementwise(recorder, _same, [array])


def _stable(recorder: Recorder, value: Any) -> Any:
    """The operand in a form that later statements cannot change unnoticed, and that can be read a tile at a time."""
    if isinstance(value, Tensor):
        value._require_visible(recorder)
    if isinstance(value, Scalar):
        return Scalar(recorder, compute(recorder, "c.movr {0}", value.read(recorder)), value.element)
    if isinstance(value, Expression):
        return value.current() if isinstance(value, Elementwise) else value.in_memory()
    return stored(recorder, value) if isinstance(value, TileValue) else value


def elementwise(recorder: Recorder, function: Callable[..., Any], *operands: Any) -> Any:
    """`function` takes the recorder, then tiles and scalars. With an array among the operands, it is tiled."""
    if any(isinstance(each, Tensor) and each.is_whole for each in operands):
        return Elementwise(recorder, function, [_stable(recorder, each) for each in operands])
    return function(recorder, *operands)


def with_new_axes(recorder: Recorder, value: Tensor, keys: tuple[Any, ...]) -> Any:
    """Applies a subscript that has None in it.

    The subscript is for the axes that NumPy would have, so that `x.max(1)[:, None]` is a column. A tile that is one
    row or one column has one axis, unless the subscript names two.
    """
    dropped, named = value.kept_axes, sum(each is not None and each is not Ellipsis for each in keys)
    if isinstance(value, TileValue) and 1 in value.sizes and named < 2:
        is_column = value.sizes[1] == 1
        if len(keys) == 2 and is_whole_axis(keys[0]) and keys[1] is None:
            return value.copy() if is_column else value.T
        if keys[0] is None and len(keys) <= 2 and all(map(is_whole_axis, keys[1:])):
            return value.T if is_column else value.copy()
        dropped = (1,) if is_column else (0,)
    return readable(recorder, value).without_axes(dropped if named <= value.ndim - len(dropped) else ()).at[keys][...]


def readable(recorder: Recorder, value: Any) -> Array:
    """An array in memory that holds the value at this point of the program."""
    held = _stable(recorder, value)
    if isinstance(held, Elementwise):
        held = held.operands[0] if held.function is _same else held.in_memory()
    if not isinstance(held, Array):
        raise KernelError(f"a tile or an array is needed here, not {value!r}")
    return held


def assign(recorder: Recorder, target: Array, value: Any) -> None:
    if not isinstance(value, Tensor):
        _fill(recorder, target, value, target.element.bits)
        return
    value._require_visible(recorder)
    if value.element != target.element:
        raise KernelError(f"{value!r} stands where {target.element} is needed; .astype() converts")
    sizes = zip_longest(value.sizes[::-1], target.sizes[::-1], fillvalue=1)
    if not all(size == 1 or agree(recorder, size, wanted) for size, wanted in sizes):
        raise KernelError(f"{value!r} does not broadcast to {'x'.join(map(str, target.sizes))}")

    source = value.current() if isinstance(value, Expression) else _stable(recorder, value)
    overlaps = [each for each in source.leaves() if each.storage is target.storage]
    if isinstance(source, Expression) and not isinstance(source, Elementwise):
        is_broadcast = [size == 1 for size in source.sizes] != [size == 1 for size in target.sizes]
        if not overlaps and not is_broadcast:
            with as_if_at(source._site):
                source.write(target)
            return
        source = source.in_memory()
    elif any(each.place != target.place for each in overlaps):
        source = (source if isinstance(source, Elementwise) else copied(recorder, source)).in_memory()
    _fill(recorder, target, source, source.widest if isinstance(source, Elementwise) else target.element.bits)
