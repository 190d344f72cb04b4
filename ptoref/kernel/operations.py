"""Turns a call into a block, for any tile operation of the catalog. Whether it is legal is for the ASL to say."""

from collections.abc import Sequence
from functools import cache
from inspect import Parameter, Signature
from numbers import Integral
from typing import Any

from ptoref.isa import Isa, TileOperation
from ptoref.kernel import ir, shapes
from ptoref.kernel.elements import BOOL, Element, find_element
from ptoref.kernel.errors import KernelError, here
from ptoref.kernel.recorder import Recorder, Value
from ptoref.kernel.scalars import element_bits, integer

LARGEST_TILE = 64 * 1024
_MOST_MATRIX_ROWS = 32

_NO_PARAMETER = ("destination", "positive", "numeric_control")  # results, and slots that keywords fill
_REGISTER_SLOTS = ("address", "scalar", "natural", "diagonal", "flag")  # in the order of B.IOR
_INTEGER_ROLES = ("row-stride-bytes", "row-stride-elements", "peer-tid", "zero-point")
_PLAINER_NAMES = {"direction": "descending", "orientation": "upper"}
_DEFAULTS = {"descending": False, "upper": False, "multiplier": 1.0, "sort_width": 32}
_ZERO_BY_DEFAULT = ("start", "diagonal", "zero_point", "row_offset", "column_offset")
_KEYWORDS = {"RMode": ("rounding", None), "Sat": ("saturate", False)}
_COMPARISONS = ("EQ", "NE", "LT", "GT", "LE", "GE")
_ROUNDINGS = (None, "RNE", "RTZ", "RTM", "RTP", "RNA", "RTO", "RHB")
_PADS = ("Zero", "Max", "Min")


class Addressable(Value):
    """What an operation needs to know of an array."""

    def __init__(self, recorder: Recorder, name: str, element: Element) -> None:
        super().__init__(recorder)
        self._scope = recorder.open[0]
        self.name = name
        self.element = element


class Source(Value):
    """What an operation needs to know of a tile value."""

    def __init__(self, recorder: Recorder, tile: ir.Tile) -> None:
        super().__init__(recorder)
        self._tile = tile
        self.type = tile.type

    def read(self, recorder: Recorder) -> ir.Tile:
        self._require_visible(recorder)
        return self._tile


def new_tile(kind: ir.TileType) -> ir.Tile:
    if (size := kind.capacity(ir.ROW_MAJOR)) > LARGEST_TILE or kind.width > 0xFFFF or kind.height > 0xFFFF:
        raise KernelError(
            f"a tile of {kind} is too large: padded to {kind.height}x{kind.width} it takes {size} bytes, "
            f"and a tile has at most {LARGEST_TILE} bytes and 32768 rows or columns"
        )
    return ir.Tile(kind)


def _parameter_name(role: str) -> str:
    return _PLAINER_NAMES.get(role, role).replace("-", "_")


def _is_mask(role: str) -> bool:
    return role.endswith("mask")


@cache
def signature(isa: Isa, name: str) -> Signature:
    """The operands in the catalog's order, each named for its role, and then the keywords."""
    operation = isa.tile_operations[name]
    parameters: list[Parameter] = []
    for slot, role in operation.operands.items():
        if not slot.startswith(_NO_PARAMETER):
            each = _parameter_name(role)
            each = slot if any(each == earlier.name for earlier in parameters) or not each.isidentifier() else each
            default = 0 if each in _ZERO_BY_DEFAULT else _DEFAULTS.get(each, Parameter.empty)
            if default is Parameter.empty:
                parameters = [earlier.replace(default=default) for earlier in parameters]
            parameters.append(Parameter(each, Parameter.POSITIONAL_OR_KEYWORD, default=default))
    keywords: dict[str, Any] = {"shape": None, "dtype": None}
    keywords |= dict(_KEYWORDS[field] for field in operation.attributes if field in _KEYWORDS)
    if operation.pad_field == "pad-value":
        keywords["pad"] = "Zero"
    return Signature(parameters + [Parameter(n, Parameter.KEYWORD_ONLY, default=v) for n, v in keywords.items()])


def _choice(what: str, value: Any, choices: Sequence[str | None]) -> int:
    for code, choice in enumerate(choices):
        if str(value).upper() == str(choice).upper():
            return code
    raise KernelError(f"{what} is {value!r}; it must be one of {', '.join(filter(None, choices))}")


