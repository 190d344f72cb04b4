"""The blocks of matrix operations, with their shared factors and B.FPATR."""

from typing import Any

from ptoref.isa import Isa, TileOperation
from ptoref.kernel import ir
from ptoref.kernel.capacity import new_tile
from ptoref.kernel.elements import ElementType, encode, find_element
from ptoref.kernel.errors import KernelError, here
from ptoref.kernel.operands import SharedSource, Source
from ptoref.kernel.recorder import Recorder
from ptoref.kernel.sizes import agree


def _codes(isa: Isa, field: str) -> list[int]:
    return next(sorted(each.allowed) for each in isa.forms["B.FPATR"].constraints if each.field.name == field)


class MatrixCall:
    def __init__(
        self, recorder: Recorder, operation: TileOperation, sources: list[tuple[str, Any]], keywords: dict[str, Any]
    ) -> None:
        self._recorder = recorder
        self._isa = recorder.isa
        self._rules = recorder.rules
        self._operation = operation
        self._keywords = keywords
        self._given = {role.removesuffix("-vector").removesuffix("-matrix"): each for role, each in sources}
        self._tiles = {role: each for role, each in self._given.items() if isinstance(each, ir.Tile)}
        self._registers: list[ir.Operand] = []
        self._a, self._b = self._given["left"].type, self._given["right"].type
        self._sums = ir.TileType(self._rules.sum_element(self._a.element), self._a.rows, self._b.columns)

    def block(self, registers: tuple[ir.Operand, ...]) -> ir.Block:
        """`registers` are those that an extension's operation takes besides."""
        a, b, sums, name = self._a, self._b, self._sums, self._operation.name
        if not agree(self._recorder, a.columns, b.rows):
            raise KernelError(f"{a} cannot be multiplied by {b}")
        if a.rows > (most := self._rules.most_product_rows):
            raise KernelError(f"the left factor of {name.lower()} has at most {most} rows, not {a.rows}; @ has any")
        if self._keywords["shape"] is not None:
            raise KernelError(f"the factors fix the shape of what {name.lower()} gives")
        if (c := self._tiles.get("accumulator")) and (c.type.element, *map(int, c.type.shape)) != (
            sums.element,
            *map(int, sums.shape),
        ):
            raise KernelError(f"the accumulator is {c.type}; it must be {sums}")

        shared = {role: each for role, each in self._given.items() if isinstance(each, SharedSource)}
        if any(each.is_transposed for role, each in shared.items() if role not in ("left", "right")):
            raise KernelError("B.FPATR transposes factors, but not their scales")
        post, maxima = self._maxima()
        element, quantization = self._conversion()
        post = post._replace(
            quantization=quantization,
            activation=self._activation(),
            transpose_a="left" in shared and shared["left"].is_transposed,
            transpose_b="right" in shared and shared["right"].is_transposed,
        )
        by_rows = self._rules.row_layout(a.rows)
        layouts = {"accumulator": by_rows, "left": by_rows, "right": "N8"}
        return ir.Block(
            name,
            a.element.name,
            list(self._tiles.values()),
            [new_tile(self._rules, kind) for kind in (sums._replace(element=element), *maxima)],
            here(),
            (a.rows, b.columns, a.columns),
            (*self._registers, *registers),
            ir.Attributes() if b.element == a.element else ir.Attributes(dtype=b.element.name),
            source_layouts=tuple(layouts.get(role, ir.ROW_MAJOR) for role in self._tiles),
            result_layout=by_rows,
            accumulates="accumulator" in self._tiles,
            shared=tuple(each.operand for each in shared.values()),
            post=post,
        )

    def _maxima(self) -> tuple[ir.PostProcessing, list[ir.TileType]]:
        row_max, group, sums = self._keywords["row_max"], self._keywords["group_max"], self._sums
        if is_continued := isinstance(row_max, Source):
            self._tiles["earlier maxima"] = row_max.read(self._recorder)
        has_rows, code = is_continued or bool(row_max), 0
        kinds = [sums._replace(columns=1)] * has_rows
        if group is not None:
            codes = {self._rules.asl.call.group_columns(each): each for each in _codes(self._isa, "GroupNCode") if each}
            if group not in codes or isinstance(sums.columns, ir.Ragged):
                raise KernelError(f"group_max needs a known number of columns, and one of {', '.join(map(str, codes))}")
            code = codes[group]
            kinds.append(sums._replace(columns=-(-sums.columns // group)))
        return ir.PostProcessing(0, 0, code, has_rows, bool(code), is_continued, bool(self._keywords["max_abs"])), kinds

    def _conversion(self) -> tuple[ElementType, int]:
        """The type of D, and the PreQuantMode, as the ASL's table has them."""
        dtype, scale, offset, shift = (self._keywords[key] for key in ("dtype", "scale", "offset", "shift"))
        sums = self._sums.element
        element = sums if dtype is None else find_element(self._isa, dtype)
        is_plain = scale is None and shift is None and not offset
        if is_plain and element == sums:
            return element, 0
        if shift is not None and (scale is not None or offset):
            raise KernelError("B.FPATR either shifts the sums, or scales and offsets them")

        asl, types = self._rules.asl.call, self._isa.data_types
        nowhere, in_register, per_column = (self._rules.asl[each] for each in ("Nowhere", "InRegister", "PerColumn"))
        takes, gives = types[sums.name].code, types[element.name].code
        modes = {
            (*asl.quantization_mode(code, takes), asl.is_shift_mode(code)): code
            for code in _codes(self._isa, "PreQuantMode")
        }
        if is_plain and (takes, gives, nowhere, False) in modes:
            return element, modes[takes, gives, nowhere, False]
        place = per_column if isinstance(scale if shift is None else shift, Source) else in_register
        if (takes, gives, place, shift is not None) not in modes:
            how = ("a scale" if shift is None else "a shift") + " for each column" * (place == per_column)
            raise KernelError(f"B.FPATR has no mode that turns {sums} sums into {element} with {how}")

        self._pass("scales", self._scale_word(scale, offset, element) if shift is None else self._shift_word(shift))
        return element, modes[takes, gives, place, shift is not None]

    def _scale_word(self, scale: Any, offset: Any, element: ElementType) -> Any:
        """The parameter word for a scale and an offset, or a row of such words."""
        asl = self._rules.asl
        limit = 1 << asl.call.offset_bits(self._isa.data_types[element.name].code)
        if not isinstance(offset, int) or (offset and not -limit <= 2 * offset < limit):
            raise KernelError(f"{offset!r} is no offset for {element}")
        scale_field = self._fp19(1.0 if scale is None else scale) << asl.constants.scale_low_bit
        return scale_field | offset % limit << asl.constants.offset_low_bit

    def _shift_word(self, shift: Any) -> Any:
        """The parameter word for a shift, or a row of such words. The field holds the distance less one."""
        constants = self._rules.asl.constants
        if isinstance(shift, Source):
            return (shift.astype("U64") - 1) << constants.shift_low_bit
        longest = 1 << constants.shift_bits
        if shift not in range(1, longest + 1):
            raise KernelError(f"a shift is 1 to {longest}, not {shift!r}")
        return shift - 1 << constants.shift_low_bit

    def _activation(self) -> int:
        """The ReluMode. The modes other than 0 differ in where they find their slope, and a plain ReLU has none."""
        relu, asl = self._keywords["relu"], self._rules.asl
        if relu is False:
            return 0
        modes = {asl.call.slope_place(code): code for code in _codes(self._isa, "ReluMode") if code}
        if relu is True:
            return modes[asl["Nowhere"]]
        self._pass("slopes", self._fp19(relu))
        return modes[asl.constants.per_column if isinstance(relu, Source) else asl.constants.in_register]

    def _fp19(self, value: Any) -> Any:
        """A number or a row as FP19, which is the upper bits of a TF32. It is rounded to nearest even."""
        tf32 = find_element(self._isa, "TF32")
        dropped_bits = tf32.bits - self._rules.asl.constants.fp19_bits
        if isinstance(value, Source):
            return value.astype("TF32").view("U32").astype("U64") >> dropped_bits
        return encode(value, tf32) >> dropped_bits

    def _pass(self, role: str, word: Any) -> None:
        if isinstance(word, Source):
            self._tiles[role] = word.read(self._recorder)
        else:
            self._registers.append(word)
