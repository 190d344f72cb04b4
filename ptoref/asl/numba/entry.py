"""A kernel's frame, and the routine that calls the kernel from it.

The frame is an array of 64-bit words. In order, it holds the site at which the kernel left, the values saved
there, what Python passes at each call, the results, and the addresses that are fixed for an instance.
"""

from __future__ import annotations

from collections.abc import Container
from typing import NamedTuple

from ptoref.asl import ir, types
from ptoref.asl.numba.layout import Leaf, leaves, leaves_of, size_of
from ptoref.asl.numba.printer import definition
from ptoref.asl.numba.routine import FRAME, Parameter, Routine
from ptoref.asl.numba.values import WORD, Node

ENTRY = "enter"
_MOST_MODES = 65


class Slot(NamedTuple):
    word: int
    node: Node
    leaf: Leaf

    @property
    def words(self) -> int:
        """For one element."""
        return (self.node.storage or self.node.width) // WORD

    @property
    def is_mode(self) -> bool:
        """Whether it has so few values that a hot kernel is worth compiling for each."""
        node = self.node
        return not node.storage and node.hi - node.lo < _MOST_MODES and not isinstance(self.leaf.type, types.Bits)


def saved_words(node: Node, length: int) -> int:
    return length * node.storage // WORD if node.storage else node.width // WORD


def read_word(word: int) -> str:
    """How the entry routine reads a scalar. A specialised one has a constant in the place of this text."""
    return f"load(frame, {word})"


class Frame:
    def __init__(self, function: ir.Function, routine: Routine, written: Container[str]) -> None:
        self.routine = routine
        sites = [site for part in routine.closure() for site in part.sites]
        self.words = 1 + max((sum(saved_words(*item) for item in site.saved) for site in sites), default=0)
        self.inputs: dict[tuple[ir.Variable, int], Slot] = {}  # by variable and leaf
        self.written: list[ir.Global] = []
        for node, _, owner, at, _ in routine.parameters:
            if not isinstance(owner, ir.Variable) or (isinstance(owner, ir.Global) and owner.buffer):
                continue
            if isinstance(owner, ir.Global) and owner.name in written:
                if owner not in self.written:  # Python gets all of it back.
                    self.written.append(owner)
                    self.inputs |= {(owner, n): self._stored(leaf) for n, leaf in enumerate(leaves_of(owner))}
            else:
                self.inputs[owner, at] = self._slot(node, leaves_of(owner)[at])
        scalars = iter(routine.results)
        self.results = [
            self._slot(next(scalars), leaf) if leaf.length is None else self._stored(leaf)
            for leaf in leaves(function.result)
        ]
        fixed = [p for p in routine.parameters if p.owner and (p.owner, p.leaf) not in self.inputs]
        self.addresses = {parameter: word for word, parameter in enumerate(fixed, self.words)}
        self.words += len(fixed)

    def _stored(self, leaf: Leaf) -> Slot:
        return self._slot(Node("let", (), *leaf.limits, storage=leaf.width), leaf)

    def _slot(self, node: Node, leaf: Leaf) -> Slot:
        slot = Slot(self.words, node, leaf)
        self.words += slot.words * size_of(leaf)
        return slot

    def entry_source(self) -> str:
        call = f"{self.routine.symbol}({', '.join(map(self._argument, self.routine.parameters))})"
        scalars = [slot for slot in self.results if not slot.node.storage]
        lines = [f"{', '.join(f'r{slot.word}' for slot in scalars)} = {call}" if scalars else call]
        lines += [f"store(at(frame, {slot.word}, {slot.node.width}), 0, r{slot.word})" for slot in scalars]
        return definition(Routine(ENTRY, [Parameter(FRAME, "frame")], [], callees=[self.routine]), lines)

    def _argument(self, parameter: Parameter) -> str:
        storage = parameter.node.storage
        if parameter.kind == "frame":
            return "frame"
        if parameter in self.addresses:
            address = read_word(self.addresses[parameter])
            return f"pointer({address}, {storage})" if storage else address
        owner = parameter.owner
        slot = self.inputs[owner, parameter.leaf] if isinstance(owner, ir.Variable) else self.results[parameter.leaf]
        if storage:
            return f"at(frame, {slot.word}, {storage})"
        return read_word(slot.word) if slot.words == 1 else f"load(at(frame, {slot.word}, {slot.node.width}), 0)"
