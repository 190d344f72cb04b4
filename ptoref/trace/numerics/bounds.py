"""Follows the RTL's approximate functions, as far as the user's error bounds allow."""

from array import array
from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.isa import Decoded
from ptoref.machine.machine import Machine
from ptoref.machine.records import Step
from ptoref.machine.tiles import Tile
from ptoref.numeric import formats
from ptoref.numeric.choices import ERROR_BOUND
from ptoref.trace.commit import KEPT, Commit, SeenTile

if TYPE_CHECKING:
    from numpy.typing import NDArray

# The key under error_bound for each tile operation and scalar instruction that has one.
FUNCTIONS = {
    **dict.fromkeys(("TEXP", "TROWEXPANDEXPDIF", "TCOLEXPANDEXPDIF", "FEXP"), "exp"),
    **dict.fromkeys(("TRECIP", "FRECIP"), "recip"),
    "TLOG": "log",
    "TRSQRT": "rsqrt",
}


class Bounds:
    """Gives the step and the machine each result of the RTL's that is within its bound, so that the two match."""

    def __init__(self, machine: Machine, followed: Counter[str]) -> None:
        self._machine, self._followed = machine, followed
        stated = (key.partition(".") for key, _, bound in machine.numerics.settings if bound)
        self.largest_errors = {function: 0 for stem, _, function in stated if stem == ERROR_BOUND}
        """The largest error accepted so far, in last places, for each function that has a bound."""

    def covers(self, operation: str) -> bool:
        return FUNCTIONS.get(operation) in self.largest_errors

    def follow_write(self, step: Step, commit: Commit) -> None:
        decoded = step.isa.decode(step.bytes)
        function = FUNCTIONS.get(decoded.form.mnemonic) if isinstance(decoded, Decoded) else None
        if function not in self.largest_errors or len(step.writes) != 1 or len(commit.all_writes) != 1:
            return
        assert function and isinstance(decoded, Decoded)
        (own,), (seen,) = step.writes, commit.all_writes
        number_format = formats.lookup(self._machine.state.call.float_type(decoded.operands["SrcType"]))
        if own.selector == seen.selector in KEPT and seen.value != own.value and not seen.value & ~number_format.valid:
            import numpy as np

            from ptoref.numeric.distance import as_doubles

            expected, actual, operand = np.array(
                [[own.value], [seen.value], [step.reads[0][1] & number_format.valid]], "u8"
            )
            if self._admits(
                function,
                number_format,
                errors_of(number_format, expected, actual, as_doubles(operand, number_format) == 0),
            ):
                self._machine.state.call.adopt_scalar_result(*seen)
                step.writes = [seen]

    def follow_tile(self, step: Step, commit: Commit) -> None:
        function = FUNCTIONS.get(step.operation or "")
        if function is None or function not in self.largest_errors or len(step.tiles) != 1:
            return
        if not (seen := commit.first_tile):
            return
        (tile,) = step.tiles
        if seen.unknown or len(seen.data) != len(own := tile.to_bytes()) or seen.data == own:
            return
        actual = seen_bits(seen, tile)
        if self._admits(function, tile.format, tile_errors(step, actual)):
            adopt, elements = self._machine.state.call.adopt_result_lane, actual.ravel().tolist()
            for lane in (actual != tile.to_bits()).ravel().nonzero()[0].tolist():
                adopt(lane, elements[lane])
            step.tiles = [replace(tile, elements=array("Q", elements))]

    def _admits(self, function: str, number_format: formats.Format, errors: "NDArray[Any] | None") -> bool:
        if errors is None or errors.max() > self._machine.numerics.value(
            f"{ERROR_BOUND}.{function}", number_format.name
        ):
            return False
        self.largest_errors[function] = max(self.largest_errors[function], int(errors.max()))
        self._followed[f"results of {function} within its error bound"] += len(errors)
        return True


def seen_bits(seen: SeenTile, like: Tile) -> "NDArray[Any]":
    from ptoref.trace.report.tile_difference import elements_of

    return elements_of(seen.data, like)


@default_float_mode()
def tile_errors(step: Step, actual: "NDArray[Any]") -> "NDArray[Any] | None":
    """As `errors_of`, for the tile of an approximate operation."""
    from ptoref.numeric.distance import as_doubles

    tile, (operand, *subtracted) = step.tiles[0], [as_doubles(each.to_bits(), each.format) for each in step.sources]
    return errors_of(tile.format, tile.to_bits(), actual, operand == (subtracted[0] if subtracted else 0))


@default_float_mode()
def errors_of(
    number_format: formats.Format, expected: "NDArray[Any]", actual: "NDArray[Any]", is_of_zero: "NDArray[Any]"
) -> "NDArray[Any] | None":
    """The errors of the elements that differ, in last places. None if one has the wrong sign, or must be exact.

    Zeros, infinities and NaNs must be exact. So must the result for an operand of zero, such as exp(0).
    """
    import numpy as np

    from ptoref.numeric.distance import as_doubles, places_apart

    differs = expected != actual
    expected, actual = expected[differs], actual[differs]
    right, seen = as_doubles(expected, number_format), as_doubles(actual, number_format)
    are_ordinary = np.isfinite(right) & np.isfinite(seen) & (right != 0) & (seen != 0) & ~is_of_zero[differs]
    return places_apart(expected, actual, number_format) if (are_ordinary & ((right < 0) == (seen < 0))).all() else None
