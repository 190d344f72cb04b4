"""Python identifiers for ASL's names."""

from __future__ import annotations

import builtins
import keyword
import re
from collections.abc import Container

from ptoref.asl.runtime.support import HELPERS

# Generated code may use Python's own functions. Those that an interactive shell adds are left out, so
# that a translation is the same everywhere.
_BUILTINS = [
    name for name, value in vars(builtins).items() if name.islower() and getattr(value, "__module__", "") == "builtins"
]
RESERVED = frozenset([*keyword.kwlist, *HELPERS, *(name for name in _BUILTINS if name != "_"), "fail", "write"])
_UNUSABLE = re.compile(r"^__+|\W", re.ASCII)


class Names:
    """Hands out identifiers that differ from each other, and from those of the scopes around and inside."""

    def __init__(self, outer: Container[str] = RESERVED) -> None:
        self.outer = outer
        self.used: set[str] = set()
        self.inner: set[str] = set()
        self.counts: dict[str, int] = {}

    def __contains__(self, name: object) -> bool:
        return name in self.used or name in self.outer

    def fresh(self, wanted: str) -> str:
        stem = name = _UNUSABLE.sub("_", wanted)
        while name in self.used or name in self.inner or name in self.outer:
            self.counts[stem] = count = self.counts.get(stem, 1) + 1
            name = f"{stem.rstrip('_')}_{count}"
        self.used.add(name)
        if isinstance(self.outer, Names):
            self.outer.inner.add(name)
        return name
