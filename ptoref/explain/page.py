"""The text of `ptoref explain`."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from textwrap import indent

from ptoref import paths
from ptoref.errors import InputError
from ptoref.explain import changes, encoding, sources, spelling, subjects
from ptoref.explain.sources import UNEXTENDED
from ptoref.explain.subjects import Subject, TileBlock
from ptoref.isa import Form, Isa, TileOperation
from ptoref.isa.extending import ADDED_FAMILY
from ptoref.machine.spec import bindings

FAMILIES = {
    "CMD": "block commands",
    "BBD": "block boundaries",
    "ALU": "integer arithmetic",
    "BRU": "branches and comparisons",
    "AGU": "loads and stores",
    "AMO": "atomics",
    "FSU": "scalar floating point",
    "SYS": "system",
    ADDED_FAMILY: "added by extensions",
}
_PAD_FIELD = "PadValueOrByteId"


def explain(name: str, release: Isa = UNEXTENDED) -> str:
    """All about a mnemonic, a form, a tile operation or a data type, named in any case."""
    if found := subjects.find(name, release) or subjects.without_suffix(name, release):
        return "\n\n\n".join(page(each, release) for each in found)
    for data_type in release.data_types.values():
        if name.strip().upper() in (data_type.name.upper(), data_type.name.upper().removesuffix("X2")):
            from ptoref.numeric import describe

            return describe(data_type)
    close = subjects.similar(name, release)
    advice = f"did you mean {', '.join(close)}?" if close else "`ptoref explain --list` names them all"
    raise InputError(f"{release.target.name} has no instruction or data type {name!r}; {advice}")


def page(subject: Subject, release: Isa) -> str:
    title, sections = (
        _tile_sections(subject, release) if isinstance(subject, TileBlock) else _form_sections(subject, release)
    )
    bodies = {heading: "\n".join(lines) for heading, lines in sections.items()}
    return "\n\n".join([title, *(f"{heading}\n{indent(body, '  ')}" for heading, body in bodies.items() if body)])


def _form_sections(form: Form, release: Isa) -> tuple[str, dict[str, Iterable[str]]]:
    binding = bindings(release).get(form.name)
    sections = {
        **_spelled(form, release, spelling.syntax(form, release), {}),
        "Admitted by": [binding.admission] if binding else [],
        **_meaning(form.name, form, release),
    }
    return f"{form.name}: {FAMILIES[form.family]} ({form.family}), {8 * form.length} bits", sections


def _tile_sections(block: TileBlock, release: Isa) -> tuple[str, dict[str, Iterable[str]]]:
    operation = block.operation
    variants = [each.name for each in subjects.tile_blocks(release) if each.operation == operation and each != block]
    sections = {
        "Meaning and header": _description(block.name, release),
        "Block": _block_shape(operation),
        **_spelled(block.start, release, [spelling.block_syntax(block, release)], block.selection),
        **_meaning(block.name, block.start, release),
        "See also": [operation.like or ", ".join(variants)],
    }
    group = operation.group.replace("-", " ")
    return (
        f"{block.name}: tile operation of the family {operation.family} ({group}), engine {operation.engine}",
        sections,
    )


def _spelled(form: Form, release: Isa, syntax: list[str], chosen: Mapping[str, int]) -> dict[str, Iterable[str]]:
    settled = form.selector if chosen else None
    operands = list(spelling.operand_lines(form, release, settled))
    return {
        "Syntax": [*syntax, "", *operands] if operands else syntax,
        "Encoding": encoding.drawing(form, chosen),
        "Constraints": spelling.constraints(form, settled),
    }


def _block_shape(operation: TileOperation) -> Iterator[str]:
    for slot, role in operation.operands.items():
        yield f"{slot:<14}{role.replace('-', ' ')}"
    yield f"{'B.DATR':<14}{', '.join(attributes(operation)) or 'no field'} may be other than zero"


def attributes(operation: TileOperation) -> list[str]:
    """The fields of B.DATR that it reads."""
    pad = "ByteId" if "byte-id" in operation.pad_field else "PadValue"
    return [pad if field == _PAD_FIELD else field for field in operation.attributes]


def _own_file(name: str, release: Isa) -> Path | None:
    """The file of a tile operation whose procedure is still that of the base release."""
    if name in release.forms or name in changes.not_modelled(release):
        return None
    path = sources.defining_file(name, release)
    return path if path.is_relative_to(paths.ASL) else None


def _description(name: str, release: Isa) -> list[str]:
    """The comment at the top of an operation's file is true only of the base release's version of it."""
    path = _own_file(name, release)
    return [sources.header_comment(path)] if path and not changes.changes_operation(name, release) else []


def _meaning(name: str, form: Form, release: Isa) -> dict[str, Iterable[str]]:
    """A function that only calls a shared body is shown with that body, and with all that is replaced beneath it."""
    differences = list(changes.encoding_change(form, release))
    if changes.not_modelled(release) & {name, form.name}:
        return {"Changed": differences, "Not modelled": ["a program that runs it stops with exit status 2"]}
    definition, own_file = sources.definition(name, release), _own_file(name, release)
    delegates = [each for each in sources.delegates(definition, release) if each.path != own_file]
    roots = [sources.function_name(name, release), bindings(release)[form.name].admission]
    replaced = dict(changes.replaced_functions(roots, release))
    own = sources.in_force_below_header(own_file, release) if own_file else [definition]
    shown = [*own, *delegates, *replaced.values()]
    return {
        "Changed": [*differences, *replaced],
        **{f"ASL, {sources.short_path(each.path)}:{each.line}": [each.text] for each in shown},
    }
