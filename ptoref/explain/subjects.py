"""What a name stands for: a tile operation, or the forms that have it as their name or mnemonic."""

from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

from ptoref.explain.sources import UNEXTENDED, started_by
from ptoref.isa import Form, Isa, TileOperation
from ptoref.isa.forms import name_key
from ptoref.isa.operands import Named
from ptoref.isa.syntax import operands, parse_template


class TileBlock(NamedTuple):
    """A tile operation, or a variant of one, and the form that starts it."""

    name: str
    operation: TileOperation
    start: Form

    @property
    def selection(self) -> dict[str, int]:
        """The fields of `start` that choose this operation."""
        if not self.start.selector:
            return {}
        word = self.start.field(self.start.selector).insert(self.operation.selector)
        return {name: self.start.field(name).extract(word) for name in self.start.selector.split(",")}


Subject = Form | TileBlock


@cache
def tile_blocks(release: Isa = UNEXTENDED) -> list[TileBlock]:
    starts = [(each, release.forms[form]) for each in release.tile_operations.values() for form in each.forms]
    return [TileBlock(started_by(form, release) or operation.name, operation, form) for operation, form in starts]


@cache
def _by_name(release: Isa) -> Mapping[str, list[Subject]]:
    found: dict[str, list[Subject]] = {}
    for block in tile_blocks(release):
        starts = (block.start.name, block.start.name.partition(".")[2]) if block.start.starts else ()
        found |= {name_key(name): [block] for name in (block.name, *starts)}
    for form in release.forms.values():
        if not form.starts:
            for key in {
                name_key(form.name),
                name_key(form.mnemonic),
                *(name_key(_first_word(each)) for each in form.syntax),
            }:
                found.setdefault(key, []).append(form)
    return found


def _first_word(template: str) -> str:
    return template.replace("{", " ").replace("(", " ").split()[0]


def find(name: str, release: Isa = UNEXTENDED) -> list[Subject]:
    return _by_name(release).get(name_key(name), [])


def without_suffix(name: str, release: Isa) -> list[Subject]:
    """The forms of a mnemonic as a listing prints it, such as fadd.fs or ld.add.aqrl."""
    stem, _, suffix = name.strip().rpartition(".")
    forms = [each for each in find(stem, release) if isinstance(each, Form)]
    return [form for form in forms if f".{suffix.lower()}" in _suffixes(form, release)]


def _suffixes(form: Form, release: Isa) -> set[str]:
    parts = operands(parse_template(release, form, form.syntax[0].split()[0]))
    return {text for part in parts if isinstance(part, Named) for text in part.spelling.values}


def similar(name: str, release: Isa) -> list[str]:
    """Close matches for a mistyped name, among the instructions and the data types."""
    names = (*_by_name(release), *(block.name for block in tile_blocks(release)), *release.data_types)
    spellings = {name_key(each): each for each in names}
    return [spellings[key] for key in get_close_matches(name_key(name), spellings, n=5)]
