"""Finds the form of an instruction, and decides whether its bits alone make it illegal."""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import and_
from typing import NamedTuple

from ptoref.isa.forms import Form, choices_text

LONGEST = 8  # bytes in an instruction


class Decoded(NamedTuple):
    form: Form
    values: tuple[int, ...]  # in the order of form.fields, sign-extended where signed
    length: int
    word: int

    @property
    def operands(self) -> dict[str, int]:
        return {field.name: value for field, value in zip(self.form.fields, self.values, strict=True)}


class Illegal(NamedTuple):
    length: int  # more than the bytes that were given, if they are cut short
    reason: str
    form: Form | None  # the form whose rule the word breaks, if its fixed bits match one
    word: int


class Branching:
    """A node of the decoding tree. It splits its forms by the bits that are fixed in all of them."""

    __slots__ = ("children", "forms", "mask")

    def __init__(self, forms: Sequence[Form], seen: int = 0) -> None:
        self.forms = forms
        self.mask = reduce(and_, (form.mask for form in forms)) & ~seen if len(forms) > 1 else 0
        groups: dict[int, list[Form]] = {}
        for form in forms if self.mask else ():
            groups.setdefault(form.match & self.mask, []).append(form)
        self.children = {bits: Branching(group, seen | self.mask) for bits, group in groups.items()}


_NO_FORMS = Branching(())


class Decoder:
    def __init__(self, forms: Iterable[Form], length_mask: int, lengths: Sequence[int]) -> None:
        # Where forms overlap, a fused pair wins over its first half, a command over a scalar, then the more specific.
        ranked = sorted(forms, key=lambda form: (-form.length, not form.is_command, -form.mask.bit_count()))
        self.root = Branching(ranked)
        self._lengths = [lengths[byte & length_mask] for byte in range(256)]
        longest = {form.match & length_mask: form.length for form in reversed(ranked)}
        # By an instruction's first byte, how many bytes its decoding can depend on.
        self.reach = [max(length, longest.get(byte & length_mask, 0)) for byte, length in enumerate(self._lengths)]

    def match(self, word: int, size: int) -> Form | None:
        """The form whose fixed bits these `size` bytes start with. They may yet break one of its rules."""
        node = self.root
        while node.mask:
            node = node.children.get(word & node.mask, _NO_FORMS)
        for form in node.forms:
            if word & form.mask == form.match and form.length <= size:
                return form
        return None

    def decode(self, data: bytes) -> Decoded | Illegal:
        """Decodes the instruction that `data` starts with. Give it LONGEST bytes, or all that there are."""
        word = int.from_bytes(data, "little")
        form = self.match(word, len(data))
        if form is None:
            length, why = self.unmatched(word, len(data))
            return Illegal(length, why, None, word & (1 << 8 * length) - 1)
        word &= (1 << 8 * form.length) - 1
        if form.has_rules and (reason := broken_rule(form, word)):
            return Illegal(form.length, reason, form, word)
        return Decoded(form, form.extract(word), form.length, word)

    def unmatched(self, word: int, size: int) -> tuple[int, str]:
        """For `size` bytes that start with no form: the length that their first byte implies, and what is wrong."""
        length = self._lengths[word & 0xFF]
        if length > size:
            return length, f"cut short: {size} of the {length} bytes of an instruction"
        return length, "no instruction has the encoding 0x" + (word & (1 << 8 * length) - 1).to_bytes(length).hex()


def broken_rule(form: Form, word: int) -> str | None:
    """Why a word with this form's fixed bits is illegal, if it is."""
    for field, allowed in form.constraints:
        if (value := field.extract(word)) not in allowed:
            return f"{form.mnemonic}: {field.name} is {value}; it must be {choices_text(allowed)}"
    return f"{form.mnemonic} is reserved: it has an encoding, but always faults" if form.refused else None
