"""Finds the ASL that defines an instruction."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from ptoref import isa, paths
from ptoref.errors import InputError
from ptoref.extension.model import procedure
from ptoref.extension.outline import headings, without_comments
from ptoref.isa import Isa
from ptoref.machine.bindings import selections
from ptoref.machine.spec import base_sources

UNEXTENDED = isa.load()

# In the project's own ASL, a declaration starts and ends at the left margin.
_DECLARATION = re.compile(
    r"^(?://.*\n)*(?:(?:[a-z]+ )*(?:func|accessor) (\w+)(?s:.*?)^end;|(?:type|constant|config|let|var) (\w+)[^;]*;)",
    re.MULTILINE,
)
_SHORT_BODY = 3  # lines
_SHARED_BODY_CALL = re.compile(r"^ {4,8}(?!R\(|Admit|WriteResult)(\w+)\(", re.MULTILINE)


class Definition(NamedTuple):
    path: Path
    line: int
    text: str  # with the comment above it


@cache
def declarations(release: Isa) -> Mapping[str, Definition]:
    """The declarations that are in force, by name."""
    own = [(source.name, source.text) for source in base_sources(paths.ASL)]
    found = dict(_own_declarations([*own, *(file for overlay in release.target.overlays for file in overlay.asl)]))
    for extension in release.extensions:
        # An extension's ASL may have any layout, so each of its declarations stands for the whole of its file.
        for path, text in extension.asl:
            names = [*headings(text), *(name for _, name in _DECLARATION.findall(text) if name)]
            found |= dict.fromkeys(names, Definition(Path(path), 1, _printable(text).rstrip()))
    return found


def _own_declarations(files: Iterable[tuple[str, str]]) -> Iterator[tuple[str, Definition]]:
    for path, text in files:
        for match in _DECLARATION.finditer(text):
            yield match[1] or match[2], Definition(Path(path), text.count("\n", 0, match.start()) + 1, match[0])


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() or char in "\n\t" else "?" for char in text)


def started_by(form: isa.Form, release: Isa = UNEXTENDED) -> str | None:
    """The tile operation, or the variant of one, that this form starts whatever its fields hold."""
    choices = (each for each in selections(release) if each.operation.name == form.starts)
    return next((each.name for each in choices if each.selector == form.function), form.starts)


def function_name(name: str, release: Isa) -> str:
    """The function that runs a form or a tile operation."""
    form = release.forms.get(name)
    if form and form.selector:
        return "StartTileBlock"
    return procedure((form and started_by(form, release)) or name)


def definition(name: str, release: Isa = UNEXTENDED) -> Definition:
    if found := declarations(release).get(function_name(name, release)):
        return found
    raise InputError(f"there is no form or tile operation {name!r}")


def defining_file(name: str, release: Isa = UNEXTENDED) -> Path:
    """The ASL file of a form, such as C.ADDI, or of a tile operation, such as TSORT or TSTORE.SPART."""
    return definition(name, release).path


def reached(names: Iterable[str], release: Isa) -> set[str]:
    """These declarations, and all that they use."""
    known, pending, found = declarations(release), list(names), set[str]()
    while pending:
        if (name := pending.pop()) in known and name not in found:
            found.add(name)
            pending += re.findall(r"\w+", without_comments(known[name].text))
    return found


def header_comment(path: Path) -> str:
    """The comment at the top of a file, without its slashes."""
    lines = takewhile(lambda line: line.startswith("//"), path.read_text(encoding="utf-8").splitlines())
    return "\n".join(line[3:] for line in lines)


def short_path(path: Path) -> str:
    """As in a checkout: asl/tile/sort/TSORT.asl. An extension's file keeps the path that its user gave."""
    is_own = path.is_relative_to(paths.ASL) or path.is_relative_to(paths.TARGET_FOLDERS)
    return path.relative_to(paths.DATA).as_posix() if is_own else str(path)


def in_force_below_header(path: Path, release: Isa) -> list[Definition]:
    """All of a file but the comment at its top; or, if some of its declarations are replaced, each of the others."""
    text = path.read_text(encoding="utf-8")
    own = dict(_own_declarations([(str(path), text)]))
    in_force = [each for name, each in own.items() if declarations(release)[name].path == path]
    if len(in_force) < len(own):
        return in_force
    lines = text.splitlines()
    first = next(n for n, line in enumerate(lines) if line and not line.startswith("//"))
    return [Definition(path, first + 1, "\n".join(lines[first:]))]


def delegates(caller: Definition, release: Isa) -> list[Definition]:
    """The function to which a short one leaves its work, in its last statement."""
    body = caller.text.partition("\nbegin\n")[2].splitlines()[:-1]
    calls = _SHARED_BODY_CALL.findall("\n".join(body)) if len(body) <= _SHORT_BODY else []
    return [declarations(release)[name] for name in calls[-1:] if name in declarations(release)]
