"""The counts of one run or of many, and their file."""

import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self

from ptoref.errors import InputError
from ptoref.files import MIB, StrPath, decode_text, read_bytes, write_bytes
from ptoref.isa import DEFAULT_TARGET

_MOST_BYTES = 64 * MIB


@dataclass
class Counts:
    """Each group counts its bins by name. docs/coverage.md says what they are."""

    operations: Counter[str] = field(default_factory=Counter)
    instructions: Counter[str] = field(default_factory=Counter)
    types: Counter[str] = field(default_factory=Counter)
    operation_types: Counter[str] = field(default_factory=Counter)
    layouts: Counter[str] = field(default_factory=Counter)
    masks: Counter[str] = field(default_factory=Counter)
    rounding_modes: Counter[str] = field(default_factory=Counter)
    faults: Counter[str] = field(default_factory=Counter)
    traps: Counter[str] = field(default_factory=Counter)
    hazards: Counter[str] = field(default_factory=Counter)
    ages: Counter[str] = field(default_factory=Counter)
    chains: Counter[str] = field(default_factory=Counter)
    sizes: Counter[str] = field(default_factory=Counter)
    branches: Counter[str] = field(default_factory=Counter)
    pages: Counter[str] = field(default_factory=Counter)
    corners: Counter[str] = field(default_factory=Counter)
    field_bits: dict[str, tuple[int, int]] = field(default_factory=dict)  # by form, the bits seen as 1 and as 0
    programs: int = 0
    isa: str | None = None  # None until something has been counted

    @property
    def groups(self) -> dict[str, Counter[str]]:
        return {name: counts for name, counts in vars(self).items() if isinstance(counts, Counter)}

    def add(self, other: "Counts") -> None:
        if self.isa and other.isa and self.isa != other.isa:
            raise InputError(f"coverage of {other.isa} cannot be merged with coverage of {self.isa}")
        self.isa, self.programs = self.isa or other.isa, self.programs + other.programs
        for name, counts in other.groups.items():
            getattr(self, name).update(counts)
        for form, (ones, zeros) in other.field_bits.items():
            self.note_bits(form, ones, zeros)

    def note_bits(self, form: str, ones: int, zeros: int) -> None:
        had_ones, had_zeros = self.field_bits.get(form, (0, 0))
        self.field_bits[form] = had_ones | ones, had_zeros | zeros

    def as_json(self) -> dict[str, Any]:
        groups = {name: dict(sorted(counts.items())) for name, counts in self.groups.items()}
        bits = {form: [hex(ones), hex(zeros)] for form, (ones, zeros) in sorted(self.field_bits.items())}
        return {"programs": self.programs, "isa": self.isa or DEFAULT_TARGET, **groups, "field_bits": bits}

    def write(self, path: StrPath) -> None:
        write_bytes(path, json.dumps(self.as_json()).encode() + b"\n")

    @classmethod
    def read(cls, path: StrPath) -> Self:
        """A group that the file lacks is empty, as most are in those of release 0.1.0."""
        text = decode_text(read_bytes(path, _MOST_BYTES), path)
        try:
            stored = json.loads(text)
            coverage = cls(programs=_count(stored.get("programs", 0)), isa=str(stored.get("isa", DEFAULT_TARGET)))
            for name, counts in coverage.groups.items():
                given = stored[name] if name == "instructions" else stored.get(name, {})
                counts.update({each: count for each, count in given.items() if _count(count)})
            for form, (ones, zeros) in stored.get("field_bits", {}).items():
                coverage.note_bits(form, int(ones, 16), int(zeros, 16))
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise InputError(f"{path}: it is no coverage file; `gen` and `regress` write one with --coverage") from None
        return coverage


def _count(value: object) -> int:
    if not isinstance(value, int) or value < 0:
        raise ValueError(value)
    return value
