"""The catalogs as LLVM TableGen records. frame.td has the classes."""

import re
from collections.abc import Iterable, Iterator
from importlib.resources import files
from itertools import groupby
from string import Template

from ptoref.isa import Field, Form, Isa, TileOperation
from ptoref.isa.forms import ranges_text
from ptoref.isa.operands import Named
from ptoref.isa.syntax import Optional, Part, operands, parse_template

# The tables of spellings that name registers: the prefix of the records, and the name of the class.
_REGISTER_TABLES = {
    "source_register": ("READ", "ScalarSource"),
    "destination_register": ("WRITE", "ScalarDestination"),
    "source_tile": ("TILE", "TileSource"),
    "hand": ("HAND", "TileHand"),
}
_RESULT_TABLES = ("destination_register", "hand")
_PLACED_BY_HEADER = ("comparison", "numeric_control", "selected_byte", "sort_width", "positive")


def tablegen(isa: Isa) -> str:
    classes = _OperandClasses(isa)
    instructions = [_instruction(isa, form, classes) for form in isa.forms.values()]
    return Template(files(__package__).joinpath("frame.td").read_text(encoding="utf-8")).substitute(
        release=isa.target.name,
        registers="\n".join(classes.registers.values()),
        operands="\n".join(sorted(classes.definitions.values())),
        instructions="\n\n".join(instructions),
        intrinsics="\n\n".join(map(_intrinsic, isa.tile_operations.values())),
    )


def _identifier(name: str) -> str:
    return re.sub(r"\W+", "_", name, flags=re.ASCII)


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", re.sub(r"[^ -~]", "?", text)) + '"'


def _strings(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(_quoted, texts))}]"


class _OperandClasses:
    """Defines the registers, and each class of operand when it is first asked for."""

    def __init__(self, isa: Isa) -> None:
        self.registers: dict[str, str] = {}
        self.definitions: dict[str, str] = {}
        self._general = {number: name.upper() for name, number in isa.registers.items()}
        self._members: dict[str, dict[int, str]] = {}
        for table, (prefix, _) in _REGISTER_TABLES.items():
            members = self._members[table] = {}
            for code, texts in isa.spellings.get(table, {}).items():
                text = texts.partition("|")[0]
                name = (
                    text.upper() if text in isa.registers else _identifier(f"{prefix}_{text.replace('#', '')}").upper()
                )
                members[int(code)] = name
                self.registers[name] = f"def {name} : PTORegister<{_quoted(text)}, {code}>;"
        self._register_class("GPR", self._general)

    def of(self, form: Form, field: Field, table: str | None) -> str:
        if table not in _REGISTER_TABLES:
            name = f"pto_{'s' if field.signed else 'u'}imm{field.width}"
            self.definitions[name] = f"def {name} : PTOImmediate<{int(field.signed)}, {field.width}>;"
            return name
        rules = [allowed for ruled, allowed in form.constraints if ruled.name == field.name]
        every = self._members[table]
        members = {n: name for n, name in every.items() if n in field.values and all(n in rule for rule in rules)}
        if members == self._general:
            return "GPR"
        suffix = "" if members == every else _identifier(f"_{ranges_text(members).replace('-', 'to')}")
        return self._register_class(_REGISTER_TABLES[table][1] + suffix, members)

    def _register_class(self, name: str, members: dict[int, str]) -> str:
        """The names of queues and hands change as the program runs, so no allocator can hand them out."""
        kind = "untyped" if name.startswith("Tile") else "i64"
        arguments = f"{kind}, {int(members.items() <= self._general.items())}, (add {', '.join(members.values())})"
        self.definitions[name] = f"def {name} : PTORegisterClass<{arguments}>;"
        return name


