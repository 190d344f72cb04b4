"""Bytes of which each PE has its own copy."""

from collections.abc import Sequence

from ptoref.machine.pe_numbers import PES


class ContextSpan:
    """Compiled code knows these bytes by their address, so a switch between PEs must copy them."""

    def __init__(self, view: memoryview, copies: Sequence[memoryview] = ()) -> None:
        """By default the four copies follow one another, and start with what the bytes hold now."""
        self.view, self.copies = view, copies or equal_parts(bytearray(view.tobytes() * len(PES)))

    def save(self, pe: int) -> None:
        self.copies[pe][:] = self.view

    def restore(self, pe: int) -> None:
        self.view[:] = self.copies[pe]


def equal_parts(memory: bytearray) -> list[memoryview]:
    """One for each PE."""
    length = len(memory) // len(PES)
    return [memoryview(memory)[pe * length : (pe + 1) * length] for pe in PES]
