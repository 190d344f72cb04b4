"""The start of a frame: the array of 64-bit words through which Python and compiled code talk."""

from functools import lru_cache
from hashlib import blake2b

# runtime.ll has these numbers too.
SITE = 0  # the handle of the site at which compiled code left
HOST = 1  # the address of the Python function that it calls with the handle of a site
UNITS = 2  # the address of the table of units
LOOPS = 3  # the address of the table of loops
SAVED = 4  # from here on, the values that go to a site, and its results

# Handles that belong to no site.
LINK_UNIT, CHOOSE_LOOP = 1, 2

LOOP_ENTRIES, LOOP_ENTRY_WORDS = 1 << 12, 4  # Each holds a key, an address and an allowance of work.
LOOP_NUMBER_BITS = 10  # The key is the loop's number, from 1, below its modes.


@lru_cache(maxsize=4096)
def handle(text: str) -> int:
    """The number that stands for a string or a site. It does not depend on the rest of the program."""
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=7).digest(), "little")
