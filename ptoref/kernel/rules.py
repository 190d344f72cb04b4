"""What the kernel compiler must know of the ISA beyond the catalogs. It asks the ASL, and keeps no copy."""

from functools import cache, cached_property

from ptoref.isa import Isa
from ptoref.kernel import ir
from ptoref.kernel.elements import ElementType, data_type, find_element
from ptoref.machine.attribute_codes import comparison_codes, rounding_codes
from ptoref.machine.machine import Machine
from ptoref.machine.result_rules import ResultRules
from ptoref.machine.state import State
from ptoref.numeric.numerics import Numerics


class Rules:
    def __init__(self, isa: Isa, numerics: Numerics, pes: int) -> None:
        self.isa, self.numerics, self.pes = isa, numerics, pes

    @cached_property
    def asl(self) -> State:
        """The state of a machine like the one that will run the kernel, so that both share one translation."""
        return Machine(backend="python", extensions=self.isa.extensions, numerics=self.numerics, pes=self.pes).state

    @cached_property
    def results(self) -> ResultRules:
        return ResultRules(self.isa, self.asl)

    @cached_property
    def core_capacity(self) -> int:
        """The bytes that the tiles of one operation may take, over all PEs."""
        return self.asl.constants.core_capacity

    @cached_property
    def largest_tile(self) -> int:
        """The bytes of the largest local tile."""
        return int(self.asl.function("CapacityOfCode")(max(map(int, self.isa.spellings["tile_size"]))))

    def capacity(self, kind: ir.TileType, layout: str) -> int:
        """The bytes that B.IOT must ask for."""
        if layout not in ir.CUBE_LAYOUTS:
            return kind.nbytes
        rows, columns = self._cube_cell(layout, kind.element)
        elements = (kind.rows + -kind.rows % rows) * (kind.columns + -kind.columns % columns)
        return ir.power_of_two(elements * kind.element.bits // 8)

    def _cube_cell(self, layout: str, element: ElementType) -> tuple[int, int]:
        return self.asl.call.cube_cell(self.asl[f"Cube{layout}"], data_type(self.isa, element).code)

    @cached_property
    def most_product_rows(self) -> int:
        """The rows that the left factor of one matrix operation may have."""
        return max(self._cube_cell(layout, find_element(self.isa, "FP32"))[0] for layout in ("M16", "M32"))

    def row_layout(self, rows: int) -> str:
        """The cube layout for a left factor, and for the sums, with this many rows."""
        return self.asl.call.layout_name(self.asl.function("LeastRowLayout")(int(rows)))

    def sum_element(self, factor: ElementType) -> ElementType:
        code = self.asl.function("SumTypeOf")(data_type(self.isa, factor).code)
        return find_element(self.isa, self.asl.call.type_name(code))

    def scale_block(self, factor: ElementType) -> int:
        """The elements of a factor that share one scale."""
        return int(self.asl.function("ScalesOf")(data_type(self.isa, factor).code)[1])

    @cached_property
    def comparison_codes(self) -> dict[str, int]:
        return comparison_codes(self.asl)

    @cached_property
    def rounding_codes(self) -> dict[str, int]:
        return rounding_codes(self.isa, self.asl)


rules_for = cache(Rules)
