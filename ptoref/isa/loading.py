"""Loads the instruction set of a target and its extensions, and makes the checks that need all of it."""

from functools import cache

from ptoref.errors import InputError
from ptoref.extension import Extension, Extensions, read_extensions
from ptoref.isa.release import Isa
from ptoref.isa.replacing import changed_rows
from ptoref.isa.syntax import operands, parse_template
from ptoref.isa.targets import DEFAULT_TARGET


def load(target: str = DEFAULT_TARGET, extensions: Extensions = ()) -> Isa:
    """`extensions` are folders, which are read anew each time, or the `extensions` of another Isa."""
    return _load(target, read_extensions(extensions))


@cache
def _load(target: str, extensions: tuple[Extension, ...]) -> Isa:
    isa = Isa(target, extensions)
    for extension in extensions:
        _require_sound(isa, extension)
    return isa


def _require_sound(isa: Isa, extension: Extension) -> None:
    for name in extension.not_modelled:
        if name not in isa.forms and name not in isa.tile_operations:
            raise InputError(f"{extension.manifest}: not_modelled: there is no form or tile operation {name}")
    for name in changed_rows(extension).get("forms", {}).keys() & isa.forms.keys():
        form, place = isa.forms[name], f"{extension.manifest}: replaces.encodings.{name}"
        try:
            shown = [list(operands(parse_template(isa, form, template))) for template in form.syntax]
        except (KeyError, ValueError, IndexError):
            raise InputError(f"{place}: its syntax has a field or a kind that it lacks, or an odd bracket") from None
        names = {name for each in shown[0] for field in each.fields for name in field.name.split(",")}
        if "syntax" in changed_rows(extension)["forms"][name] and (hidden := {f.name for f in form.fields} - names):
            raise InputError(f"{place}: its syntax does not show {', '.join(sorted(hidden))}")
