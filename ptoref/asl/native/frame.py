"""The start of a frame: the array of 64-bit words through which Python and compiled code talk."""

from functools import lru_cache
from hashlib import blake2b

# runtime.ll has these numbers too.
SITE = 0  # the handle of the site at which compiled code left
HOST = 1  # the address of the Python function that compiled code calls with the handle of a site
UNITS = 2  # the address of the table of units
LOOPS = 3  # the address of the table of compiled loops' versions
SAVED = 4  # from here on, the values that go to a site, and its results

# Handles that belong to no site.
LINK_UNIT, CHOOSE_LOOP = 1, 2

LOOP_ENTRIES, LOOP_ENTRY_WORDS = 1 << 12, 4  # An entry of the table has a key, an address and an allowance.
LOOP_NUMBER_BITS = 10  # A key has the number of the compiled loop, from 1, in these bits, and its modes above.


@lru_cache(maxsize=4096)
def handle(text: str) -> int:
    """The number that stands for a string or a site. It does not depend on the rest of the program."""
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=7).digest(), "little")
