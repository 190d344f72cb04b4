"""The text of `ptoref explain`."""

from collections.abc import Iterable, Iterator, Mapping
from textwrap import indent

from ptoref import isa
from ptoref.errors import InputError
from ptoref.explain import encoding, sources, spelling, subjects
from ptoref.explain.subjects import Subject, TileBlock
from ptoref.isa import Form, TileOperation

FAMILIES = {
    "CMD": "block commands",
    "BBD": "block boundaries",
    "ALU": "integer arithmetic",
    "BRU": "branches and comparisons",
    "AGU": "loads and stores",
    "AMO": "atomics",
    "FSU": "scalar floating point",
    "SYS": "system",
}
_PAD_FIELD = "PadValueOrByteId"


def explain(name: str) -> str:
    """All about a mnemonic, a form, a tile operation or a data type, named in any case."""
    if found := subjects.find(name) or subjects.without_suffix(name):
        return "\n\n\n".join(map(page, found))
    data_types = isa.load().data_types
    if any(name.strip().upper() in (each.upper(), each.upper().removesuffix("X2")) for each in data_types):
        from ptoref.numeric import describe

        return describe(name.strip())
    close = subjects.similar(name, data_types)
    advice = f"did you mean {', '.join(close)}?" if close else "`ptoref explain --list` names them all"
    raise InputError(f"release {isa.DEFAULT_RELEASE} has no instruction or data type {name!r}; {advice}")


def page(subject: Subject) -> str:
    title, sections = _tile_sections(subject) if isinstance(subject, TileBlock) else _form_sections(subject)
    bodies = {heading: "\n".join(lines) for heading, lines in sections.items()}
    return "\n\n".join([title, *(f"{heading}\n{indent(body, '  ')}" for heading, body in bodies.items() if body)])


def _form_sections(form: Form) -> tuple[str, dict[str, Iterable[str]]]:
    binding = sources.bindings()[form.name]
    steps = [f"{binding.admission}({form.length});", f"{binding.call};", "Retire();"]
    sections = _spelled(form, spelling.syntax(form), {}) | {"One step": steps} | _asl(form.name)
    return f"{form.name}: {FAMILIES[form.family]} ({form.family}), {8 * form.length} bits", sections


def _tile_sections(block: TileBlock) -> tuple[str, dict[str, Iterable[str]]]:
    operation, path = block.operation, sources.defining_file(block.name)
    variants = [each.name for each in subjects.tile_blocks() if each.operation == operation and each != block]
    sections = {
        "Meaning and header": [sources.header_comment(path)],
        "Block": _block_shape(operation),
        **_spelled(block.start, [spelling.block_syntax(block)], block.selection),
        **_asl(block.name, whole_file=True),
        "See also": [", ".join(variants)],
    }
    group = operation.group.replace("-", " ")
    return (
        f"{block.name}: tile operation of the family {operation.family} ({group}), engine {operation.engine}",
        sections,
    )


def _spelled(form: Form, syntax: list[str], chosen: Mapping[str, int]) -> dict[str, Iterable[str]]:
    settled = form.selector if chosen else None
    operands = list(spelling.operand_lines(form, settled))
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


def _asl(name: str, whole_file: bool = False) -> dict[str, Iterable[str]]:
    """A tile operation has a file to itself. One that only calls a shared body is shown with that body."""
    definition = sources.definition(name)
    shown = [sources.below_header(definition.path), *sources.delegates(definition)] if whole_file else [definition]
    return {f"ASL, {sources.short_path(each.path)}:{each.line}": [each.text] for each in shown}
