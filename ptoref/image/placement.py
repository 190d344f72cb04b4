"""Where the runs of bytes in a text image go."""

from bisect import bisect_right
from collections.abc import Sequence

from ptoref.errors import InputError
from ptoref.image.model import Segment


def shift_for(base: int, runs: Sequence[Segment], name: str) -> int:
    """What to add to the addresses of an image. They count from the base, unless they include it already."""
    addresses = {run.address for run in runs}
    lowest = min(addresses)
    if base in (0, lowest):
        return 0
    if max(addresses) < base or (lowest == 0 and base not in addresses):
        return base
    raise InputError(
        f"{name}: its addresses run from {lowest:#x} to {max(run.end for run in runs):#x}, so they may include the "
        f"base {base:#x} already; a base of 0 loads it where it says"
    )


def merged(runs: Sequence[Segment]) -> tuple[Segment, ...]:
    """Joins runs that touch. Where they overlap the later one wins, as in a simulator."""
    starts, ends = list[int](), list[int]()
    for run in sorted(runs, key=lambda run: run.address):
        if ends and run.address <= ends[-1]:
            ends[-1] = max(ends[-1], run.end)
        else:
            starts.append(run.address)
            ends.append(run.end)
    contents = [bytearray(end - start) for start, end in zip(starts, ends, strict=True)]
    for run in runs:
        which = bisect_right(starts, run.address) - 1
        contents[which][run.address - starts[which] : run.end - starts[which]] = run.bytes
    return tuple(Segment(start, bytes(content)) for start, content in zip(starts, contents, strict=True))
