"""The layout of a compiled loop's frame, and the routine that calls the loop with what the frame holds.

After the words of frame.py come the values saved at a site, the inputs of a call, its results, and the addresses of
buffers.
"""

from __future__ import annotations

from collections.abc import Container, Iterable
from typing import NamedTuple

from ptoref.asl.native import values
from ptoref.asl.native.frame import LOOP_NUMBER_BITS, SAVED
from ptoref.asl.native.layout import Leaf, leaves, leaves_of, size_of
from ptoref.asl.native.plan import ENTRY, Mode
from ptoref.asl.native.routine import Call, Parameter, Routine, Signature, Site, Store
from ptoref.asl.native.values import WORD, ZERO, Node
from ptoref.asl.semantics import ir, types

_MOST_MODE_VALUES = 65
_LEAST_SAVED = 3  # runtime.ll saves this many words


class Slot(NamedTuple):
    """The place of one leaf in a frame."""

    word: int
    node: Node
    leaf: Leaf
    owner: str | None = None  # the global that lives there

    @property
    def words(self) -> int:
        """How many one element takes."""
        return (self.node.storage or self.node.width) // WORD

    @property
    def pointer(self) -> Node:
        return values.in_frame(self.word, self.node.lo, self.node.hi, WORD * self.words, self.owner)

    @property
    def place(self) -> Node:
        """The slot as a leaf that can be read or assigned: a pointer to a column, or the load of a scalar."""
        return self.pointer if self.leaf.length is not None else values.load(self.pointer, ZERO)


def saved_words(node: Node, length: int) -> int:
    return length * node.storage // WORD if node.storage else node.width // WORD


def words_for_sites(sites: Iterable[Site]) -> int:
    """The length of a frame that has room for what any of these sites saves or returns."""
    lists = [each for site in sites for each in (site.saved, [(node, 1) for node in site.results or ()])]
    return SAVED + max([_LEAST_SAVED, *(sum(saved_words(*item) for item in each) for each in lists)])


class LoopFrame:
    def __init__(self, function: ir.Function, routine: Routine, written: Container[str]) -> None:
        self.routine = routine
        self.words = self.first_input = words_for_sites(site for part in routine.closure() for site in part.sites)
        self.inputs: dict[tuple[ir.Variable, int], Slot] = {}  # by variable and leaf
        self.written: dict[ir.Global, list[Slot]] = {}
        for node, owner, at, _ in routine.parameters:
            if owner is None or (isinstance(owner, ir.Global) and owner.buffer):
                continue
            if isinstance(owner, ir.Global) and owner.name in written:
                if owner not in self.written:  # The caller takes back every leaf, so every leaf is an input.
                    self.written[owner] = list(map(self._stored, leaves_of(owner)))
                    self.inputs |= {(owner, n): slot for n, slot in enumerate(self.written[owner])}
            else:
                self.inputs[owner, at] = self._slot(node, leaves_of(owner)[at])
        scalars = iter(routine.signature.results)
        self.results = [
            self._slot(next(scalars), leaf) if leaf.length is None else self._stored(leaf)
            for leaf in leaves(function.result)
        ]
        buffers = [p.owner for p in routine.parameters if isinstance(p.owner, ir.Global) and p.owner.buffer]
        self.buffers = {owner: word for word, owner in enumerate(buffers, self.words)}
        self.words += len(buffers)
        self.modes = self._modes()

    def _stored(self, leaf: Leaf) -> Slot:
        return self._slot(Node("let", (), *leaf.limits, storage=leaf.width), leaf)

    def _slot(self, node: Node, leaf: Leaf) -> Slot:
        slot = Slot(self.words, node, leaf)
        self.words += slot.words * size_of(leaf)
        return slot

    def _modes(self) -> dict[int, Mode]:
        """The inputs with so few values that a version is worth compiling for each, as far as a key has room."""
        modes, shift = {}, LOOP_NUMBER_BITS
        for word, node, leaf, _ in self.inputs.values():
            bits = (node.hi - node.lo).bit_length()
            is_few = (
                node.hi - node.lo < _MOST_MODE_VALUES and node.width == WORD and not isinstance(leaf.type, types.Bits)
            )
            if is_few and not node.storage and shift + bits < WORD:
                modes[word] = Mode(word, node.lo, shift, bits)
                shift += bits
        return modes

    def entry(self) -> Routine:
        scalars = [slot for slot in self.results if not slot.node.storage]
        results = [Node("let", (), slot.node.lo, slot.node.hi) for slot in scalars]
        call = Call(self.routine.signature, list(map(self._argument, self.routine.parameters)), results)
        stores = [Store(slot.pointer, ZERO, result) for slot, result in zip(scalars, results, strict=True)]
        return Routine(Signature(ENTRY, (), ()), [], [call, *stores], callees=[self.routine])

    def _argument(self, parameter: Parameter) -> Node:
        node, owner = parameter.node, parameter.owner
        if isinstance(owner, ir.Global) and owner.buffer:
            return values.pointer_at(values.load(values.in_frame(self.buffers[owner]), ZERO), node, owner.name)
        slot = self.inputs[owner, parameter.leaf] if owner else self.results[parameter.leaf]
        if slot.word in self.modes:
            return Node("mode", (), node.lo, node.hi, slot.word)
        return values.in_frame(slot.word, node.lo, node.hi, node.storage) if node.storage else slot.place
