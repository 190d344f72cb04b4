"""Writes the Python expressions that move values between an instance and a frame.

They run in the instance's namespace. Their own names start with two underscores, as no symbol does, and `Channel`
gives those their values.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from ptoref.asl.emit.module import Emitter
from ptoref.asl.native.entry import LoopFrame, Slot, saved_words
from ptoref.asl.native.frame import SAVED
from ptoref.asl.native.layout import Leaf, leaves, length_of, parts, size_of
from ptoref.asl.native.routine import Site
from ptoref.asl.native.values import WORD, Node
from ptoref.asl.semantics import ir, types

Reader = Callable[[str], str]  # from the code of an index in a leaf's column to the code of that element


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

    def loop_call(self, function: ir.Function, frame: LoopFrame) -> str:
        """Three parts of a call from Python, as a tuple.

        The first is a function that puts the inputs in the frame and gives the modes. The second gives the result.
        The third pairs the symbol of each global that the loop writes with a function for its new value.
        """
        names: dict[ir.Variable, str] = {variable: f"__{n}" for n, variable in enumerate(function.parameters)}
        inputs = [
            (slot, *list(self.flatten(variable.type, names.get(variable) or self.symbols[variable]))[at])
            for (variable, at), slot in frame.inputs.items()
        ]
        modes = "".join(f"{code}, " for slot, code, _ in inputs if slot.word in frame.modes)
        result = self.load(function.result, frame.results) if function.result != types.NOTHING else None
        written = "".join(
            f"({self.symbols[variable]!r}, lambda: {self.load(variable.type, slots)}), "
            for variable, slots in frame.written.items()
        )
        return f"(lambda {', '.join(names.values())}: {_stored(inputs)} or ({modes}), lambda: {result}, ({written}))"

    def store(self, type_: types.Type, code: str, slots: Sequence[Slot]) -> str:
        """An expression that puts the value of `code` in slots that lie one after another."""
        return _stored([(slot, *leaf) for slot, leaf in zip(slots, self.flatten(type_, code), strict=True)])

    def load(self, type_: types.Type, slots: Sequence[Slot]) -> str:
        if isinstance(type_, types.Array) and isinstance(type_.element, types.Bits) and slots[0].words == 1:
            return f"__unsigned[{slots[0].word}:{slots[0].word + length_of(type_)}].tolist()"  # ten times as quick
        return self.build(type_, map(_slot_reader, slots))

    def expression(self, site: Site) -> str:
        """An expression that calls a site's function on what compiled code saved, and stores any results."""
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
        slots = [Slot(SAVED, node, leaf) for node, leaf in zip(site.results, leaves(result), strict=True)]
        return f"(lambda __result: {self.store(result, '__result', slots)})({call})"

    def flatten(self, type_: types.Type, code: str, loops: str = "") -> Iterator[tuple[str, str]]:
        """The code for each leaf of a value, with the `for` clauses that it needs if it is inside an array."""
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

    def build(self, type_: types.Type, readers: Iterator[Reader], index: str = "0", depth: int = 0) -> str:
        """The code that makes a new value from its leaves."""
        if isinstance(type_, types.Array):
            length = length_of(type_)
            inner = f"__i{depth}" if index == "0" else f"({index}) * {length} + __i{depth}"
            return f"[{self.build(type_.element, readers, inner, depth + 1)} for __i{depth} in range({length})]"
        if not types.is_aggregate(type_):
            return next(readers)(index)
        items = "".join(f"{self.build(part, readers, index, depth)}, " for _, part in parts(type_))
        return f"{self.shared.record(type_) if isinstance(type_, types.Record) else ''}({items})"


def _stored(leaves: Sequence[tuple[Slot, str, str]]) -> str:
    """Each slot comes with its leaf, as `flatten` gives it. The value of the expression is None."""
    if not leaves:
        return "None"
    layout, arguments = "=", []
    for slot, code, loops in leaves:
        element = "Q" * (slot.words - 1) + ("q" if slot.node.lo < 0 else "Q")
        layout += element * size_of(slot.leaf) if slot.words > 1 else f"{size_of(slot.leaf)}{element}"
        if isinstance(slot.leaf.type, types.String):
            code = f"__intern({code})"
        if slot.words > 1:  # The last word keeps the sign.
            *shifts, last = range(0, WORD * slot.words, WORD)
            code = "".join(f"{code} >> {shift} & {(1 << WORD) - 1:#x}, " for shift in shifts) + f"{code} >> {last}"
        if loops:
            code = f"*[__word{loops} for __word in ({code},)]" if slot.words > 1 else f"*[{code}{loops}]"
        arguments.append(code)
    return f"__pack({layout!r}, __frame, {8 * leaves[0][0].word}, {', '.join(arguments)})"
