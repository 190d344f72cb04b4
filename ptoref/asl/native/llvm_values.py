"""Writes the expressions of a routine as LLVM IR.

Every integer is an `i64` or a wider type that holds its value modulo a power of two. Sums, products, left shifts
and bitwise operations commute with that, so they are done at no more than the width that their user needs.
"""

from __future__ import annotations

from collections.abc import Mapping

from ptoref.asl.native import values
from ptoref.asl.native.frame import handle
from ptoref.asl.native.values import INT64_MAX, INT64_MIN, WORD, Node

_MODULAR = {"add", "sub", "mul", "and", "or", "xor", "shl", "signed", "select", "assume"}
_CONDITIONS = values.COMPARISONS | {"both", "not"}

# For a division of wide integers, LLVM would call a run-time library that the process may lack.
_WIDE_DIVISION = """define internal iW @divide.iW(iW %dividend, iW %divisor) {
start:
    %both = or iW %dividend, %divisor
    %is_small = icmp ult iW %both, 18446744073709551616
    br i1 %is_small, label %small, label %large
small:
    %x = trunc iW %dividend to i64
    %y = trunc iW %divisor to i64
    %word = udiv i64 %x, %y
    %widened = zext i64 %word to iW
    ret iW %widened
large:
    %divisor_zeros = call iW @llvm.ctlz.iW(iW %divisor, i1 false)
    %dividend_zeros = call iW @llvm.ctlz.iW(iW %dividend, i1 false)
    %top = sub iW %divisor_zeros, %dividend_zeros
    br label %look
look:
    %place = phi iW [%top, %large], [%lower, %step]
    %rest = phi iW [%dividend, %large], [%kept, %step]
    %quotient = phi iW [0, %large], [%longer, %step]
    %is_done = icmp slt iW %place, 0
    br i1 %is_done, label %done, label %step
step:
    %part = shl iW %divisor, %place
    %fits = icmp ule iW %part, %rest
    %less = sub iW %rest, %part
    %kept = select i1 %fits, iW %less, iW %rest
    %doubled = shl iW %quotient, 1
    %digit = zext i1 %fits to iW
    %longer = or iW %doubled, %digit
    %lower = sub iW %place, 1
    br label %look
done:
    ret iW %quotient
}"""


def literal(value: int, width: int = WORD) -> str:
    half = 1 << width - 1
    wrapped = (value + half) % (2 * half) - half
    return str(wrapped) if abs(wrapped) >> 4096 == 0 else f"u0x{wrapped % (2 * half):X}"


def _fits_int64(*nodes: Node) -> bool:
    return all(node.lo >= INT64_MIN and node.hi <= INT64_MAX for node in nodes)


def _common(*nodes: Node) -> tuple[int, str]:
    """A width that holds all the nodes, and "u" or "s" for whether it is unsigned or signed."""
    lo = min(node.lo for node in nodes)
    return values.width_for(lo, max(node.hi for node in nodes)), "u" if lo >= 0 else "s"


def type_of(node: Node) -> str:
    return "ptr" if node.storage else f"i{node.width}"


def element_type(pointer: Node) -> str:
    """How an integer lies in memory. LLVM's own arrays would pad one of 192 bits to 256, unlike a frame."""
    return f"[{pointer.storage // WORD} x i64]" if pointer.storage > WORD else f"i{pointer.storage}"


