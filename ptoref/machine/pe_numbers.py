"""The numbers of the four PEs, and sets of them. In a set, bit n is PE n."""

import operator

from ptoref.errors import InputError

PES = range(4)


def pe_number(pe: int) -> int:
    """A user's number, once it is known to be that of a PE."""
    if operator.index(pe) not in PES:
        raise InputError(f"there is no PE {pe}; they are 0 to 3")
    return operator.index(pe)


def members(pes: int) -> tuple[int, ...]:
    return tuple(pe for pe in PES if pes >> pe & 1)
