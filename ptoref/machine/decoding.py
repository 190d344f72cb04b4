"""Writes the decoder of the catalogs as ASL, for compiled code to step with."""

from collections.abc import Container, Iterator

from ptoref.isa import Field, Form, Isa
from ptoref.isa.decoder import Branching
from ptoref.isa.forms import ranges_text
from ptoref.machine.bindings import step_function
from ptoref.machine.commits import FRAME_COMMANDS


def decoder_asl(isa: Isa, stepped: Container[str]) -> str:
    """A word that is not a legal use of one of the `stepped` forms is declined, as is one that has too little room."""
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
        call = f"- = {step_function(form)}({', '.join(fields)}); return {form.length};"
        if form.is_command:
            words = form.mnemonic.split(".")
            role = "IsHeader = TRUE; " * ("BSTART" in words) + "IsFrame = TRUE; " * (words[0] in FRAME_COMMANDS)
            call = f"IsCommand = TRUE; {role}{call}"
        step = f"if {' && '.join([f'room >= {form.length}', *rules])} then {call} end;"
    return f"if UInt(word AND {form.mask}[63:0]) == {form.match} then {step} return 0; end;"


def _ranges(allowed: frozenset[int]) -> str:
    return ranges_text(allowed).replace("-", "..") if min(allowed) >= 0 else ", ".join(map(str, allowed))


def _value(field: Field) -> str:
    pieces = sorted(field.pieces, key=lambda piece: -piece.value_low)
    parts = [f"word[{piece.low} +: {piece.width}]" for piece in pieces]
    parts += [f"Zeros{{{pieces[-1].value_low}}}"] * bool(pieces[-1].value_low)
    return f"{'SInt' if field.signed else 'UInt'}({' :: '.join(parts)})"
