"""An instruction form: the bits that identify it, its fields, and the values that they may hold."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from itertools import groupby
from typing import Any, NamedTuple


def name_key(name: str) -> str:
    """Names that differ only in case, or as MGATHER_CAS and MGATHER.CAS do, count as the same."""
    return name.strip().upper().replace("_", ".")


def ranges_text(values: Iterable[int]) -> str:
    """0, 1, 2, 5 as `0-2, 5`."""
    runs = ([value for _, value in run] for _, run in groupby(enumerate(sorted(values)), lambda at: at[1] - at[0]))
    return ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)


@cache
def choices_text(allowed: frozenset[int]) -> str:
    return "one of " * (len(allowed) > 1) + ranges_text(allowed)


def _ranges(text: str) -> Iterator[int]:
    for run in text.split(","):
        first, _, last = run.partition("-")
        yield from range(int(first), int(last or first) + 1)


class Piece(NamedTuple):
    """`width` bits of the word from `low` up, which are the bits of the value from `value_low` up."""

    low: int
    width: int
    value_low: int


class Field:
    """A value that an instruction word holds, perhaps in several pieces."""

    def __init__(self, name: str, pieces: Iterable[Piece], signed: bool = False) -> None:
        self.name = name
        self.pieces = tuple(pieces)
        self.signed = signed
        self.width = max(piece.value_low + piece.width for piece in self.pieces)

    @classmethod
    def parse(cls, name: str, position: str) -> "Field":
        """Reads `signed 11:7 31:25 <<3`: bit ranges, most significant first, then the zeros that are not encoded."""
        ranges, _, shift = position.removeprefix("signed").partition("<<")
        pieces, value_low = [], int(shift or 0)
        for bits in reversed(ranges.split()):
            high, _, low = bits.partition(":")
            pieces.append(Piece(int(low or high), int(high) - int(low or high) + 1, value_low))
            value_low += pieces[-1].width
        return cls(name, pieces, position.startswith("signed"))

    def __repr__(self) -> str:
        return f"<Field {self.name}>"

    @cached_property
    def values(self) -> range:
        """Every value that the field can hold."""
        first = -(1 << self.width - 1) if self.signed else 0
        return range(first, first + (1 << self.width), 1 << min(piece.value_low for piece in self.pieces))

    @property
    def expression(self) -> str:
        """Python that takes the value from `word`. Compiled, it is several times as fast as a loop over the pieces."""
        terms = (
            f"(word >> {low} & {(1 << width) - 1})" + (f" << {value_low}" if value_low else "")
            for low, width, value_low in self.pieces
        )
        raw, sign = f"({' | '.join(terms)})", 1 << self.width - 1
        return f"(({raw} ^ {sign}) - {sign})" if self.signed else raw

    @cached_property
    def extract(self) -> Callable[[int], int]:
        """The value in a word."""
        return eval(f"lambda word: {self.expression}")  # type: ignore[no-any-return]

    def insert(self, value: int) -> int:
        """The bits of a word that hold this value."""
        word = 0
        for low, width, value_low in self.pieces:
            word |= (value >> value_low & (1 << width) - 1) << low
        return word


class Constraint(NamedTuple):
    field: Field
    allowed: frozenset[int]


class Form:
    """One line of encodings/<release>/commands.json or scalars.json."""

    def __init__(self, name: str, row: dict[str, Any], is_command: bool) -> None:
        self.row = row
        self.name = name
        self.is_command = is_command
        self.mnemonic: str = row.get("mnemonic", name)
        self.family: str = row["family"]
        self.length: int = row["length"]
        self.mask = int(row["mask"], 16)
        self.match = int(row["match"], 16)
        self.syntax: list[str] = row["syntax"]
        # A form starts a tile operation either by name, with a function number, or by a selector in its fields.
        self.starts: str | None = row.get("starts")
        self.function: int | None = row.get("function")
        self.selector: str | None = row.get("selector")
        # The official catalog counts this form as another encoding of that one.
        self.variant_of: str | None = row.get("variant_of")
        # The form has a name and a spelling, but executing it always faults.
        self.refused: bool = row.get("refused", False)
        self.has_rules = bool(self.refused or row.get("constraints"))

    def __repr__(self) -> str:
        return f"<Form {self.name}>"

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        return tuple(Field.parse(name, position) for name, position in self.row.get("fields", {}).items())

    @cached_property
    def constraints(self) -> tuple[Constraint, ...]:
        rules = self.row.get("constraints", {})
        return tuple(Constraint(self.field(names), frozenset(_ranges(allowed))) for names, allowed in rules.items())

    @cached_property
    def extract(self) -> Callable[[int], tuple[int, ...]]:
        """The values of all the fields in a word."""
        values = "".join(f"{field.expression}, " for field in self.fields)
        return eval(f"lambda word: ({values})")  # type: ignore[no-any-return]

    @cached_property
    def _fields_by_name(self) -> dict[str, Field]:
        return {field.name: field for field in self.fields}

    def field(self, names: str) -> Field:
        """A field by name. `Mode,Function` joins two into one value, the first most significant."""
        by_name = self._fields_by_name
        if names in by_name:
            return by_name[names]
        pieces, below = list[Piece](), 0
        for name in reversed(names.split(",")):
            pieces += (piece._replace(value_low=piece.value_low + below) for piece in by_name[name].pieces)
            below += by_name[name].width
        return Field(names, pieces)

    def encode(self, /, **values: int) -> bytes:
        """The instruction with these values in its fields, and zero in the others. It need not be legal."""
        word = self.match
        for name, value in values.items():
            field = self.field(name)
            if int(value) not in field.values:
                raise ValueError(f"{self.name}: {name} cannot hold {value}")
            word |= field.insert(int(value))
        return word.to_bytes(self.length, "little")
