"""Matches the text of an instruction against the syntax templates, and encodes it."""

import re
from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

from ptoref.isa.assembler.expressions import Expression, Lookup, parse_expression
from ptoref.isa.assembler.source import Cursor, Mistake, Place
from ptoref.isa.decoder import broken_rule
from ptoref.isa.forms import Form
from ptoref.isa.operands import Named, Number, Spelling, loose_pattern
from ptoref.isa.release import Isa, load
from ptoref.isa.syntax import Optional, Part, parse_template
from ptoref.isa.targets import TARGETS

_MNEMONIC = re.compile(r"[A-Za-z][\w.]*", re.ASCII)
_MOST_CHOICES_LISTED = 12


class ParsedInstruction(NamedTuple):
    place: Place
    form: Form
    word: int  # with all but the numbers, which may need labels that come later
    numbers: list[tuple[Number, Expression]]

    def encode(self, address: int, lookup: Lookup) -> bytes:
        word = self.word
        for operand, expression in self.numbers:
            try:
                word |= operand.encode(expression.value(lookup), address)
            except ValueError as error:
                raise Mistake(expression.place, str(error)) from None
        if not self.form.refused and (reason := broken_rule(self.form, word)):
            raise Mistake(self.place, reason)
        return word.to_bytes(self.form.length, "little")


def parse_instruction(isa: Isa, cursor: Cursor) -> ParsedInstruction:
    if not (mnemonic := cursor.peek(_MNEMONIC)):
        raise cursor.expected("an instruction, a directive or a label")
    place, matcher = cursor.place, _Matcher(cursor)
    if not (candidates := _candidates(isa, mnemonic[0].lower())):
        raise Mistake(place, _unknown(isa, mnemonic[0]))
    for form, template in candidates:
        cursor.move(place.column)
        matcher.bits, matcher.numbers = form.match, []
        if matcher.match(_parts(isa, form, template)) and (cursor.at_end or matcher.fail("the end of the line")):
            return ParsedInstruction(place, form, matcher.bits, matcher.numbers)
    raise matcher.mistake()


class _Matcher:
    """Remembers the failures that got farthest: they say best what is wrong."""

    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor
        self.bits = 0
        self.numbers: list[tuple[Number, Expression]] = []
        self.farthest = -1
        self.wanted: list[str | Spelling | Mistake] = []

    def fail(self, wanted: str | Spelling | Mistake) -> bool:
        if self.cursor.column > self.farthest:
            self.farthest, self.wanted = self.cursor.column, []
        if self.cursor.column == self.farthest:
            self.wanted.append(wanted)
        return False

    def mistake(self) -> Mistake:
        if specific := [each for each in self.wanted if isinstance(each, Mistake)]:
            return specific[0]
        self.cursor.move(self.farthest)
        choices = (_describe(each) if isinstance(each, Spelling) else str(each) for each in self.wanted)
        return self.cursor.expected(" or ".join(dict.fromkeys(choices)))

    def match(self, parts: list[Part]) -> bool:
        for index, part in enumerate(parts):
            if isinstance(part, str):
                # The number follows at once in `cmode5` and `S12`.
                glued = index + 1 < len(parts) and isinstance(parts[index + 1], Number) and not part.endswith(" ")
                matched = all(self.cursor.take(mark) or self.fail(text) for text, mark in _literal(part, glued))
            elif isinstance(part, Optional):
                matched = self._optional(part)
            else:
                matched = self._named(part) if isinstance(part, Named) else self._number(part)
            if not matched:
                return False
        return True

    def _optional(self, optional: Optional) -> bool:
        column, bits, count = self.cursor.column, self.bits, len(self.numbers)
        if not self.match(optional.parts):
            self.cursor.move(column)
            self.bits = bits
            del self.numbers[count:]
        return True

    def _named(self, operand: Named) -> bool:
        spelling = operand.spelling
        if not (found := self.cursor.take(spelling.pattern)):
            self.fail(spelling)
        if (value := spelling.values.get("".join(found[0].lower().split()) if found else "")) is None:
            return False
        self.bits |= operand.fields[0].insert(value)
        return True

    def _number(self, operand: Number) -> bool:
        try:
            self.numbers.append((operand, parse_expression(self.cursor)))
        except Mistake as mistake:
            return self.fail(mistake)
        return True


def _describe(spelling: Spelling) -> str:
    texts = [text.strip() for text in dict.fromkeys(spelling.texts.values()) if text]
    if len(texts) == 1:
        return repr(texts[0])
    name = spelling.name.replace("_", " ")
    listed = ", ".join(texts if len(texts) <= _MOST_CHOICES_LISTED else [*texts[:3], "...", texts[-1]])
    return f"{'an' if name[0] in 'aeiou' else 'a'} {name} ({listed})"


@cache
def _literal(text: str, glued: bool) -> list[tuple[str, re.Pattern[str]]]:
    tokens = re.findall(r"[\w.#]+|->|<<|\S", text)
    patterns = (loose_pattern(token, whole_words=not glued) for token in tokens)
    return [
        (repr(token), re.compile(each, re.IGNORECASE | re.ASCII)) for token, each in zip(tokens, patterns, strict=True)
    ]


_parts = cache(parse_template)


@cache
def _templates_by_stem(isa: Isa) -> dict[str, list[tuple[Form, str]]]:
    """A stem is a mnemonic, or what comes before the operand that completes it, as `fadd{` for `fadd.fd`."""
    stems: dict[str, list[tuple[Form, str]]] = {}
    for form in isa.forms.values():
        for template in form.syntax:
            stems.setdefault(re.split(r"[ (]|(?<=\{)", template)[0].lower(), []).append((form, template))
    return stems


def _candidates(isa: Isa, mnemonic: str) -> list[tuple[Form, str]]:
    stems = _templates_by_stem(isa)
    return stems.get(mnemonic) or stems.get(mnemonic + "{") or stems.get(mnemonic.rpartition(".")[0] + "{", [])


def _unknown(isa: Isa, mnemonic: str) -> str:
    for target in TARGETS:
        if _candidates(load(target), mnemonic.lower()):
            return f"{mnemonic} is in {target}, but not in {isa.target.name}"
    known = {stem.rstrip("{"): rows[0][1][: len(stem)].rstrip("{") for stem, rows in _templates_by_stem(isa).items()}
    near = get_close_matches(mnemonic[:40].lower(), known, n=1, cutoff=0.8)
    return f"unknown instruction {mnemonic[:40]!r}" + (f"; did you mean {known[near[0]]}?" if near else "")
