"""Finds the ASL that defines an instruction."""

import re
from collections.abc import Mapping
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from ptoref import isa, paths
from ptoref.errors import InputError
from ptoref.extension.model import procedure
from ptoref.extension.reader import procedures
from ptoref.isa import Isa
from ptoref.machine.bindings import identifier, read_bindings, selections

UNEXTENDED = isa.load()

# In the project's own ASL, a function starts and ends at the left margin.
_FUNCTION = re.compile(r"^(?://.*\n)*(?:[a-z]+ )*func (\w+)(?s:.*?)^end;", re.MULTILINE)
_SHORT_BODY = 3  # lines


class Definition(NamedTuple):
    path: Path
    line: int
    text: str  # with the comment above it


@cache
def _functions() -> Mapping[str, Definition]:
    found = {}
    for path in sorted(paths.ASL.rglob("*.asl")):
        text = path.read_text(encoding="utf-8")
        for match in _FUNCTION.finditer(text):
            found[match[1]] = Definition(path, text.count("\n", 0, match.start()) + 1, match[0])
    return found


def started_by(form: isa.Form) -> str | None:
    """The tile operation, or the variant of one, that this form starts whatever its fields hold."""
    choices = (each for each in selections(UNEXTENDED) if each.operation.name == form.starts)
    return next((each.name for each in choices if each.selector == form.function), form.starts)


def added_definition(name: str, release: Isa) -> Definition | None:
    """An extension's ASL may have any layout, so this is the whole of a file."""
    for extension in release.extensions:
        if any(added == name for added, *_ in (*extension.operations, *extension.instructions)):
            path, text = next(file for file in extension.asl if procedure(name) in procedures(file[1]))
            return Definition(Path(path), 1, _printable(text).rstrip())
    return None


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() or char in "\n\t" else "?" for char in text)


def definition(name: str, release: Isa = UNEXTENDED) -> Definition:
    """The function that runs a form or a tile operation."""
    if added := added_definition(name, release):
        return added
    form = UNEXTENDED.forms.get(name)
    if form and not form.starts:
        return _functions()[read_bindings(UNEXTENDED)[name].call.partition("(")[0]]
    operation = (form and started_by(form)) or name
    if all(each.name != operation for each in selections(UNEXTENDED)):
        raise InputError(f"there is no form or tile operation {name!r}")
    return _functions()[f"Execute_{identifier(operation)}"]


def defining_file(name: str, release: Isa = UNEXTENDED) -> Path:
    """The ASL file of a form, such as C.ADDI, or of a tile operation, such as TSORT or TSTORE.SPART."""
    return definition(name, release).path


def header_comment(path: Path) -> str:
    """The comment at the top of a file, without its slashes."""
    lines = takewhile(lambda line: line.startswith("//"), path.read_text(encoding="utf-8").splitlines())
    return "\n".join(line[3:] for line in lines)


def short_path(path: Path) -> str:
    """As in a checkout: asl/tile/sort/TSORT.asl. An extension's file keeps the path that its user gave."""
    return path.relative_to(paths.DATA).as_posix() if path.is_relative_to(paths.ASL) else str(path)


def below_header(path: Path) -> Definition:
    """All of a file but the comment at its top."""
    lines = path.read_text(encoding="utf-8").splitlines()
    first = next(n for n, line in enumerate(lines) if line and not line.startswith("//"))
    return Definition(path, first + 1, "\n".join(lines[first:]))


def delegates(caller: Definition) -> list[Definition]:
    """The function of another file to which a short one leaves its work, in its last statement."""
    body = caller.text.partition("\nbegin\n")[2].splitlines()[:-1]
    callee = _functions().get(body[-1].strip().partition("(")[0]) if len(body) <= _SHORT_BODY else None
    return [callee] if callee and callee.path != caller.path else []
