"""Joins the catalogs to the ASL, by writing the ASL that runs each form and selects each tile operation."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from ptoref import paths
from ptoref.extension.model import procedure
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
    call: str  # an ASL call, in which the names of the form's fields stand for their values


class Selection(NamedTuple):
    """One thing that a tile block can do. A variant, such as TSTORE.SPART, has the operands of its operation."""

    name: str
    selector: int
    operation: TileOperation


def identifier(name: str) -> str:
    return name.replace(".", "_")


def step_function(form: Form) -> str:
    """The generated function that takes the form's fields, runs it and returns the new pc."""
    return f"Step_{identifier(form.name)}"


@cache
def read_bindings(isa: Isa) -> Mapping[str, Binding]:
    bindings = {form.name: _tile_start(isa, form) for form in isa.forms.values() if form.starts or form.selector}
    for path in sorted((paths.CATALOGS / isa.release / "bindings").glob("*.json")):
        for admission, calls in json.loads(path.read_bytes()).items():
            bindings |= {name: Binding(admission, call) for name, call in calls.items()}
    for added in (each for extension in isa.extensions for each in extension.instructions):
        arguments = ", ".join(field for field, _ in added.fields)
        bindings[added.name] = Binding("AdmitScalar", f"{procedure(added.name)}({arguments})")
    return bindings


def selections(isa: Isa) -> Iterator[Selection]:
    for operation in isa.tile_operations.values():
        yield Selection(operation.name, operation.selector, operation)
    for form in isa.forms.values():
        if form.variant_of and form.starts and form.function is not None:
            yield Selection(form.name.partition(".")[2], form.function, isa.tile_operations[form.starts])


def catalog_asl(isa: Isa, written: Collection[str]) -> str:
    """`written` holds the names of the tile operations that have ASL."""
    bound = ((isa.forms[name], binding) for name, binding in read_bindings(isa).items())
    steps = [step_asl(form, binding) for form, binding in bound if form.family != ADDED_FAMILY]
    every = list(selections(isa))
    memory_functions = {each.selector for each in isa.tile_operations.values() if each.family == "TLSU"}
    facts = [_facts(each, each.operation.family == "TLSU" or each.selector in memory_functions) for each in every]
    describe = {each.name: f"return Catalog_{identifier(each.name)};" for each in every}
    execute = {each.name: _execution(each, written) for each in every}
    dispatch = [
        _dispatch("DescribeTileOperation", " => TileOperation", every, describe),
        _dispatch("ExecuteTileOperation", "", every, execute),
    ]
    return "\n".join([*steps, *facts, *dispatch, system_register_asl(isa)])


def _tile_start(isa: Isa, form: Form) -> Binding:
    family = next(each.family for each in isa.tile_operations.values() if form.name in each.forms)
    selector = "32 * Mode + Function" if form.selector else form.function
    return Binding("AdmitAnywhere", f"StartTileBlock({_BLOCK_KINDS[family]}, {selector}, DataType)")


def step_asl(form: Form, binding: Binding) -> str:
    # A field such as DataType has the name of a type, so each becomes a parameter with a name of its own.
    names = {field.name: f"field_{field.name}" for field in form.fields}
    call = re.sub(r"\w+", lambda word: names.get(word[0], word[0]), binding.call)
    parameters = ", ".join(f"{names[f.name]}: integer{{{f.values[0]}..{f.values[-1]}}}" for f in form.fields)
    body = f"{binding.admission}({form.length}); {call}; Retire(); return PC;"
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


def _execution(selection: Selection, written: Collection[str]) -> str:
    name = selection.name
    if name in written or selection.operation.like:
        return f"Execute_{identifier(name)}();"
    return f'throw NotModelled {{ reason = "{name}, whose ASL is not written yet" }};'


def _dispatch(function: str, result: str, every: list[Selection], statements: dict[str, str]) -> str:
    lines = [f"implementation func {function}(kind: BlockKind, selector: integer){result} begin case kind of"]
    for family, kind in _BLOCK_KINDS.items():
        lines.append(f"when {kind} => case selector of")
        lines += (f"when {s.selector} => {statements[s.name]}" for s in every if s.operation.family == family)
        lines.append("end;")
    return "\n".join([*lines, "end; end;"])
