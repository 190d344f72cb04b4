"""Spares Python's garbage collector work that would free little."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# A higher number would let too many old machines wait to be freed.
_OBJECTS_BETWEEN_COLLECTIONS = 10_000


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """For all the work of a process. With Python's defaults, the collector takes an eighth of a short run."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, 6, 2)
    try:
        yield
    finally:
        gc.freeze()  # The collections at exit then have nothing to search.


@contextmanager
def collecting_later() -> Iterator[None]:
    """For a compiler, which makes millions of objects and keeps most of them until it is done.

    They go straight to the oldest generation, so they are not searched once in each of the younger ones.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if not gc.get_freeze_count():  # What the host has frozen must stay so.
                gc.freeze()
                gc.unfreeze()
            gc.enable()
