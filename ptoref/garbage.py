"""Settings of Python's garbage collector, for the processes that are ptoref's own."""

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
