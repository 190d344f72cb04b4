"""What a target or an extension changes in release 0.58.3."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from textwrap import fill

from ptoref.explain import encoding, sources, spelling
from ptoref.explain.sources import UNEXTENDED, Definition
from ptoref.extension import Extension
from ptoref.isa import DEFAULT_TARGET, Form, Isa
from ptoref.isa.replacing import changed_rows
from ptoref.machine.bindings import selections
from ptoref.machine.spec import bindings, functions

_FORM_TABLES = ("commands", "scalars", "forms")


def summary(release: Isa) -> str:
    if not release.overlays:
        return f"{DEFAULT_TARGET} is the base; name another target with --isa, or an extension with --extension"
    base, forms = UNEXTENDED.forms, release.forms
    groups = {
        "forms added": forms.keys() - base.keys(),
        "forms removed": base.keys() - forms.keys(),
        "encodings changed": {name for each in release.overlays for name in _rows(each, _FORM_TABLES)}
        & base.keys()
        & forms.keys(),
        "spellings changed": {name for each in release.overlays for name in _rows(each, ["spellings"])},
        "tile operations added": release.tile_operations.keys() - UNEXTENDED.tile_operations.keys(),
        "tile operations removed": UNEXTENDED.tile_operations.keys() - release.tile_operations.keys(),
        "tile operations with other operands or attributes": _changed_operations(release),
        "data types added": release.data_types.keys() - UNEXTENDED.data_types.keys(),
        **{f"ASL replaced by {_short(each)}": set(each.replaces) for each in release.overlays},
        "not modelled": not_modelled(release),
    }
    return "\n\n".join(indented_list(title, sorted(names)) for title, names in groups.items() if names)


def indented_list(title: str, names: Iterable[str]) -> str:
    return f"{title}\n{fill(' '.join(names), 100, initial_indent='  ', subsequent_indent='  ')}"


def not_modelled(release: Isa) -> set[str]:
    written = functions(release)
    operations = {each.name for each in selections(release) if sources.function_name(each.name, release) not in written}
    return {*release.not_modelled, *operations, *release.forms.keys() - bindings(release).keys()}


def changes_operation(name: str, release: Isa) -> bool:
    """Whether the target or an extension changes a tile operation's row in the catalog, or any ASL that it uses."""
    is_replaced = any(replaced_functions([sources.function_name(name, release)], release))
    return is_replaced or name.partition(".")[0] in _changed_operations(release)


def _changed_operations(release: Isa) -> set[str]:
    base = UNEXTENDED.tile_operations
    return {
        name
        for name, each in release.tile_operations.items()
        if name in base and (list(each.operands), each.attributes) != (list(base[name].operands), base[name].attributes)
    }


def _rows(overlay: Extension, tables: Iterable[str]) -> Iterator[str]:
    return (name for table in tables for name in changed_rows(overlay).get(table, ()))


def _short(overlay: Extension) -> str:
    return sources.short_path(Path(overlay.manifest))


def encoding_change(form: Form, release: Isa) -> Iterator[str]:
    before = UNEXTENDED.forms.get(form.name)
    for overlay in release.overlays:
        if form.name in _rows(overlay, _FORM_TABLES):
            yield f"{_short(overlay)} {'changes its encoding' if before else 'adds it'}"
            if before:
                yield f"in {DEFAULT_TARGET} it is {spelling.syntax(before)[0]}: {encoding.one_line(before)}"
                yield from (f"in {DEFAULT_TARGET}, {rule}" for rule in spelling.constraints(before))


def replaced_functions(roots: Iterable[str], release: Isa) -> Iterator[tuple[str, Definition]]:
    """Each replaced declaration that these functions use: who replaces it, and its new text."""
    used = sources.reached(roots, release) if release.overlays else set()
    for overlay in release.overlays:
        for name in sorted(used.intersection(overlay.replaces)):
            yield f"{_short(overlay)} replaces {name}", sources.declarations(release)[name]