class ValueWriter:
    def __init__(self, owners: Mapping[Node, str]) -> None:
        """`owners` names the global that each pointer parameter leads to."""
        self.owners = owners
        self.lines: list[str] = []
        self.allocations: list[str] = []
        self.needs: dict[str, None] = {}  # declarations and tables, which other routines may share
        self.operands: dict[Node, str] = {}  # of each immutable variable, and the address of each mutable one
        self._count = 0

    def fresh(self, stem: str) -> str:
        self._count += 1
        return f"{stem}.{self._count}"

    def do(self, instruction: str) -> str:
        self._count += 1
        self.lines.append(f"  %v{self._count} = {instruction}")
        return f"%v{self._count}"

    def allocate(self, type_: str) -> str:
        name = self.fresh("%room")
        self.allocations.append(f"  {name} = alloca {type_}, align 8")
        return name

    def home(self, variable: Node) -> str:
        """The address of a mutable variable."""
        if variable not in self.operands:
            self.operands[variable] = self.allocate(type_of(variable))
        return self.operands[variable]

    def resize(self, operand: str, own: int, width: int, is_signed: bool = False) -> str:
        if own == width:
            return operand
        return self.do(f"{'trunc' if own > width else 'sext' if is_signed else 'zext'} i{own} {operand} to i{width}")

    def condition(self, node: Node) -> str:
        """An operand of type `i1`."""
        match node.op:
            case "const":
                return "true" if node.lo else "false"
            case "both":  # The second may be poison where the first is false, and `and` would pass that on.
                return self.do(f"select i1 {self.condition(node.args[0])}, i1 {self.condition(node.args[1])}, i1 false")
            case "not":
                return self.do(f"xor i1 {self.condition(node.args[0])}, true")
            case op if op in values.COMPARISONS:
                width, sign = _common(*node.args)
                test = op if op in ("eq", "ne") else ("s" if _fits_int64(*node.args) else sign) + op
                return self.do(f"icmp {test} i{width} {self.pair(node, width)}")
        return self.do(f"icmp ne i64 {self.value(node)}, 0")

    def pair(self, node: Node, width: int) -> str:
        return f"{self.value(node.args[0], width)}, {self.value(node.args[1], width)}"

    def value(self, node: Node, width: int = WORD) -> str:
        """An operand of `width` bits that equals the node modulo 2**width."""
        if node.op == "const":
            return literal(node.lo, width)
        if node.op in _MODULAR:
            own = min(width, node.width)
            operand = self._modular(node, own)
        else:
            operand, own = self._exact(node)
        return self.resize(operand, own, width, node.lo < 0)

    def pointer(self, node: Node) -> str:
        match node.op:
            case "frame":
                return self.do(f"getelementptr inbounds i64, ptr %frame, i64 {node.detail.word}")
            case "var":
                return self.do(f"load ptr, ptr {self.home(node)}, align 8")
            case "table":
                return self._table(node)
            case "stack":
                return self.allocate(f"[{node.detail} x {element_type(node)}]")
            case "offset":
                base, index = node.args
                return self.do(f"getelementptr {element_type(node)}, ptr {self.pointer(base)}, i64 {self.value(index)}")
            case "pointer":
                address = self.do(f"inttoptr i64 {self.value(node.args[0])} to ptr")
                for bytes_ in node.args[1:]:
                    address = self.do(f"getelementptr i8, ptr {address}, i64 {self.value(bytes_)}")
                return address
        return self.operands[node]

    def place(self, pointer: Node, index: Node) -> str:
        """The last operands of a load or a store."""
        address = self.pointer(pointer)
        if index.op != "const" or index.lo:
            address = self.do(f"getelementptr inbounds {element_type(pointer)}, ptr {address}, i64 {self.value(index)}")
        while pointer.op == "offset":
            pointer = pointer.args[0]
        # Accesses with different owners never overlap.
        owner = pointer.detail if pointer.op == "pointer" else self.owners.get(pointer)
        owner = pointer.detail.owner if pointer.op == "frame" else owner
        alignment = 1 if owner == values.HOST_MEMORY else min(pointer.storage // 8, 8)
        kind = f'!{{!"{owner}", !{{!"asl"}}}}'
        return f"ptr {address}, align {alignment}" + (f", !tbaa !{{{kind}, {kind}, i64 0}}" if owner else "")

    def _table(self, node: Node) -> str:
        unit = min(node.storage, WORD)
        parts = [literal(number >> shift, unit) for number in node.detail for shift in range(0, node.storage, unit)]
        content = f"[{len(parts)} x i{unit}] [{', '.join(f'i{unit} {part}' for part in parts)}]"
        name = f"@table.{handle.__wrapped__(content):x}"
        self.needs[f"{name} = private unnamed_addr constant {content}, align 8"] = None
        return name

    def _modular(self, node: Node, width: int) -> str:
        first, last, type_ = node.args[0], node.args[-1], f"i{width}"
        if node.op == "select":
            test, then, otherwise = self.condition(first), self.value(node.args[1], width), self.value(last, width)
            return self.do(f"select i1 {test}, {type_} {then}, {type_} {otherwise}")
        left = self.value(first, width)
        match node.op:
            case "assume":
                return left
            case "signed" if node.detail < width:
                return self.resize(self.resize(left, width, node.detail), node.detail, width, is_signed=True)
            case "signed":
                return left
            case "shl":
                return self._shift("shl", left, last, width)
            case "and" if last.op == "const" and (last.lo + 1) % (1 << width) == 0:
                return left
        never_wraps = node.op in ("add", "sub", "mul") and _fits_int64(node, first, last) and width >= WORD
        return self.do(f"{node.op}{' nsw' * never_wraps} {type_} {left}, {self.value(last, width)}")

    def _shift(self, name: str, operand: str, amount: Node, width: int) -> str:
        """LLVM's shifts are undefined from `width` on."""
        if amount.hi < width or name == "ashr":
            distance = self.value(values.apply("min", amount, values.constant(width - 1)), width)
            return self.do(f"{name} i{width} {operand}, {distance}")
        in_range = self.condition(values.apply("lt", amount, values.constant(width)))
        shifted = self.do(f"{name} i{width} {operand}, {self.value(amount, width)}")
        return self.do(f"select i1 {in_range}, i{width} {shifted}, i{width} 0")

    def _exact(self, node: Node) -> tuple[str, int]:
        """An operation that needs the whole of its operands, and the width of its result."""
        match node.op:
            case "let":
                return self.operands[node], node.width
            case "var":
                return self.do(f"load i{node.width}, ptr {self.home(node)}, align 8"), node.width
            case "load":
                storage = node.args[0].storage
                loaded = self.do(f"load i{storage}, {self.place(*node.args)}")
                return self.resize(loaded, storage, max(storage, WORD)), max(storage, WORD)
            case op if op in _CONDITIONS:
                return self.resize(self.condition(node), 1, WORD), WORD
            case "mode":
                return self.do(f"call i64 @mode.{node.detail}(ptr %frame)"), WORD
            case "address":
                return self.do(f"ptrtoint ptr {self.pointer(node.args[0])} to i64"), WORD
            case "shr":
                first, amount = node.args
                name = "lshr" if first.lo >= 0 else "ashr"
                return self._shift(name, self.value(first, first.width), amount, first.width), first.width
        width, sign = _common(*node.args)
        return self._function(node.op, sign, width, [self.value(arg, width) for arg in node.args]), width

    def _function(self, op: str, sign: str, width: int, operands: list[str]) -> str:
        x, y, type_ = operands[0], operands[-1], f"i{width}"
        match op:
            case "bit_count":
                return self.do(f"call {type_} @llvm.ctpop.{type_}({type_} {x})")
            case "bit_length":
                zeros = self.do(f"call {type_} @llvm.ctlz.{type_}({type_} {x}, i1 false)")
                return self.do(f"sub {type_} {width}, {zeros}")
            case "min" | "max":
                return self.do(f"call {type_} @llvm.{sign}{op}.{type_}({type_} {x}, {type_} {y})")
            case "mod":
                multiple = self.do(f"mul {type_} {self._function('div', sign, width, operands)}, {y}")
                return self.do(f"sub {type_} {x}, {multiple}")
            case "div" if sign == "s":  # For x < 0 and y > 0, x // y is ~(~x // y).
                ones = self.do(f"ashr {type_} {x}, {width - 1}")
                quotient = self._function("div", "u", width, [self.do(f"xor {type_} {x}, {ones}"), y])
                return self.do(f"xor {type_} {quotient}, {ones}")
            case "div" if width > WORD:
                self.needs[_WIDE_DIVISION.replace("iW", type_)] = None
                return self.do(f"call {type_} @divide.{type_}({type_} {x}, {type_} {y})")
            case "div":
                return self.do(f"udiv {type_} {x}, {y}")
        raise AssertionError(op)
