"""A mutant schema: one copy of the ASL that holds many edits, of which the host switches on any.

It is translated once, where the edits one by one would take seconds each. A function with an edit gets this body:

    if IsSwitchedOn(7) then <the body with edit 7> else <the original body> end;

The original body also calls `IsWatched("edit 7")` before the edited statement, which tells the host that a run has got
there.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

from ptoref.asl import AslError, Instance, Program
from ptoref.asl.syntax import tree
from ptoref.asl.syntax.parser import parse
from ptoref.machine import spec
from tools.mutate.edits import Edit, asl_texts

_HOSTED = {"IsSwitchedOn": "integer", "IsWatched": "string"}  # with the type of the parameter
# A body runs from its `begin`, `getter` or `setter`, and any pragmas, to the `end` that is indented alike.
_BODY = re.compile(
    r"^(?:begin\n(?! +(?:readonly )?getter)|( +)(?:readonly )?[gs]etter\n)(?: *pragma [^;]*;.*\n)*"
    r"(?P<body>(?s:.*?))^(?(1)\1)end;",
    re.MULTILINE,
)
_FUNCTION = re.compile(r"^(?:\w+ )?(?:func|accessor) (\w+).*?^end;", re.MULTILINE | re.DOTALL)
_COMMENT = re.compile(r"//.*")


class Switch:
    """The host's side of the schema."""

    def __init__(self) -> None:
        self.switched_on: Collection[int] = ()
        self.reached: set[str] = set()  # the marks of edits

    @contextmanager
    def hosting(self) -> Iterator[None]:
        """Machines that are made within this block may use a schema."""
        instantiate = Program.instantiate
        own = dict(zip(_HOSTED, (lambda number: number in self.switched_on, self.reached.add), strict=True))

        def instantiated(program: Program, hosts: Mapping[str, Any], *arguments: Any, **options: Any) -> Instance:
            return instantiate(program, {**hosts, **own}, *arguments, **options)

        with patch.object(spec, "HOSTED", (*spec.HOSTED, *_HOSTED)), patch.object(Program, "instantiate", instantiated):
            yield


def mark_of(number: int) -> str:
    """It is a string so that it can be found among the constants of the translation."""
    return f"edit {number}"


def declared_functions() -> set[str]:
    return {each[1] for text in asl_texts().values() for each in _FUNCTION.finditer(text)}


def can_be_switched(edit: Edit) -> bool:
    """An edit to a global's value, or to a function that computes one, takes effect before any run."""
    functions = _FUNCTION.finditer(asl_texts()[edit.file])
    name = next((each[1] for each in functions if each.start() <= edit.offset < each.end()), None)
    return _body_of(edit) is not None and name not in _names_behind_globals()


def share_a_body(edits: Sequence[Edit]) -> bool:
    """Of two edits in one body, only one can be switched on at a time."""
    return len({(edit.file, _body_of(edit)) for edit in edits}) < len(edits)


def write_asl(folder: Path, edited: Mapping[str, str]) -> Path:
    """Writes a copy of the ASL, with these texts in place of the originals."""
    declarations = "".join(
        f"pure func {name}(edit: {kind}) => boolean begin return FALSE; end;\n" for name, kind in _HOSTED.items()
    )
    for file, text in (asl_texts() | {"switches.asl": declarations} | dict(edited)).items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(text)
    return folder


def schema_texts(edits: Mapping[int, Edit]) -> dict[str, str]:
    """The files that have any of these edits, which are given by their numbers."""
    by_body = defaultdict[tuple[str, int, int], dict[int, Edit]](dict)
    for number, edit in edits.items():
        body = _body_of(edit)
        assert body
        by_body[edit.file, *body][number] = edit
    texts: dict[str, str] = {}
    for (file, start, stop), own in sorted(by_body.items(), reverse=True):
        text = texts.get(file, asl_texts()[file])
        arms = "els".join(f"if IsSwitchedOn({n}) then\n{edit.applied(start, stop)}" for n, edit in own.items())
        original = text[start:stop]
        for at, number in sorted(((_watch_point(edit, start) - start, n) for n, edit in own.items()), reverse=True):
            original = f'{original[:at]}if IsWatched("{mark_of(number)}") then unreachable; end; {original[at:]}'
        texts[file] = f"{text[:start]}{arms}else\n{original}end;\n{text[stop:]}"
    return texts


def illegal_edits(error: AslError) -> set[int]:
    """The numbers of the edits at which the translator has refused a schema."""
    numbers = set()
    for place, _ in error.problems:
        before = Path(place.file).read_text().splitlines()[: place.line]
        numbers.add(int(re.findall(r"IsSwitchedOn\((\d+)\)", "\n".join(before))[-1]))
    return numbers


@cache
def _body_of(edit: Edit) -> tuple[int, int] | None:
    spans = (each.span("body") for each in _BODY.finditer(asl_texts()[edit.file]))
    return next(((start, stop) for start, stop in spans if start <= edit.offset < stop), None)


def _watch_point(edit: Edit, body_start: int) -> int:
    """The start of the edited statement. For an `elsif`, a `when` or an `until`, it is the start of the body."""
    start = max((each for each in _statement_starts(edit.file) if each <= edit.offset), default=0)
    between = _COMMENT.sub("", asl_texts()[edit.file][start : edit.offset])
    return body_start if ";" in between else start


@cache
def _statement_starts(file: str) -> list[int]:
    return [node.pos for node in _nodes(parse(asl_texts()[file], 0, [])) if isinstance(node, tree.Stmt)]


def _nodes(value: object) -> Iterator[tree.Node]:
    if isinstance(value, tree.Node):
        yield value
        value = [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, Sequence) and not isinstance(value, str):
        for item in value:
            yield from _nodes(item)


@cache
def _names_behind_globals() -> set[str]:
    """The names that occur outside all functions, and in the functions that those names lead to."""
    whole = _COMMENT.sub("", "\n".join(asl_texts().values()))
    functions = defaultdict[str, str](str)
    for each in _FUNCTION.finditer(whole):
        functions[each[1]] += each[0]
    found, pending = set[str](), [_FUNCTION.sub("", whole)]
    while pending:
        called = set(re.findall(r"(\w+)(?:\{[^{}]*\})?\(", pending.pop())) - found
        found |= called
        pending += (functions[name] for name in called)
    return found
