"""Natives for test_compiled_loops.py. They differ from their ASL bodies on purpose, to show which one ran."""

from ptoref.asl.numba.intrinsics import native


@native
def scale(pair, flags):
    if pair.negate:
        return None
    flags[0] |= 2
    return pair.value * 1000, True


@native
def offset(x):
    return x + 5


@native
def mistaken(x):
    return x / 2
