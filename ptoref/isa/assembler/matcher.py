"""Matches the text of an instruction against the syntax templates."""

import re
from collections.abc import Callable
from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

from ptoref.isa.assembler.cursor import Cursor
from ptoref.isa.assembler.expression_parser import parse_expression
from ptoref.isa.assembler.expressions import Expression
from ptoref.isa.assembler.halves import Half, parse_half
from ptoref.isa.assembler.source import Mistake, Place
from ptoref.isa.assembler.symbols import Scope
from ptoref.isa.forms import Field, Form, Piece
from ptoref.isa.operands import Named, Number, Spelling, loose_pattern
from ptoref.isa.release import Isa
from ptoref.isa.syntax import Optional, Part, parse_template

_MNEMONIC = re.compile(r"[A-Za-z][\w.]*", re.ASCII)
_MOST_CHOICES_LISTED = 12

Numbers = list[tuple[Number, Expression | Half]]


class _Word(NamedTuple):
    """A fixed word or mark, or a choice from a table."""

    match: Callable[[str, int, int], re.Match[str] | None]  # takes the blanks after it too
    wanted: str | Spelling
    bits: dict[str, int]  # of the instruction, by the text as it was written
    field: Field | None = None


_Steps = list["_Word | Number | _Steps"]  # An inner list is optional.


def match_instruction(isa: Isa, place: Place, scope: Scope) -> tuple[Form, int, Numbers]:
    """The form, its word with all but the numbers, and those, which may need labels that come later."""
    cursor = Cursor(place.statement, place.column, scope)
    if not (mnemonic := cursor.peek(_MNEMONIC)):
        raise cursor.expected("an instruction, a directive or a label")
    if not (candidates := _candidates(isa, mnemonic[0].lower())):
        raise Mistake(place, _unknown(isa, mnemonic[0]))
    matcher = _Matcher(cursor)
    for form, template in candidates:
        matcher.bits, matcher.numbers = form.match, []
        reached = matcher.match(_template_steps(isa, form, template), place.column)
        if reached == cursor.end:
            return form, matcher.bits, matcher.numbers
        if reached is not None:
            matcher.failures.append((reached, "the end of the line"))
    raise matcher.mistake()


class _Matcher:
    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor
        self.bits = 0
        self.numbers: Numbers = []
        self.failures: list[tuple[int, str | Spelling | Mistake]] = []  # each with its column

    def match(self, steps: _Steps, column: int) -> int | None:
        """The column that it reaches."""
        cursor = self.cursor
        text, end = cursor.text, cursor.end
        for step in steps:
            if isinstance(step, _Word):
                match, wanted, bits, field = step
                if found := match(text, column, end):
                    column = found.end()
                else:
                    self.failures.append((column, wanted))
                    if field is None:
                        return None
                if field:
                    written = found[1] if found else ""
                    if written not in bits and not _learn(step, written):
                        return None
                    self.bits |= bits[written]
            elif isinstance(step, list):
                before, count = self.bits, len(self.numbers)
                if (reached := self.match(step, column)) is None:
                    self.bits = before
                    del self.numbers[count:]
                else:
                    column = reached
            else:
                cursor.column = column
                try:
                    half = parse_half(cursor, step.field.signed) if text.startswith("%", column) else None
                    self.numbers.append((step, half or parse_expression(cursor, is_operand=True)))
                except Mistake as mistake:
                    self.failures.append((cursor.column, mistake))
                    return None
                column = cursor.column
        return column

    def mistake(self) -> Mistake:
        """The failures that got farthest say best what is wrong."""
        farthest = max(column for column, _ in self.failures)
        wanted = [each for column, each in self.failures if column == farthest]
        if specific := [each for each in wanted if isinstance(each, Mistake)]:
            return specific[0]
        self.cursor.move(farthest)
        choices = (_describe(each) if isinstance(each, Spelling) else str(each) for each in wanted)
        return self.cursor.expected(" or ".join(dict.fromkeys(choices)))


def _learn(word: _Word, written: str) -> bool:
    assert word.field and isinstance(word.wanted, Spelling)
    value = word.wanted.values.get("".join(written.lower().split()))
    if value is not None:
        word.bits[written] = word.field.insert(value)
    return value is not None


def _describe(spelling: Spelling) -> str:
    texts = [text.strip() for text in dict.fromkeys(spelling.texts.values()) if text]
    if len(texts) == 1:
        return repr(texts[0])
    name = spelling.name.replace("_", " ")
    listed = ", ".join(texts if len(texts) <= _MOST_CHOICES_LISTED else [*texts[:3], "...", texts[-1]])
    return f"{'an' if name[0] in 'aeiou' else 'a'} {name} ({listed})"


@cache
def _template_steps(isa: Isa, form: Form, template: str) -> _Steps:
    return _steps(parse_template(isa, form, template))


def _steps(parts: list[Part]) -> _Steps:
    steps: _Steps = []
    for part, following in zip(parts, [*parts[1:], None], strict=True):
        if isinstance(part, str):
            # The number follows at once in `cmode5` and `S12`.
            is_glued = isinstance(following, Number) and not part.endswith(" ")
            steps += (_fixed_word(token, is_glued) for token in re.findall(r"[\w.#]+|->|<<|\S", part))
        elif isinstance(part, Optional):
            steps.append(_steps(part.parts))
        elif isinstance(part, Named):
            steps.append(_choice(part.spelling, part.fields[0].pieces))
        else:
            steps.append(part)
    return steps


@cache
def _fixed_word(token: str, is_glued: bool) -> _Word:
    pattern = re.compile(rf"(?a:{loose_pattern(token, whole_words=not is_glued)})\s*", re.IGNORECASE)
    return _Word(pattern.match, repr(token), {})


@cache
def _choice(spelling: Spelling, pieces: tuple[Piece, ...]) -> _Word:
    pattern = re.compile(rf"({spelling.pattern.pattern})\s*", re.IGNORECASE)
    return _Word(pattern.match, spelling, {}, Field(spelling.name, pieces))


@cache
def _templates_by_stem(isa: Isa) -> dict[str, list[tuple[Form, str]]]:
    """A stem is a mnemonic, or what comes before the operand that completes it, as `fadd{` for `fadd.fd`."""
    stems: dict[str, list[tuple[Form, str]]] = {}
    templates = [(form, template) for form in isa.forms.values() for template in form.syntax]
    # A header that names no type of block starts a standard one.
    templates += [(form, each.replace("BSTART.STD", "BSTART")) for form, each in templates if "BSTART.STD" in each]
    for form, template in templates:
        stems.setdefault(re.split(r"[ (]|(?<=\{)", template)[0].lower(), []).append((form, template))
    return stems


def _candidates(isa: Isa, mnemonic: str) -> list[tuple[Form, str]]:
    stems = _templates_by_stem(isa)
    return stems.get(mnemonic) or stems.get(mnemonic + "{") or stems.get(mnemonic.rpartition(".")[0] + "{", [])


def _unknown(isa: Isa, mnemonic: str) -> str:
    known = {stem.rstrip("{"): rows[0][1][: len(stem)].rstrip("{") for stem, rows in _templates_by_stem(isa).items()}
    near = get_close_matches(mnemonic[:40].lower(), known, n=1, cutoff=0.8)
    return f"unknown instruction {mnemonic[:40]!r}" + (f"; did you mean {known[near[0]]}?" if near else "")
