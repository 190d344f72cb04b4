"""Shared tiles, which all four PEs can read. Each PE writes and stores its own quarter."""

import copy
from typing import Any

from ptoref.kernel import ir
from ptoref.kernel.arrays import Array
from ptoref.kernel.capacity import new_tile
from ptoref.kernel.errors import KernelError, here
from ptoref.kernel.indexing import is_whole_axis
from ptoref.kernel.operands import SharedSource
from ptoref.kernel.operations import checked_layout
from ptoref.kernel.products import product
from ptoref.kernel.recorder import Recorder
from ptoref.kernel.tensor import Tensor
from ptoref.kernel.tiles import TileValue, as_tile


class SharedTile(SharedSource):
    """`s[:]` is a local copy, and `s[:] = x` writes the quarters of the PEs that take part."""

    def __init__(self, recorder: Recorder, value: Any, layout: str) -> None:
        if not isinstance(value, Tensor) or value.ndim != 2 or any(isinstance(n, ir.Ragged) for n in value.sizes):
            raise KernelError(f"a shared tile is made of a tile, or of an array with two known sizes, not {value!r}")
        if recorder.shared_tiles == (most := len(recorder.rules.asl.core.shared_tiles)):
            raise KernelError(f"there are only {most} shared tiles; write one again, with `s[:] = ...`")
        kind = new_tile(recorder.rules, ir.TileType(value.element, *value.sizes)).type
        super().__init__(recorder, ir.Shared(recorder.shared_tiles, kind))
        recorder.shared_tiles += 1
        self._layout = checked_layout(layout)
        self[:] = value

    def __repr__(self) -> str:
        return f"<{self.type} shared tile>"

    @property
    def shape(self) -> tuple[int, int]:
        return self.type.shape

    @property
    def dtype(self) -> str:
        return str(self.type.element)

    @property
    def T(self) -> "SharedTile":
        """For a matrix operation, which transposes as it reads."""
        turned = copy.copy(self)
        turned.is_transposed = not self.is_transposed
        return turned

    def __matmul__(self, other: Any) -> Any:
        if not isinstance(other, SharedTile):
            raise KernelError("the left factor can be shared only if the right one is")
        return product(self._recorder, self, other)

    def __getitem__(self, key: Any) -> Any:
        local = self._local_copy("TMOV.S2L.BROADCAST")
        return local if is_whole_axis(key) else local[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        if not is_whole_axis(key) or self.is_transposed:
            raise KernelError("a shared tile is assigned as a whole: `s[:] = ...`")
        if isinstance(value, Array) and self._is_like(value):
            self._record("TLOAD", array=value, is_result=True)
        else:
            tile = as_tile(self._recorder, value, self.type).read(self._recorder)
            self._record("TMOV.L2S.PUBLISH", sources=[tile], is_result=True)

    def insert(self, value: Any) -> None:
        """TMOV.L2S.INSERT: like `s[:] = value`, but it does not publish the shared tile."""
        if self.is_transposed:
            raise KernelError("a shared tile is written as it is, not transposed")
        tile = as_tile(self._recorder, value, self.type).read(self._recorder)
        self._record("TMOV.L2S.INSERT", sources=[tile], is_result=True)

    def extract(self) -> TileValue:
        """TMOV.S2L.EXTRACT: a local copy, in which only the quarters of the PEs that take part are defined."""
        return self._local_copy("TMOV.S2L.EXTRACT")

    def _local_copy(self, operation: str) -> TileValue:
        tile = new_tile(self._recorder.rules, self.operand.type)
        self._record(operation, results=[tile])
        local = TileValue(self._recorder, tile)
        return local.T if self.is_transposed else local

    def store(self, target: Any) -> None:
        if self.is_transposed or not self._is_like(target):
            raise KernelError(
                f"{self!r} is stored as it is, in dense rows of its own type and shape, not in {target!r}"
            )
        self._record("TSTORE" if self._recorder.mask == ir.ALL_PES else "TSTORE.SPART", array=target)

    def _is_like(self, array: Array) -> bool:
        return (array.element, array.sizes) == (self.type.element, self.shape) and array.has_dense_rows

    def _record(
        self,
        operation: str,
        sources: list[ir.Tile] | None = None,
        results: list[ir.Tile] | None = None,
        array: Array | None = None,
        is_result: bool = False,
    ) -> None:
        self._require_visible(self._recorder)
        kind = self.operand.type
        block = ir.Block(operation, kind.element.name, sources or [], results or [], here())
        block.shared = (self.operand._replace(is_result=is_result),)
        block.source_layouts, block.result_layout = (self._layout,) * len(block.sources), self._layout
        if array is not None:
            block.dimensions, block.operands = kind.dimensions, (array.address(), array.row_stride)
        if self._layout != ir.ROW_MAJOR and not sources:
            block.attributes = ir.Attributes(layout=f"ND2{self._layout}")
        self._recorder.add(block)
