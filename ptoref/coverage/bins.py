"""The bins that there are, so that those which are empty can be named."""

from collections.abc import Iterator
from functools import cache, reduce
from operator import or_

from ptoref.coverage.corners import Corners
from ptoref.coverage.counts import Counts
from ptoref.explain.changes import not_modelled
from ptoref.isa import Form, Isa
from ptoref.machine.bindings import selections
from ptoref.machine.machine import Machine
from ptoref.machine.records import FLAG_NAMES

ACCESSES = ("scalar load", "scalar store", "tile load", "tile store")
# In these three, a key is the greatest value that its bin holds.
DISTANCES = {1: "next", 8: "within 8", 32: "within 32", 1 << 64: "later"}
CHAINS = {0: "loaded sources", 1: "depth 1", 2: "depth 2", 4: "depth 3 to 4", 8: "depth 5 to 8", 1 << 64: "deeper"}
SIZES = {1: "1 element", 16: "up to 16", 128: "up to 128", 1024: "up to 1,024", 1 << 64: "larger"}
BRANCH_BITS = range(2, 25)  # as far as the longest offset of 0.58.3 reaches
CROSSINGS = ("instruction", "branch", "tile load", "tile store")
TRAPS = ("from ring 0", "from another ring", "in a tile block", "return", "interrupt", "interrupt in a tile block")


def bin_for(value: int, bins: dict[int, str]) -> str:
    return next(name for most, name in bins.items() if value <= most)


def hazard_name(first: str, second: str, distance: str, is_same: bool) -> str:
    return f"{first}, {second} {distance}, {'same' if is_same else 'some'} bytes"


@cache
def all_bins(isa: Isa) -> dict[str, list[str]]:
    """The bins of each group. `operation_types` has no list, since only the ASL knows the types of an operation."""
    absent, state = not_modelled(isa), Machine(backend="python", isa=isa.target.name, extensions=isa.extensions).state
    operations = [each.name for each in selections(isa) if each.name not in absent]
    kinds, corners = ACCESSES if operations else ACCESSES[:2], Corners(isa, state)
    hazards = [
        hazard_name(first, second, distance, is_same)
        for first in kinds
        for second in kinds
        for distance in DISTANCES.values()
        for is_same in (True, False)
        if "store" in first + second
        and not (distance == "next" and second.startswith("tile"))  # A header lies between.
    ]
    of_tiles = {
        "operations": operations,
        "types": list(isa.data_types),
        "layouts": [state.call.layout_name(code) for code, _ in enumerate(state.program.labels("Layout"))],
        "masks": list(isa.spellings["PE_mask"].values()),
        "rounding_modes": [str(mode) for mode in isa.forms["B.DATR"].field("RMode").values] if operations else [],
        "ages": list(isa.local_tile_names),
        "chains": list(CHAINS.values()),
        "sizes": list(SIZES.values()),
    }
    return {
        "instructions": [name for name, form in isa.forms.items() if name not in absent and not form.refused],
        **(of_tiles if operations else {}),
        "hazards": hazards,
        "branches": [f"{way} bit {bit}" for way in ("forward", "backward") for bit in BRANCH_BITS],
        "pages": [each for each in CROSSINGS if operations or not each.startswith("tile")],
        "corners": [f"{flag} raised" for flag in FLAG_NAMES] + (corners.all_bins() if operations else []),
        "faults": [label.removeprefix("Fault_") for label in state.program.labels("FaultKind")],
        "traps": [] if "ACRE" in absent else list(TRAPS),
    }


def free_bits(form: Form) -> int:
    """The bits of its word that may be either 0 or 1."""
    free = reduce(or_, (field.insert(-1) for field in form.fields), 0) & ~form.mask
    for field, allowed in form.constraints:
        free &= ~field.insert(-1) | field.insert(reduce(or_, (value ^ min(allowed) for value in allowed)))
    return free


def stuck_bits(coverage: Counts, form: Form) -> Iterator[str]:
    """Names each bit that has not been seen as both 0 and 1, such as `imm[3] only 0`."""
    ones, zeros = coverage.field_bits.get(form.name, (0, 0))
    stuck = free_bits(form) & ~(ones & zeros)
    for field in form.fields if stuck else ():
        for bit in range(field.width):
            if place := field.insert(1 << bit) & stuck:
                yield f"{field.name}[{bit}] " + ("only 1" if ones & place else "only 0" if zeros & place else "unseen")


def holes(coverage: Counts, isa: Isa) -> dict[str, list[str]]:
    return {
        group: [name for name in names if name not in coverage.groups[group]] for group, names in all_bins(isa).items()
    }


def unreached_names(coverage: Counts, isa: Isa) -> set[str]:
    """All the empty bins, and the forms that have a stuck bit."""
    stuck = {name for name, form in isa.forms.items() if any(stuck_bits(coverage, form))}
    return stuck.union(*holes(coverage, isa).values())
