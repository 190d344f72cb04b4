"""Writes the Python that moves values between an instance and a compiled loop's frame.

It runs in the instance's namespace. Its own names start with two underscores, as no symbol does; `channel` and
`binding` give them their values.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from ptoref.asl.emit.module import Emitter
from ptoref.asl.native.entry import Frame, Slot, saved_words
from ptoref.asl.native.frame import SAVED
from ptoref.asl.native.layout import Leaf, leaves, length_of, parts, size_of
from ptoref.asl.native.routine import Site
from ptoref.asl.native.values import WORD, Node
from ptoref.asl.semantics import ir, types

Reader = Callable[[str], str]  # from the code of an index in a leaf's column to the code of that element

_BOUND = (
    "__frame, __unsigned, __signed, __wide, __give, __intern, __text, "
    "__pack, __special, __choose, __in_python, __leave, __too_large, __refuse"
)


def _read(word: int, words: int, node: Node, index: str = "0") -> str:
    place = str(word) if index == "0" else f"{word} + ({index}) * {words}"
    if words > 1:
        return f"__wide({place}, {words}, {node.lo < 0})"
    return f"{'__signed' if node.lo < 0 else '__unsigned'}[{place}]"


def _typed(leaf: Leaf, code: str) -> str:
    if isinstance(leaf.type, types.String):
        return f"__text({code})"
    return f"{code} != 0" if isinstance(leaf.type, types.Boolean) else code


def _slot_reader(slot: Slot) -> Reader:
    return lambda index: _typed(slot.leaf, _read(slot.word, slot.words, slot.node, index))


class Glue:
    def __init__(self, emitter: Emitter) -> None:
        self.shared, self.symbols = emitter.shared, emitter.symbols

    def wrapper(self, function: ir.Function, frame: Frame, work: str) -> str:
        """A function `bind`, which makes the function that takes the loop's place."""
        names: dict[ir.Variable, str] = {variable: f"__{n}" for n, variable in enumerate(function.parameters)}
        parameters = ", ".join(names.values())
        packed, modes = [], []
        for (variable, at), slot in frame.inputs.items():
            code, loops = list(self.flatten(variable.type, names.get(variable) or self.symbols[variable]))[at]
            packed.append(self.words(slot, code, loops))
            if slot.word in frame.modes:
                modes.append(code)
        lines = [f"global {', '.join(self.symbols[variable] for variable in frame.written)}"] * bool(frame.written)
        if packed:
            start = next(iter(frame.inputs.values())).word
            lines += [f"try: __pack(__frame, {8 * start}, {', '.join(packed)})", "except __too_large: __refuse()"]
        lines.append(f"__modes = ({''.join(f'{mode}, ' for mode in modes)})")
        lines.append(f"__run = __special(__modes) or __choose(__modes, {work}({parameters}))")
        lines.append(f"if not __run: return __in_python({parameters})")
        run = "__left = __run(__frame)"
        lines += [f"try: {run}", "finally:"] if frame.written else [run]
        for variable in frame.written:
            readers = (_slot_reader(slot) for (owner, _), slot in frame.inputs.items() if owner is variable)
            lines.append(f"    {self.symbols[variable]} = {self.build(variable.type, readers)}")
        lines.append("if __left: __leave()")
        if function.result != types.NOTHING:
            lines.append(f"return {self.build(function.result, map(_slot_reader, frame.results))}")
        body = "".join(f"        {line}\n" for line in lines)
        name = f"__loop_{function.symbol}"
        return f"def bind({_BOUND}):\n    def {name}({parameters}):\n{body}    return {name}\n"

    def copiers(self, variable: ir.Global, slots: list[Slot]) -> tuple[str, str]:
        """An expression that puts a global in its slots, and one for the value that they hold."""
        packed = self.packed(variable.type, self.symbols[variable], slots)
        return f"__give({packed}, at={slots[0].word})", self.build(variable.type, map(_slot_reader, slots))

    def packed(self, type_: types.Type, code: str, slots: list[Slot]) -> str:
        words = (self.words(slot, *leaf) for slot, leaf in zip(slots, self.flatten(type_, code), strict=True))
        return ", ".join([repr(pack_format(slots)), *words])

    def expression(self, site: Site) -> str:
        """An expression that takes up where compiled code left, and gives it any results."""
        places, word = {}, SAVED
        for node, length in site.saved:
            places[node] = word
            word += saved_words(node, length)

        def number(node: Node, index: str = "0") -> str:
            if node.op == "const":
                return str(node.lo)
            return _read(places[node], (node.storage or node.width) // WORD, node, index)

        def text(node: Node, index: str = "0") -> str:
            match node.op:
                case "join":
                    return " + ".join(map(text, node.args))
                case "text" | "hex":
                    return f"{'show' if node.op == 'text' else 'show_bits'}({', '.join(map(number, node.args))})"
            return f"__text({number(node, index)})"

        def reader(node: Node, leaf: Leaf) -> Reader:
            if isinstance(leaf.type, types.String):
                return lambda index: text(node, index)
            return lambda index: _typed(leaf, number(node, index))

        arguments = [
            self.build(variable.type, map(reader, nodes, leaves(variable.type)))
            for variable, nodes in zip(site.function.parameters, site.arguments, strict=True)
        ]
        call, result = f"{site.function.symbol}({', '.join(arguments)})", site.function.result
        if not site.results:
            return call
        slots = [Slot(0, node, leaf) for node, leaf in zip(site.results, leaves(result), strict=True)]
        return f"(lambda __result: __give({self.packed(result, '__result', slots)}))({call})"

    def flatten(self, type_: types.Type, code: str, loops: str = "") -> Iterator[tuple[str, str]]:
        """For each leaf, its code, and the `for` clauses that go with that inside an array."""
        if isinstance(type_, types.Array):
            item = f"__item{loops.count(' for ')}"
            yield from self.flatten(type_.element, item, f"{loops} for {item} in {code}")
        elif isinstance(type_, types.Record):
            for attribute, (_, part) in zip(self.shared.attribute_names(type_), type_.fields, strict=True):
                yield from self.flatten(part, f"{code}.{attribute}", loops)
        elif isinstance(type_, types.Tuple):
            for position, part in enumerate(type_.items):
                yield from self.flatten(part, f"{code}[{position}]", loops)
        else:
            yield code, loops

    def words(self, slot: Slot, code: str, loops: str) -> str:
        """The arguments that `pack_format` expects for a slot."""
        if isinstance(slot.leaf.type, types.String):
            code = f"__intern({code})"
        if slot.words > 1:
            last = WORD * (slot.words - 1)
            code = "".join(f"{code} >> {shift} & {(1 << WORD) - 1:#x}, " for shift in range(0, last, WORD)) + (
                f"{code} >> {last}"
            )
        if not loops:
            return code
        return f"*[__word{loops} for __word in ({code},)]" if slot.words > 1 else f"*[{code}{loops}]"

    def build(self, type_: types.Type, readers: Iterator[Reader], index: str = "0", depth: int = 0) -> str:
        """Code for a fresh value, from its leaves."""
        if isinstance(type_, types.Array):
            length = length_of(type_)
            inner = f"__i{depth}" if index == "0" else f"({index}) * {length} + __i{depth}"
            return f"[{self.build(type_.element, readers, inner, depth + 1)} for __i{depth} in range({length})]"
        if not types.is_aggregate(type_):
            return next(readers)(index)
        items = "".join(f"{self.build(part, readers, index, depth)}, " for _, part in parts(type_))
        return f"{self.shared.record(type_) if isinstance(type_, types.Record) else ''}({items})"


def pack_format(slots: Iterable[Slot]) -> str:
    layouts = (("Q" * (slot.words - 1) + ("q" if slot.node.lo < 0 else "Q"), size_of(slot.leaf)) for slot in slots)
    return "=" + "".join(f"{count}{one}" if len(one) == 1 else one * count for one, count in layouts)
