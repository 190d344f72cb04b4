"""Compiles a form's syntax templates to a function that prints its words."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from ptoref.isa.forms import Form
from ptoref.isa.operands import Named, Target
from ptoref.isa.release import Isa
from ptoref.isa.syntax import Optional, Part, operands, parse_template


class Printer(NamedTuple):
    """Both functions take the word and its address."""

    text: Callable[[int, int], str]
    target: Callable[[int, int], int] | None  # the first address that the instruction names


@cache
def printer(isa: Isa, form: Form) -> Printer:
    templates = [parse_template(isa, form, template) for template in form.syntax]
    constants: dict[str, Any] = {}

    def constant(value: object) -> str:
        """Names a value, so that no text from the encodings is ever written into the code."""
        name = f"constant{len(constants)}"
        constants[name] = value
        return name

    def formatted(parts: list[Part]) -> str:
        layout, arguments = "", ""
        for part in parts:
            if isinstance(part, str):
                layout += part.replace("%", "%%")
                continue
            if isinstance(part, Optional):
                present = " or ".join(field.expression for each in operands(part.parts) for field in each.fields)
                conversion, argument = "%s", f"({formatted(part.parts)} if {present} else '')"
            elif isinstance(part, Named):
                conversion, argument = "%s", f"{constant(part.spelling.texts)}[{part.fields[0].expression}]"
            else:
                conversion, argument = part.conversion, part.expression
            layout += conversion
            arguments += f"{argument}, "
        return f"({constant(layout)} % ({arguments}))" + ".rstrip()" * layout.endswith(" %s")

    def applies(parts: list[Part]) -> str:
        tables = (each for each in operands(parts) if isinstance(each, Named))
        return " and ".join(f"{each.fields[0].expression} in {constant(each.spelling.texts)}" for each in tables)

    # The first template whose tables have a word for every value is the one that prints.
    choices = "".join(f"{formatted(parts)} if {applies(parts) or True} else " for parts in templates[:-1])
    text = eval(f"lambda word, pc: {choices}{formatted(templates[-1])}", constants)
    target = next((part for part in templates[0] if isinstance(part, Target)), None)
    return Printer(text, eval(f"lambda word, pc: {target.expression}") if target else None)
