"""A form's syntax and the values that its fields may hold, in words."""

from collections.abc import Iterator
from textwrap import wrap

from ptoref.explain.sources import UNEXTENDED
from ptoref.explain.subjects import TileBlock
from ptoref.isa import Form, Isa
from ptoref.isa.forms import choices_text
from ptoref.isa.operands import Named, Number, Shifted, Target
from ptoref.isa.syntax import Optional, Part, operands, parse_template

_MOST_CHOICES = 32


def syntax(form: Form, release: Isa = UNEXTENDED) -> list[str]:
    """Each way to write it. A field is in angle brackets, and what may be left out is in braces."""
    return [_text(parse_template(release, form, template)) for template in form.syntax]


def block_syntax(block: TileBlock, release: Isa = UNEXTENDED) -> str:
    """The one way to write the BSTART that names this operation."""
    selector = block.start.selector
    for template in block.start.syntax:
        parts = parse_template(release, block.start, template)
        chooser = next((each for each in operands(parts) if each.fields[0].name == selector), None)
        if chooser is None:
            return _text(parts)
        if isinstance(chooser, Named) and (word := chooser.spelling.texts.get(block.operation.selector)):
            return _text([word if part is chooser else part for part in parts])
    raise AssertionError(f"nothing spells {block.name}")


def _text(parts: list[Part]) -> str:
    return "".join(
        part if isinstance(part, str) else f"{{{_text(part.parts)}}}" if isinstance(part, Optional) else _name(part)
        for part in parts
    )


def _name(operand: Named | Number) -> str:
    return f"<{','.join(field.name for field in operand.fields)}>"


def operand_lines(form: Form, release: Isa, leave_out: str | None = None) -> Iterator[str]:
    """What to write for each operand of the form's first syntax."""
    every = list(operands(parse_template(release, form, form.syntax[0])))
    shown = [each for each in every if each.fields[0].name != leave_out]
    indent = max((len(_name(each)) for each in shown), default=0) + 2
    for operand in shown:
        meaning = _choices(form, operand) if isinstance(operand, Named) else _numbers(operand)
        yield from wrap(meaning, 110, initial_indent=_name(operand).ljust(indent), subsequent_indent=" " * indent)


def _choices(form: Form, operand: Named) -> str:
    (field,) = operand.fields
    allowed = next((rule.allowed for rule in form.constraints if rule.field.name == field.name), field.values)
    words = [
        f"{value}={text.strip(', ').replace(', ', ',') or '(nothing)'}"
        for value, text in sorted(operand.spelling.texts.items())
        if value in allowed
    ]
    kind = operand.spelling.name.replace("_", " ")
    if len(words) > _MOST_CHOICES or kind.endswith(" register"):
        words[2:-1] = ["..."] if len(words) > 4 else words[2:-1]
    return f"{kind}: {' '.join(words)}"


def _numbers(operand: Number) -> str:
    values, name = operand.field.values, operand.field.name
    first, last = (each * operand.scale + operand.offset for each in (values[0], values[-1]))
    step = values.step * operand.scale
    text = f"{first} to {last}" + (f", in steps of {step}" if step > 1 else "")
    if isinstance(operand, Shifted):
        return f"{text}, shifted left by 0 to {operand.fields[1].values[-1]}"
    if (operand.scale, operand.offset) != (1, 0):
        text += (
            f": {name}" + f" * {operand.scale}" * (operand.scale != 1) + f" + {operand.offset}" * (operand.offset > 0)
        )
    return f"an address, at a distance of {text}" if isinstance(operand, Target) else text


def constraints(form: Form, leave_out: str | None = None) -> list[str]:
    """What makes the bits alone an illegal instruction."""
    rules = [
        f"{field.name} is {choices_text(allowed)}" for field, allowed in form.constraints if field.name != leave_out
    ]
    return ["it is reserved, and always faults", *rules] if form.refused else rules
