"""Writes the decoder of the catalogs as ASL, for compiled code to step with."""

from collections.abc import Container, Iterator

from ptoref.isa import Field, Form, Isa
from ptoref.isa.decoder import Branching
from ptoref.isa.forms import ranges_text
from ptoref.machine.bindings import step_function
from ptoref.machine.roles import Role, role_of_form

# What commits.asl needs to know of the running instruction.
_MARKS = {
    Role.SCALAR: "",
    Role.HEADER: "IsCommand = TRUE; IsHeader = TRUE; ",
    Role.FRAME: "IsCommand = TRUE; IsFrame = TRUE; ",
    Role.STOP: "IsCommand = TRUE; ",
    Role.COMMAND: "IsCommand = TRUE; ",
}


def decoder_asl(isa: Isa, stepped: Container[str]) -> str:
    """Defines StepWord, which runs the instruction that a word starts with, and gives its length.

    It gives 0 unless the word is a legal use of one of the `stepped` forms, and has at most `room` bytes.
    """
    return "\n".join(_functions("StepWord", isa.decoder.root, stepped))


def _functions(name: str, node: Branching, stepped: Container[str]) -> Iterator[str]:
    if node.mask:
        arms = {bits: f"{name}_{bits:x}" for bits in node.children}
        for bits, child in node.children.items():
            yield from _functions(arms[bits], child, stepped)
        cases = (f"when {bits} => return {callee}(word, room);" for bits, callee in arms.items())
        body = f"case UInt(word AND {node.mask}[63:0]) of {' '.join(cases)} otherwise => return 0; end;"
    else:
        body = " ".join([*(_attempt(form, stepped) for form in node.forms), "return 0;"])
    yield f"func {name}(word: Word, room: integer{{0..2^64 - 1}}) => integer{{0..8}} begin {body} end;"


def _attempt(form: Form, stepped: Container[str]) -> str:
    step = ""
    if form.name in stepped and not form.refused:
        rules = (f"{_value(field)} IN {{{_ranges(allowed)}}}" for field, allowed in form.constraints)
        fields = (f"{_value(each)} as integer{{{each.values[0]}..{each.values[-1]}}}" for each in form.fields)
        call = f"{_MARKS[role_of_form(form)]}- = {step_function(form)}({', '.join(fields)}); return {form.length};"
        step = f"if {' && '.join([f'room >= {form.length}', *rules])} then {call} end;"
    return f"if UInt(word AND {form.mask}[63:0]) == {form.match} then {step} return 0; end;"


def _ranges(allowed: frozenset[int]) -> str:
    return ranges_text(allowed).replace("-", "..") if min(allowed) >= 0 else ", ".join(map(str, allowed))


def _value(field: Field) -> str:
    pieces = sorted(field.pieces, key=lambda piece: -piece.value_low)
    parts = [f"word[{piece.low} +: {piece.width}]" for piece in pieces]
    parts += [f"Zeros{{{pieces[-1].value_low}}}"] * bool(pieces[-1].value_low)
    return f"{'SInt' if field.signed else 'UInt'}({' :: '.join(parts)})"