def _instruction(isa: Isa, form: Form, classes: _OperandClasses) -> str:
    templates = [parse_template(isa, form, template) for template in form.syntax]
    named = (each for parts in templates for each in operands(parts) if isinstance(each, Named))
    tables = {each.fields[0].name: each.spelling.name for each in named}
    results, sources = list[str](), list[str]()
    for field in form.fields:
        table = tables.get(field.name)
        (results if table in _RESULT_TABLES else sources).append(f" {classes.of(form, field, table)}:${field.name}")
    text = _asm_string(max(templates, key=lambda parts: len(list(operands(parts)))))
    head = f"{_quoted(form.name)}, {form.length}, (outs{','.join(results)}), (ins{','.join(sources)}), {_quoted(text)}"
    lines = [f"bits<{field.width}> {field.name};" for field in form.fields]
    lines += [f"bits<{8 * form.length}> Inst;", *_encoding(form)]
    lines.append(f'let DecoderNamespace = "{"Commands" if form.is_command else "Scalars"}";')
    lines.append(f"let SyntaxTemplates = {_strings(form.syntax)};")
    if form.constraints:
        lines.append(f"let FieldRules = {_strings(f'{f.name}: {ranges_text(held)}' for f, held in form.constraints)};")
    if form.refused:
        lines.append("let AlwaysFaults = 1;")
    return _record(f"{_identifier(form.name)} : PTOInstruction<{head}>", lines)


def _record(head: str, lines: list[str]) -> str:
    return "\n  ".join([f"def {head} {{", *lines]) + "\n}"


def _asm_string(parts: list[Part]) -> str:
    def text(part: Part) -> str:
        if isinstance(part, str):
            return re.sub(r"[{|}$\\]", r"\\\g<0>", part)
        if isinstance(part, Optional):
            return _asm_string(part.parts)
        return "".join(f"${{{name}}}" for field in part.fields for name in field.name.split(","))

    return "".join(map(text, parts))


def _encoding(form: Form) -> Iterator[str]:
    """One line for each run of fixed bits, and for each piece of a field. A bit that is neither is zero."""
    owners = {
        piece.low + n: (field.name, piece.value_low - piece.low)
        for field in form.fields
        for piece in field.pieces
        for n in range(piece.width)
        if not form.mask >> piece.low + n & 1
    }
    for owner, run in groupby(reversed(range(8 * form.length)), owners.get):
        bits = list(run)
        high, low = bits[0], bits[-1]
        if owner:
            yield f"let Inst{{{high}-{low}}} = {owner[0]}{{{high + owner[1]}-{low + owner[1]}}};"
        else:
            yield f"let Inst{{{high}-{low}}} = 0b{form.match >> low & (1 << len(bits)) - 1:0{len(bits)}b};"


def _intrinsic(operation: TileOperation) -> str:
    """It takes the tiles and registers of the catalog, the three dimensions, and then what must be constant."""
    results, parameters = [], []
    for slot, role in operation.operands.items():
        if slot.startswith("destination"):
            results.append("llvm_anyvector_ty")
        elif not slot.startswith(_PLACED_BY_HEADER):
            kind = "anyvector" if slot.startswith("source") else "ptr" if slot == "address" else "i64"
            parameters.append((role, f"llvm_{kind}_ty"))
    parameters += [(f"LB{n}", "llvm_i64_ty") for n in range(3)]
    constants = ["BSTART.DataType", *(f"B.DATR.{name}" for name in operation.attributes)]
    constants += ["B.FPATR"] * (operation.family == "CUBE")
    properties = [] if "address" in operation.operands else ["IntrNoMem"]
    properties += [f"ImmArg<ArgIndex<{len(parameters) + n}>>" for n in range(len(constants))]
    names, types = zip(*parameters, *((name, "llvm_i32_ty") for name in constants), strict=True)
    lists = ",".join(f"\n    [{', '.join(each)}]" for each in (results, types, properties))
    return _record(
        f"int_pto_{_identifier(operation.name).lower()} : PTOIntrinsic<{lists}>",
        [
            f"let TileOperation = {_quoted(operation.name)};",
            f"let Engine = {_quoted(operation.engine)};",
            f"let BlockStart = {_quoted(_identifier(operation.forms[0]))};",
            f"let Selector = {operation.selector};",
            f"let ParameterNames = {_strings(names)};",
        ],
    )
