"""What an operation needs to know of its operands. Arrays, tiles and shared tiles build on these classes."""

from typing import Any

from ptoref.kernel import ir
from ptoref.kernel.recorder import Recorder, Value
from ptoref.kernel.storage import Storage
from ptoref.kernel.tensor import Tensor


class Addressable(Tensor):
    """An array in memory, which stands for its address."""

    is_whole = True
    storage: Storage

    def address(self) -> ir.Operand:
        raise NotImplementedError


class Source(Tensor):
    """A local tile."""

    def __init__(self, recorder: Recorder, tile: ir.Tile) -> None:
        super().__init__(recorder, tile.type.element, tile.type.shape)
        self._tile = tile
        self.type = tile.type

    def read(self, recorder: Recorder) -> ir.Tile:
        self._require_visible(recorder)
        return self._tile

    def view(self, dtype: Any) -> Any:
        raise NotImplementedError


class SharedSource(Value):
    """A shared tile."""

    def __init__(self, recorder: Recorder, operand: ir.Shared) -> None:
        super().__init__(recorder)
        self.operand = operand
        self.is_transposed = False

    @property
    def type(self) -> ir.TileType:
        kind = self.operand.type
        return kind._replace(rows=kind.columns, columns=kind.rows) if self.is_transposed else kind

    def store(self, target: Addressable) -> None:
        raise NotImplementedError
