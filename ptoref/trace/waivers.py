"""What a trace may leave out. The user says so before the run; nothing in the trace has a say."""

from collections.abc import Iterable

from ptoref.errors import InputError

KINDS = {
    "tiles": "tiles that blocks wrote",
    "stores": "what blocks stored to memory",
    "races": "what lanes that share an address left there",
    "flags": "changes of the flags",
    "queues": "writes to the T and U queues",
    "registers": "writes to registers",
    "writes": "further writes of an instruction that shows one",
    "slot-writes": "writes of a later slot that has no fields for them",
    "memory": "scalar loads and stores",
    "accesses": "further accesses of an instruction that shows one",
    "copy-loads": "loads of an atomic or a copy",
    "direction": "whether an access is a load or a store",
    "frames": "writes and accesses of frame commands",
    "traps": "traps",
    "traparg0": "arguments of traps",
    "insn": "instruction words",
    "next_pc": "next pcs",
    "markers": "rows of block markers",
}

Kinds = tuple[str, ...]
"""The kinds to which an effect belongs, the narrowest first."""


class Waivers:
    def __init__(self, unchecked: str | Iterable[str] = (), require: str | Iterable[str] = ()) -> None:
        """`require` takes waivers back."""
        self._required = set(_named(require, "--require", *KINDS, "all"))
        if "all" in self._required:
            self._required = set(KINDS)
        waived = set(_named(unchecked, "--unchecked", *KINDS)) - self._required
        self.kinds = [kind for kind in KINDS if kind in waived]

    def covering(self, kinds: Kinds) -> str | None:
        """The waiver that lets such an effect go unshown."""
        return next((kind for kind in kinds if kind in self.kinds), None) if self._required.isdisjoint(kinds) else None


def listed_words(words: str | Iterable[str]) -> list[str]:
    """The values of an option that may repeat, and may have several with commas between them."""
    parts = (part.strip() for word in ([words] if isinstance(words, str) else words) for part in word.split(","))
    return [part for part in parts if part]


def _named(words: str | Iterable[str], option: str, *allowed: str) -> list[str]:
    names = [word.lower() for word in listed_words(words)]
    if unknown := [name for name in names if name not in allowed]:
        raise InputError(f"{option} {unknown[0]}: there is no such kind; they are {', '.join(allowed)}")
    return names