def checked_shape(shape: Any) -> tuple[int, ...]:
    sizes = tuple(shape) if isinstance(shape, tuple | list) else (shape,)
    if not sizes or not all(isinstance(size, Integral) and int(size) > 0 for size in sizes):
        raise KernelError(f"a shape is made of positive integers, not {shape!r}")
    return tuple(map(int, sizes))


class Call:
    def __init__(self, recorder: Recorder, name: str, arguments: Sequence[Any], keywords: dict[str, Any]) -> None:
        self._recorder = recorder
        self._operation: TileOperation = recorder.isa.tile_operations[name]
        self._name = name.lower()
        expected = signature(recorder.isa, name)
        try:
            bound = expected.bind(*arguments, **keywords)
        except TypeError as error:
            raise KernelError(f"{error}; the call is {self._name}{expected}") from None
        bound.apply_defaults()
        self._keywords = bound.kwargs
        roles = self._operation.operands
        slots = [slot for slot in roles if not slot.startswith(_NO_PARAMETER)]
        self._values = dict(zip(slots, bound.args, strict=True))
        self._sources = [
            (roles[slot], self._tile(roles[slot], value))
            for slot, value in self._values.items()
            if slot.startswith("source") and not (value is None and roles[slot].endswith("-scale"))
        ]

    def record(self) -> list[ir.Tile]:
        """Gives the results."""
        block = self._matrix_block() if self._operation.family == "CUBE" else self._block()
        block.attributes = block.attributes._replace(
            rounding=_choice("rounding", self._keywords.get("rounding"), _ROUNDINGS),
            saturate=bool(self._keywords.get("saturate")),
            comparison=_choice("the comparison", self._values.get("comparison", "EQ"), _COMPARISONS),
            pad=self._pad(),
        )
        if block.operation in ("TLOAD", "TSTORE"):
            block.source_layouts, block.result_layout = (), None
        self._recorder.add(block)
        if self._operation.like and block.result_layout != ir.PREDICATE:
            return [self._in_usual_size(self._moved(tile)) for tile in block.results]
        return [self._in_usual_size(tile) for tile in block.results]

    def _tile(self, role: str, value: Any) -> ir.Tile:
        if not isinstance(value, Source):
            hint = "; a slice of it, such as [:], is one" * isinstance(value, Addressable)
            raise KernelError(f"{self._name} needs a tile for {_parameter_name(role)}, not {value!r}{hint}")
        return value.read(self._recorder)

    def _pad(self) -> str:
        if "selected_byte" in self._values:
            return f"byte{_choice('byte_id', self._values['selected_byte'], ('0', '1', '2', '3'))}"
        return _PADS[_choice("pad", self._keywords.get("pad", "Zero"), _PADS)]

    def _block(self) -> ir.Block:
        operation, types = self._operation, [tile.type for _, tile in self._sources]
        element, result_element = self._elements()
        kind = ir.TileType(result_element, *self._shape(types))
        if shapes.kind_of(operation) == "TFILLPAD":  # It compares the physical rows.
            kind = kind._replace(least_height=types[0].height if types[0].height > kind.height else 1)
        results = [
            new_tile(kind._replace(element=self._element("U32")) if role == "index-destination" else kind)
            for slot, role in operation.operands.items()
            if slot.startswith("destination")
        ]
        dimensions = shapes.dimensions(operation, types, kind)
        if "sort_width" in self._values:
            dimensions = checked_shape(self._values["sort_width"])[:1]
        names_result = "DataType" in operation.attributes
        return ir.Block(
            operation.name,
            element.name,
            [tile for _, tile in self._sources],
            results,
            here(),
            dimensions,
            self._operands(element),
            ir.Attributes(dtype=result_element.name) if names_result else ir.Attributes(),
            tuple(ir.PREDICATE if _is_mask(role) else ir.ROW_MAJOR for role, _ in self._sources),
            ir.PREDICATE if "comparison" in self._values else ir.ROW_MAJOR,
        )

    def _element(self, dtype: Any) -> Element:
        return find_element(self._recorder.isa, dtype)

    def _elements(self) -> tuple[Element, Element]:
        """The type that BSTART names, and that of the result."""
        operation = self._operation
        dtype = self._keywords["dtype"]
        stated = None if dtype is None else self._element(dtype)
        data = [tile.type.element for role, tile in self._sources if not (_is_mask(role) or role.endswith("indices"))]
        arrays = [value.element for value in self._values.values() if isinstance(value, Addressable)]
        element = next(filter(None, [*data, stated, *arrays]), None)
        if element is None:
            raise KernelError(f"{self._name} needs dtype=, the type of its elements")
        if "comparison" in self._values:
            return element, BOOL
        if "DataType" in operation.attributes:
            result = stated or self._element(shapes.RESULT_TYPES.get(shapes.kind_of(operation), element))
        elif stated and stated != element:
            raise KernelError(f"{self._name} keeps the type of its source, {element}; .astype() converts")
        else:
            result = element
        keeps_truth = operation.group == "layout-and-rearrangement" or operation.name in ("TAND", "TOR", "TXOR", "TSEL")
        if result == BOOL and data and not (keeps_truth and set(data) == {BOOL}):
            result = self._element("U8")
        return element, result

    def _shape(self, sources: list[ir.TileType]) -> shapes.Shape:
        if self._keywords["shape"] is None:
            if shape := shapes.result_shape(self._operation, sources):
                return shape
            raise KernelError(f"{self._name} needs shape=(rows, columns)")
        *more, rows, columns = 1, *checked_shape(self._keywords["shape"])
        if len(more) > 1:
            raise KernelError(f"a tile has two axes, not the shape {self._keywords['shape']}")
        fixed = shapes.result_shape(self._operation, sources) if shapes.is_implied(self._operation) else None
        if fixed not in (None, (rows, columns)):
            raise KernelError(f"{self._name} gives the shape {fixed} here, not {(rows, columns)}")
        return rows, columns

    def _operands(self, element: Element) -> tuple[ir.Operand, ...]:
        slots = [slot for kind in _REGISTER_SLOTS for slot in self._values if slot.startswith(kind)]
        usual = self._recorder.isa.tile_operations[shapes.kind_of(self._operation)].operands
        slots.sort(key=lambda slot: slot not in usual)  # Those that an extension adds come last.
        return tuple(self._operand(slot, self._values[slot], element) for slot in slots)

    def _operand(self, slot: str, value: Any, element: Element) -> ir.Operand:
        if slot == "address" and isinstance(value, Addressable):
            value._require_visible(self._recorder)
            return value.name
        if slot.startswith("scalar") and self._operation.operands[slot] not in _INTEGER_ROLES:
            is_scale = self._operation.operands[slot] == "multiplier"
            return element_bits(self._recorder, value, self._element("FP32") if is_scale else element)
        return integer(self._recorder, value)

    def _matrix_block(self) -> ir.Block:
        tiles = {role.removesuffix("-vector").removesuffix("-matrix"): tile for role, tile in self._sources}
        a, b = tiles["left"].type, tiles["right"].type
        if a.columns != b.rows:
            raise KernelError(f"{a} cannot be multiplied by {b}")
        if a.rows > _MOST_MATRIX_ROWS:
            raise KernelError(f"the left factor has at most {_MOST_MATRIX_ROWS} rows, not {a.rows}")
        if self._keywords["shape"] is not None or self._keywords["dtype"] is not None:
            raise KernelError(f"the factors fix the shape and the type of what {self._name} gives")
        sums = ir.TileType(self._element(shapes.SUM_TYPES.get(a.element.kind, "U32")), a.rows, b.columns)
        if "accumulator" in tiles and tiles["accumulator"].type != sums:
            raise KernelError(f"the accumulator is {tiles['accumulator'].type}; it must be {sums}")
        by_rows = "M16" if a.rows <= 16 else "M32"
        layouts = {"accumulator": by_rows, "left": by_rows, "right": "N8"}
        return ir.Block(
            self._operation.name,
            a.element.name,
            list(tiles.values()),
            [new_tile(sums)],
            here(),
            (a.rows, b.columns, a.columns),
            attributes=ir.Attributes() if b.element == a.element else ir.Attributes(dtype=b.element.name),
            source_layouts=tuple(layouts.get(role, ir.ROW_MAJOR) for role in tiles),
            result_layout=by_rows,
            accumulates="accumulator" in tiles,
        )

    def _moved(self, tile: ir.Tile) -> ir.Tile:
        """TMOV faults if an extension's result has another type or shape than we expect. TSTORE would not."""
        copy = ir.Tile(tile.type)
        block = ir.elementwise("TMOV", [tile], copy, here())
        block.source_layouts, block.result_layout = (ir.ROW_MAJOR,), ir.ROW_MAJOR
        self._recorder.add(block)
        return copy

    def _in_usual_size(self, tile: ir.Tile) -> ir.Tile:
        if tile.type.least_height == 1:
            return tile
        usual = ir.Tile(tile.type._replace(least_height=1))
        block = ir.elementwise("TEXTRACT", [tile], usual, here())
        block.source_layouts, block.result_layout = (ir.ROW_MAJOR,), ir.ROW_MAJOR
        self._recorder.add(block)
        return usual
