"""What the ISA leaves to the world outside. `Machine.step` asks; a trace check answers as the RTL did."""

from collections.abc import Sequence

from ptoref.machine.records import Lane


class Environment:
    """The default, which leaves every value as the ASL has it."""

    def timer(self, value: int) -> int:
        """What a read of the time gives."""
        return value

    def deadline(self, deadline: int, has_passed: bool, timer: int, others: int) -> bool:
        """Whether the time has reached the deadline of interrupt `timer`. `others` are pending regardless."""
        return has_passed

    def load(self, address: int, size: int, value: int) -> int:
        """What a scalar load gives. It is asked only while the ASL's `Sampling` is set."""
        return value

    def before_tile_read(self, address: int, length: int, offset: int) -> None:
        """These bytes are about to be read, to `offset` in the tile's bytes. It too needs `Sampling`."""

    def swap_order(self, swaps: Sequence[Lane]) -> Sequence[int]:
        """The order in which the lanes of an MGATHER_CAS go."""
        return range(len(swaps))
