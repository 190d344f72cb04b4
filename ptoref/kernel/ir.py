"""A kernel as it was recorded: statements on any number of tiles and registers, which may be written many times."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ptoref.kernel.elements import ElementType
from ptoref.kernel.errors import Site
from ptoref.machine.feature_map import FeatureMap

ROW_MAJOR = "ND"
PREDICATE = "predicate"  # This counts as a layout, since a mask becomes a predicate only just before it is used.
CUBE_LAYOUTS = ("M16", "M32", "N8")
ALL_PES = "1111"  # a mask, with PE 0 first

# Some operations need tiles of different types to have the same physical rows. This many elements fill the smallest
# tile even if they have 4 bits, so padding to this many gives every type the same rows.
_FEWEST_ELEMENTS = 256


def power_of_two(at_least: int) -> int:
    return 1 << (at_least - 1).bit_length()


class Register:
    """Holds a 64-bit integer."""


Operand = Register | int | str  # A string is an address, in the assembler's terms.


class Ragged(int):
    """A size that is known only at run time, in a register that never changes. Its int value is its upper bound."""

    register: Register

    def __new__(cls, most: int, register: Register) -> "Ragged":
        size = super().__new__(cls, most)
        size.register = register
        return size

    def __eq__(self, other: object) -> bool:
        return self is other

    def __ne__(self, other: object) -> bool:
        return self is not other

    def __hash__(self) -> int:
        return id(self)

    def __repr__(self) -> str:
        return f"(up to {int(self)})"


class TileType(NamedTuple):
    element: ElementType
    rows: int
    columns: int
    least_height: int = 1  # An operation may need, or give, more physical rows or columns than usual.
    least_width: int = 1

    def __str__(self) -> str:
        return f"{self.rows}x{self.columns} {self.element}"

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def width(self) -> int:
        """The physical columns."""
        return max(power_of_two(self.columns), self.least_width)

    @property
    def height(self) -> int:
        return max(power_of_two(self.rows), _FEWEST_ELEMENTS // self.width, self.least_height)

    @property
    def dimensions(self) -> tuple[int, ...]:
        return self.columns, self.rows, self.width

    @property
    def row_bytes(self) -> int:
        return self.element.row_bytes(self.columns)

    @property
    def nbytes(self) -> int:
        """With its padding, in any layout but the cube ones."""
        return self.height * self.width * self.element.bits // 8


@dataclass(eq=False)
class Tile:
    type: TileType
    layout: str = ROW_MAJOR
    mask: str = ALL_PES  # the PEs that have it


@dataclass(eq=False)
class Compute:
    """A scalar instruction. Its text has {0}, {1} and so on for the operands, and lacks the destination."""

    text: str
    operands: tuple[Operand, ...]
    result: Register | None
    site: Site
    failure_message: str = ""  # for an assertion, what to tell the user if it fails
    is_system: bool = False  # whether it must be in a system block
    has_effects: bool = False  # whether it must stay even if nothing reads its result


class Attributes(NamedTuple):
    """The fields of B.DATR."""

    layout: str = "NORM"
    dtype: str = "DTYPE_NONE"
    pad: str = "Zero"
    comparison: int = 0
    rounding: int = 0
    saturate: bool = False


class PostProcessing(NamedTuple):
    """The fields of B.FPATR."""

    quantization: int = 0
    activation: int = 0
    group_code: int = 0
    row_max: bool = False
    group_max: bool = False
    row_max_init: bool = False
    max_abs: bool = False
    transpose_a: bool = False
    transpose_b: bool = False


class Shared(NamedTuple):
    """An operand of B.IOS."""

    number: int
    type: TileType
    is_result: bool = False


@dataclass(eq=False)
class Block:
    """A tile operation."""

    operation: str
    dtype: str
    sources: list[Tile]
    results: list[Tile]
    site: Site
    dimensions: tuple[int, ...] = ()
    operands: tuple[Operand, ...] = ()
    attributes: Attributes = field(default_factory=Attributes)
    # The layouts that the block reads and writes. A load or a store states none, since it can use any.
    source_layouts: tuple[str, ...] = ()
    result_layout: str | None = None  # A matrix operation's maxima are always row-major.
    accumulates: bool = False  # whether its first source is a matrix operation's C
    watch: str | None = None
    mask: str = ALL_PES
    shared: tuple[Shared, ...] = ()
    post: PostProcessing | None = None
    feature_map: FeatureMap | None = None  # for the source of a TIMG2COL

    def layout_of_result(self, n: int) -> str | None:
        return ROW_MAJOR if n and self.post else self.result_layout

    @property
    def stated_dimensions(self) -> tuple[int, ...]:
        """What B.DIM holds, once the tiles have their layouts."""
        if self.operation not in ("TLOAD", "TSTORE") or self.shared:
            return self.dimensions
        (tile,) = self.sources + self.results
        return tile.type.dimensions[: 2 if tile.layout in CUBE_LAYOUTS else 3 if self.results else 0]


@dataclass(eq=False)
class Copy:
    sources: list[Tile]
    results: list[Tile]
    site: Site


@dataclass(eq=False)
class Branch:
    condition: Operand
    site: Site
    body: "list[Statement]" = field(default_factory=list)
    otherwise: "list[Statement]" = field(default_factory=list)


@dataclass(eq=False)
class Loop:
    """Repeats until a Break."""

    site: Site
    body: "list[Statement]" = field(default_factory=list)


@dataclass(eq=False)
class Break:
    site: Site


Statement = Compute | Block | Copy | Branch | Loop | Break


def bodies(statement: Statement) -> list[list[Statement]]:
    if isinstance(statement, Branch):
        return [statement.body, statement.otherwise]
    return [statement.body] if isinstance(statement, Loop) else []


def tile_statements(body: list[Statement], depth: int = 0) -> Iterator[tuple[Block | Copy, int]]:
    """In the order of the text, each with the number of loops and branches around it."""
    for statement in body:
        if isinstance(statement, Block | Copy):
            yield statement, depth
        for inner in bodies(statement):
            yield from tile_statements(inner, depth + 1)


def load(tile: Tile, address: Operand, stride: Operand, site: Site) -> Block:
    return Block("TLOAD", tile.type.element.name, [], [tile], site, operands=(address, stride), mask=tile.mask)


def store(tile: Tile, address: Operand, stride: Operand, site: Site) -> Block:
    return Block("TSTORE", tile.type.element.name, [tile], [], site, operands=(address, stride), mask=tile.mask)


def elementwise(operation: str, sources: list[Tile], result: Tile, site: Site, *operands: Operand) -> Block:
    """For the blocks that the compiler adds, whose tiles have their layouts already."""
    dtype = (sources[-1] if sources else result).type.element.name
    return Block(operation, dtype, sources, [result], site, result.type.dimensions, operands, mask=result.mask)


class Scratch:
    """The memory that a kernel needs for itself."""

    SYMBOL = "__scratch"

    def __init__(self) -> None:
        self.size = 0
        self._addresses: dict[object, str] = {}

    def address(self, owner: object, size: int) -> str:
        if (owner, size) not in self._addresses:
            self._addresses[owner, size] = f"{self.SYMBOL} + {self.size}"
            self.size += size + -size % 8
        return self._addresses[owner, size]

    def rows(self, owner: object, like: TileType) -> tuple[str, int]:
        """An address and a stride."""
        return self.address(owner, like.rows * like.row_bytes), like.row_bytes
