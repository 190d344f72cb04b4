"""The kinds of operand in a syntax template: how each prints the bits of a word, and which bits its text stands for."""

import re
from functools import cached_property

from ptoref.isa.forms import Field

ADDRESS_MASK = (1 << 64) - 1


def signed(value: int) -> int:
    """64-bit arithmetic does not tell 0xffffffffffffffff from -1."""
    return value - (1 << 64) if 1 << 63 <= value <= ADDRESS_MASK else value


class Spelling:
    """One table of spellings.json."""

    def __init__(self, name: str, table: dict[str, str]) -> None:
        self.name = name
        self.table = table
        self.texts = {int(value): texts.partition("|")[0] for value, texts in table.items()}

    @cached_property
    def values(self) -> dict[str, int]:
        """By text as it is compared: in lower case, without blanks. Of values that share a text, the first wins."""
        pairs = [(text, int(value)) for value, texts in self.table.items() for text in texts.split("|")]
        return {"".join(text.lower().split()): value for text, value in reversed(pairs)}

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        texts = {text for texts in self.table.values() for text in texts.split("|") if text}
        choices = (loose_pattern(text) for text in sorted(texts, key=len, reverse=True))
        return re.compile("|".join(choices), re.IGNORECASE)


def loose_pattern(text: str, whole_words: bool = True) -> str:
    """A regular expression for `text` with any blanks between its words and marks."""
    tokens = re.findall(r"[\w.#]+|->|<<|\S", text)
    ends_in_word = whole_words and tokens and tokens[-1][-1].isalnum()
    return r"\s*".join(map(re.escape, tokens)) + (r"(?![\w#])" if ends_in_word else "")


class Named:
    """`{SrcL:source_register}`: a word from a table."""

    def __init__(self, field: Field, spelling: Spelling) -> None:
        self.fields = (field,)
        self.spelling = spelling


class Number:
    """`{simm12}`, `{simm12:int*4}`, `{imml:int+1}`: the field times a scale, plus an offset, in decimal."""

    conversion = "%d"

    def __init__(self, *fields: Field, scale: int = 1, offset: int = 0) -> None:
        self.fields = fields
        self.field = fields[0]
        self.scale = scale
        self.offset = offset

    @property
    def expression(self) -> str:
        """Python that computes the number from `word` and `pc`."""
        return self.field.expression + f" * {self.scale}" * (self.scale != 1) + f" + {self.offset}" * (self.offset != 0)

    def encode(self, value: int, pc: int) -> int:
        """The bits of the word, or a ValueError that says why there are none."""
        return self._fit(signed(value), str(value))

    def _fit(self, value: int, subject: str) -> int:
        held = self.field.values
        first, last, step = held[0] * self.scale + self.offset, held[-1] * self.scale + self.offset, held.step
        if not first <= value <= last:
            raise ValueError(f"{subject} is out of range; it must be {first} to {last}")
        if (value - self.offset) % (step * self.scale):
            raise ValueError(f"{subject} is not a multiple of {step * self.scale}")
        return self.field.insert((value - self.offset) // self.scale)


class Hex(Number):
    conversion = "%#x"


class Bits(Number):
    """A pattern of bits: it prints unsigned, and may be written as a negative number too."""

    def encode(self, value: int, pc: int) -> int:
        size, value = 1 << self.field.width, signed(value)
        if not -size // 2 <= value < size:
            raise ValueError(f"{value} is out of range; it must be {-size // 2} to {size - 1}")
        return self.field.insert(value)


class Shifted(Number):
    """`{simm12,shamt:shifted}`: the first field shifted left by the second."""

    @property
    def expression(self) -> str:
        return " << ".join(field.expression for field in self.fields)

    def encode(self, value: int, pc: int) -> int:
        amount, value = self.fields[1], signed(value)
        for shift in amount.values:
            if value >> shift << shift == value and value >> shift in self.field.values:
                return self.field.insert(value >> shift) | amount.insert(shift)
        held = self.field.values
        raise ValueError(f"{value} is not a number from {held[0]} to {held[-1]} shifted left by 0 to {shift}")


class Target(Number):
    """`{simm12:pc*2}`: an address, which the field holds as a distance from the instruction."""

    conversion = "%#x"
    origin_mask = ADDRESS_MASK

    @property
    def expression(self) -> str:
        return f"((pc & {self.origin_mask}) + {super().expression} & {ADDRESS_MASK})"

    def encode(self, value: int, pc: int) -> int:
        if not 0 <= value <= ADDRESS_MASK:
            raise ValueError(f"{value:#x} is not a 64-bit address")
        distance = signed(value - (pc & self.origin_mask) & ADDRESS_MASK)
        return self._fit(distance, f"the distance to {value:#x}, {distance} bytes,")


class AlignedTarget(Target):
    """`{simm17:aligned_pc*4}`: the distance counts from the instruction's address, rounded down to four bytes."""

    origin_mask = ADDRESS_MASK & ~3


NUMBERS = {"int": Number, "hex": Hex, "bits": Bits, "shifted": Shifted, "pc": Target, "aligned_pc": AlignedTarget}
