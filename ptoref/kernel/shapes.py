"""What the catalog does not say: the few results that are not like their first source, and what B.DIM then holds."""

from collections.abc import Callable, Sequence

from ptoref.isa import TileOperation
from ptoref.kernel.errors import KernelError
from ptoref.kernel.ir import Ragged, TileType

Shape = tuple[int, int]


def _joined(left: TileType, right: TileType) -> int:
    if isinstance(left.columns, Ragged) or isinstance(right.columns, Ragged):
        raise KernelError("tiles with ragged columns cannot be joined; assign them to slices of a larger one")
    return left.columns + right.columns


# An extension's operation may have more sources.
_RESULT_SHAPES: dict[str, Callable[..., Shape]] = {
    "TCONCAT": lambda left, right, *_: (left.rows, _joined(left, right)),
    "TMRGSORT": lambda left, right, *_: (1, _joined(left, right)),
    "TTRANS": lambda source, *_: (source.columns, source.rows),
    "TGATHER": lambda source, indices, *_: indices.shape,
    "THISTOGRAM": lambda source, *_: (source.rows, 256),
    **dict.fromkeys(
        ("TPARTADD", "TPARTMUL", "TPARTMAX", "TPARTMIN"), lambda left, right, *_: max(left.shape, right.shape)
    ),
}
RESULT_TYPES = {"TDEQUANT": "FP32", "THISTOGRAM": "U32"}
_WITHOUT_DIMENSIONS = ("THISTOGRAM", "TMRGSORT", "GMOV")


def kind_of(operation: TileOperation) -> str:
    """An extension's operation follows the rules of the one that it is like."""
    return operation.like or operation.name


def is_reduction(operation: TileOperation) -> bool:
    return operation.group == "reduce-and-expand" and "broadcast" not in operation.operands.values()


def is_implied(operation: TileOperation) -> bool:
    """Whether the header has no way to state the shape of the result."""
    return kind_of(operation) in _WITHOUT_DIMENSIONS or "sort_width" in operation.operands or is_reduction(operation)


def result_shape(operation: TileOperation, sources: Sequence[TileType]) -> Shape | None:
    """None if only the caller can say."""
    if kind_of(operation) in _RESULT_SHAPES:
        return _RESULT_SHAPES[kind_of(operation)](*sources)
    if not sources or operation.operands.get("source0") == "broadcast":
        return None
    if is_reduction(operation):
        return (1, sources[0].columns) if kind_of(operation).startswith("TCOL") else (sources[0].rows, 1)
    return sources[0].shape


def dimensions(operation: TileOperation, sources: Sequence[TileType], result: TileType) -> tuple[int, ...]:
    if kind_of(operation) in _WITHOUT_DIMENSIONS:
        return ()
    return (sources[0] if is_reduction(operation) else result).dimensions
