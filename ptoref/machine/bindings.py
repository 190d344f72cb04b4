"""Joins the catalogs to the ASL, by writing the ASL that steps each form and selects each tile operation."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ptoref.errors import InputError
from ptoref.extension.model import procedure
from ptoref.extension.outline import Heading, callers
from ptoref.isa import Form, Isa, TileOperation
from ptoref.isa.extending import ADDED_FAMILY
from ptoref.isa.tables import REGISTER_SLOTS
from ptoref.machine.system_registers import system_register_asl

_BLOCK_KINDS = {"TEPL": "ElementBlock", "TLSU": "MemoryBlock", "CUBE": "MatrixBlock"}
_ATTRIBUTES = {
    "takes_layout": "Layout",
    "takes_dtype": "DataType",
    "takes_pad": "PadValueOrByteId",
    "takes_comparison": "CMode",
    "takes_rounding": "RMode",
    "takes_saturate": "Sat",
    "takes_canonicalize": "Canonicalize",
}


class Binding(NamedTuple):
    admission: str  # the ASL procedure that decides whether the form may run here
    statements: str  # its admission and its meaning, in which field_NAME is the value of a field
    commits_block: bool  # It is a command that begins by committing the open block.


class Selection(NamedTuple):
    """A tile operation, or a variant of one. A variant, such as TSTORE.SPART, has its operation's operands."""

    name: str
    selector: int
    operation: TileOperation


def identifier(name: str) -> str:
    return name.replace(".", "_")


def step_function(form: Form) -> str:
    """The generated function that takes the form's fields, runs it and returns the new pc."""
    return f"Step_{identifier(form.name)}"


def bind(isa: Isa, functions: Mapping[str, Heading]) -> dict[str, Binding]:
    """The binding of each form that is modelled. `functions` are all that the ASL declares."""
    bindings, committing = {}, callers("CommitBlock", functions)
    for name, form in isa.forms.items():
        if name in isa.not_modelled:
            continue
        if heading := functions.get(procedure(name)):
            bindings[name] = _call(form, heading, form.is_command and procedure(name) in committing)
        elif form.starts or form.selector:
            bindings[name] = _tile_start(isa, form)
    return bindings


def _call(form: Form, heading: Heading, commits_block: bool) -> Binding:
    fields = form.fields if form.family == ADDED_FAMILY else ()
    arguments = [field.name for field in fields] or [_field_for(form, each) for each in heading.parameters]
    call = f"{procedure(form.name)}({', '.join(f'field_{each}' for each in arguments)});"
    if heading.first_call and heading.first_call.startswith("Admit"):
        return Binding(heading.first_call, call, commits_block)
    admission = "AdmitCommand" if form.is_command else "AdmitScalar"
    return Binding(admission, f"{admission}(); {call}", commits_block)


def _field_for(form: Form, parameter: str) -> str:
    """A field such as DataType has the name of a type, so its parameter is data_type."""
    names = [field.name for field in form.fields]
    if parameter in names:
        return parameter
    alike = [name for name in names if _plain(name) == _plain(parameter)]
    if len(alike) != 1:
        raise InputError(
            f"{procedure(form.name)} takes {parameter}, but the fields of {form.name} are {', '.join(names) or 'none'}"
        )
    return alike[0]


def _plain(name: str) -> str:
    return name.lower().replace("_", "")


def _tile_start(isa: Isa, form: Form) -> Binding:
    family = next(each.family for each in isa.tile_operations.values() if form.name in each.forms)
    selector = "32 * field_Mode + field_Function" if form.selector else form.function
    call = f"StartTileBlock({_BLOCK_KINDS[family]}, {selector}, field_DataType);"
    return Binding("AdmitAnywhere", call, commits_block=True)


def selections(isa: Isa) -> Iterator[Selection]:
    for operation in isa.tile_operations.values():
        yield Selection(operation.name, operation.selector, operation)
    for form in isa.forms.values():
        if form.variant_of and form.starts and form.function is not None:
            yield Selection(form.name.partition(".")[2], form.function, isa.tile_operations[form.starts])


def catalog_asl(isa: Isa, functions: Mapping[str, Heading]) -> str:
    every = list(selections(isa))
    memory_functions = {each.selector for each in isa.tile_operations.values() if each.family == "TLSU"}
    facts = [_facts(each, each.operation.family == "TLSU" or each.selector in memory_functions) for each in every]
    describe = {each.name: f"return Catalog_{identifier(each.name)};" for each in every}
    execute = {each.name: _execution(isa, each.name, functions) for each in every}
    dispatch = [
        _dispatch("DescribeTileOperation", " => TileOperation", every, describe),
        _dispatch("ExecuteTileOperation", "", every, execute),
    ]
    return "\n".join([*facts, *dispatch, system_register_asl(isa)])


def step_asl(form: Form, binding: Binding) -> str:
    parameters = ", ".join(f"field_{f.name}: integer{{{f.values[0]}..{f.values[-1]}}}" for f in form.fields)
    body = f"BeginStep({form.length}); {binding.statements} Retire(); return PC;"
    return f"func {step_function(form)}({parameters}) => Word begin {body} end;"


def _facts(selection: Selection, has_memory_function: bool) -> str:
    slots = selection.operation.operands
    facts = {
        "name": f'"{selection.name}"',
        "sources": sum(slot.startswith("source") for slot in slots),
        "destinations": sum(slot.startswith("destination") for slot in slots),
        "registers": sum(slot.startswith(REGISTER_SLOTS) for slot in slots),
        **{fact: str(field in selection.operation.attributes).upper() for fact, field in _ATTRIBUTES.items()},
        "has_memory_function": str(has_memory_function).upper(),
    }
    fields = ", ".join(f"{fact} = {value}" for fact, value in facts.items())
    return f"let Catalog_{identifier(selection.name)} = TileOperation {{ {fields} }};"


def _execution(isa: Isa, name: str, functions: Mapping[str, Heading]) -> str:
    if procedure(name) in functions and name not in isa.not_modelled:
        is_added = any(each.name == name for extension in isa.extensions for each in extension.operations)
        return f"{'ClearDestinations(); ' * is_added}{procedure(name)}();"
    return f'throw NotModelled {{ reason = "{name} of {isa.target.name}" }};'


def _dispatch(function: str, result: str, every: list[Selection], statements: dict[str, str]) -> str:
    unknown = 'throw NotModelled { reason = "this tile operation" };'
    lines = [f"implementation func {function}(kind: BlockKind, selector: integer){result} begin case kind of"]
    for family, kind in _BLOCK_KINDS.items():
        cases = [f"when {s.selector} => {statements[s.name]}" for s in every if s.operation.family == family]
        choice = ("case selector of", *cases, f"otherwise => {unknown} end;") if cases else (unknown,)
        lines += (f"when {kind} =>", *choice)
    return "\n".join([*lines, "end; end;"])
