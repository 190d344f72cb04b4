"""Turns a call into a block, for any tile operation of the catalog. Whether it is legal is for the ASL to say."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ptoref.isa import TileOperation
from ptoref.kernel import ir
from ptoref.kernel.capacity import new_tile
from ptoref.kernel.elements import BOOL, ElementType, find_element
from ptoref.kernel.errors import KernelError, here
from ptoref.kernel.matrix import MatrixCall
from ptoref.kernel.operands import Addressable, SharedSource, Source
from ptoref.kernel.recorder import Recorder
from ptoref.kernel.scalars import element_bits, integer
from ptoref.kernel.shapes import RuledResult, ruled_result
from ptoref.kernel.signatures import NO_PARAMETER, model_of, parameter_name, signature
from ptoref.kernel.sizes import checked_shape
from ptoref.kernel.tensor import Tensor
from ptoref.machine.feature_map import FeatureMap

_REGISTER_SLOTS = ("address", "scalar", "natural", "diagonal", "flag")  # in the order of B.IOR
_INTEGER_ROLES = ("row-stride-bytes", "row-stride-elements", "peer-tid", "zero-point")
_PADS = ("Zero", "Max", "Min")
_LAYOUTS = (ir.ROW_MAJOR, "DN", "ZN", "NZ")
_ONLY_READ = ("TLOAD", "TPREFETCH", "MGATHER", "MGATHER_MASK")


def _is_mask(role: str) -> bool:
    return role.endswith("mask")


def _choice(what: str, value: Any, choices: Collection[str]) -> str:
    """The choice that the user has named, in any case."""
    for choice in choices:
        if str(value).upper() == choice.upper():
            return choice
    raise KernelError(f"{what} is {value!r}; it must be one of {', '.join(choices)}")


def _code(what: str, value: Any, codes: Mapping[str, int]) -> int:
    return codes[_choice(what, value, codes)]


def checked_layout(layout: Any) -> str:
    return _choice("layout", layout, _LAYOUTS)


class Call:
    """One call of a tile operation, with its arguments bound to the catalog's operands."""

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
        slots = [slot for slot in roles if not slot.startswith(NO_PARAMETER)]
        self._values = dict(zip(slots, bound.args, strict=True))
        self._sources = [
            (roles[slot], self._tile(roles[slot], value))
            for slot, value in self._values.items()
            if slot.startswith("source") and not (value is None and roles[slot].endswith("-scale"))
        ]

    def record(self) -> list[ir.Tile]:
        """Adds the block to the kernel, and gives its result tiles."""
        if self._operation.family == "CUBE":
            matrix = MatrixCall(self._recorder, self._operation, self._sources, self._keywords)
            block = matrix.block(self._operands(self._element("S64")))
        else:
            block = self._block()
        rules, rounding = self._recorder.rules, self._keywords.get("rounding")
        block.attributes = block.attributes._replace(
            rounding=0 if rounding is None else _code("rounding", rounding, rules.rounding_codes),
            saturate=bool(self._keywords.get("saturate")),
            comparison=_code("the comparison", self._values.get("comparison", "EQ"), rules.comparison_codes),
            pad=self._pad(),
        )
        if block.operation in ("TLOAD", "TSTORE"):
            block.source_layouts, block.result_layout = (), None
        if (layout := checked_layout(self._keywords.get("layout", ir.ROW_MAJOR))) != ir.ROW_MAJOR:
            block.result_layout, block.attributes = layout, block.attributes._replace(layout=f"ND2{layout}")
        if (feature_map := self._keywords.get("feature_map")) is not None:
            block.sources, block.feature_map = [self._described(block.sources[0], feature_map)], feature_map
        self._recorder.add(block)
        if "address" in self._values and (self._operation.like or block.operation not in _ONLY_READ):
            self._recorder.note_write(getattr(self._values["address"], "storage", None))
        if block.feature_map or (self._operation.like and block.result_layout == ir.ROW_MAJOR):
            return [self._in_usual_size(self._moved(tile)) for tile in block.results]
        return [self._in_usual_size(tile) for tile in block.results]

    def _described(self, source: ir.Tile, feature_map: Any) -> ir.Tile:
        """A copy of the source, to which the feature map is given. That changes how TCVT must read a tile."""
        if not isinstance(feature_map, FeatureMap):
            raise KernelError(f"feature_map must be a FeatureMap, not {feature_map!r}")
        if not 0 <= feature_map.pad_bits < 1 << source.type.element.bits:
            raise KernelError(f"pad_bits is {feature_map.pad_bits:#x}, which is no element of {source.type.element}")
        if source.type.rows != 1 and source.type.columns != source.type.width:
            raise KernelError(
                f"a feature map cannot have padding between its rows, as {source.type} has; .reshape() it"
            )
        return self._moved(source)

    def _tile(self, role: str, value: Any) -> Any:
        if isinstance(value, SharedSource) and self._operation.family == "CUBE":
            value._require_visible(self._recorder)
            return value
        if not isinstance(value, Source):
            hint = "; a slice of it, such as [:], is one if it is small enough" * isinstance(value, Tensor)
            raise KernelError(f"{self._name} needs a tile for {parameter_name(role)}, not {value!r}{hint}")
        return value.read(self._recorder)

    def _pad(self) -> str:
        if "selected_byte" in self._values:
            return f"byte{_choice('byte_id', self._values['selected_byte'], ('0', '1', '2', '3'))}"
        return _choice("pad", self._keywords.get("pad", "Zero"), _PADS)

    def _block(self) -> ir.Block:
        operation, types = self._operation, [tile.type for _, tile in self._sources]
        ruled = ruled_result(self._recorder, operation, types, self._keywords["shape"] is not None)
        element, result_element = self._elements(ruled)
        kind = ir.TileType(
            result_element, *self._shape(types, ruled), least_width=ruled.type.least_width if ruled else 1
        )
        if model_of(operation) == "TFILLPAD":  # Its result needs as many physical rows as its source.
            kind = kind._replace(least_height=types[0].height if types[0].height > kind.height else 1)
        results = [
            new_tile(
                self._recorder.rules,
                kind._replace(element=self._element("U32")) if role == "index-destination" else kind,
            )
            for slot, role in operation.operands.items()
            if slot.startswith("destination")
        ]
        names_result = "DataType" in operation.attributes
        return ir.Block(
            operation.name,
            element.name,
            [tile for _, tile in self._sources],
            results,
            here(),
            self._dimensions(types, kind, ruled),
            self._operands(element),
            ir.Attributes(dtype=result_element.name) if names_result else ir.Attributes(),
            tuple(ir.PREDICATE if _is_mask(role) else ir.ROW_MAJOR for role, _ in self._sources),
            ir.PREDICATE if "comparison" in self._values else ir.ROW_MAJOR,
        )

    def _dimensions(
        self, sources: list[ir.TileType], result: ir.TileType, ruled: RuledResult | None
    ) -> tuple[int, ...]:
        if "sort_width" in self._values:
            return checked_shape(self._values["sort_width"])[:1]
        if ruled is None or ruled.dimensions == "result":
            return result.dimensions
        return sources[0].dimensions if ruled.dimensions == "source" else ()

    def _element(self, dtype: Any) -> ElementType:
        return find_element(self._recorder.isa, dtype)

    def _elements(self, ruled: RuledResult | None) -> tuple[ElementType, ElementType]:
        """The element type that BSTART names, and the element type of the result."""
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
        result = ruled.type.element if ruled else element
        if "DataType" in operation.attributes:
            result = stated or result
        elif stated and stated not in (element, result):
            gives = "keeps the type of its source," if result == element else "gives"
            raise KernelError(f"{self._name} {gives} {result}; .astype() converts")
        keeps_truth = operation.group == "layout-and-rearrangement" or operation.name in ("TAND", "TOR", "TXOR", "TSEL")
        if result == BOOL and data and not (keeps_truth and set(data) == {BOOL}):
            result = self._element("U8")
        return element, result

    def _shape(self, sources: list[ir.TileType], ruled: RuledResult | None) -> tuple[int, int]:
        """Without a rule, a result is like its first source, unless that is a vector to broadcast."""
        is_like_source = sources and self._operation.operands["source0"] != "broadcast"
        usual = ruled.type.shape if ruled else sources[0].shape if is_like_source else None
        if self._keywords["shape"] is None:
            if usual is None:
                raise KernelError(f"{self._name} needs shape=(rows, columns)")
            return usual
        *more, rows, columns = 1, *checked_shape(self._keywords["shape"], self._recorder)
        if len(more) > 1:
            raise KernelError(f"a tile has two axes, not the shape {self._keywords['shape']}")
        can_state_shape = "sort_width" not in self._values and (ruled is None or ruled.dimensions == "result")
        if not can_state_shape and usual != (rows, columns):
            raise KernelError(f"{self._name} gives the shape {usual} here, not {(rows, columns)}")
        return rows, columns

    def _operands(self, element: ElementType) -> tuple[ir.Operand, ...]:
        slots = [slot for kind in _REGISTER_SLOTS for slot in self._values if slot.startswith(kind)]
        usual = self._recorder.isa.tile_operations[model_of(self._operation)].operands
        slots.sort(key=lambda slot: slot not in usual)  # Those that an extension adds come last.
        return tuple(self._operand(slot, self._values[slot], element) for slot in slots)

    def _operand(self, slot: str, value: Any, element: ElementType) -> ir.Operand:
        if slot == "address" and isinstance(value, Addressable):
            value._require_visible(self._recorder)
            return value.address()
        if slot.startswith("scalar") and self._operation.operands[slot] not in _INTEGER_ROLES:
            is_scale = self._operation.operands[slot] == "multiplier"
            return element_bits(self._recorder, value, self._element("FP32") if is_scale else element)
        return integer(self._recorder, value)

    def _moved(self, tile: ir.Tile) -> ir.Tile:
        """A copy of the tile, made by TMOV.

        TMOV faults if an extension's result has another type or shape than its rule says, which TSTORE would not.
        It also moves a result of TIMG2COL out of the matrix unit.
        """
        copy = ir.Tile(tile.type)
        block = ir.elementwise("TMOV", [tile], copy, here())
        block.source_layouts, block.result_layout = (ir.ROW_MAJOR,), ir.ROW_MAJOR
        self._recorder.add(block)
        return copy

    def _in_usual_size(self, tile: ir.Tile) -> ir.Tile:
        """Copies a result that has extra padding to a tile with the usual padding, which other operations expect."""
        if tile.type.least_height == tile.type.least_width == 1:
            return tile
        usual = ir.Tile(tile.type._replace(least_height=1, least_width=1))
        block = ir.elementwise("TEXTRACT", [tile], usual, here())
        block.source_layouts, block.result_layout = (ir.ROW_MAJOR,), ir.ROW_MAJOR
        self._recorder.add(block)
        return usual
