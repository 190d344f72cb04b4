"""Turns a call into one of the scalar instructions that an extension adds."""

from numbers import Integral
from typing import Any

from ptoref.isa import Field, Form
from ptoref.isa.operands import Named, Number
from ptoref.isa.syntax import parse_template
from ptoref.kernel import ir
from ptoref.kernel.errors import KernelError, here
from ptoref.kernel.recorder import Recorder
from ptoref.kernel.registers import TRANSIENT
from ptoref.kernel.scalars import Scalar, integer

_DESTINATION = ":destination_register}"


def call_instruction(recorder: Recorder, form: Form, *arguments: Any) -> Scalar | None:
    """The arguments are its operands as they are written, but for the destination, which is the result."""
    name, syntax = form.name.lower(), form.syntax[0]
    has_result = syntax.endswith(_DESTINATION) and syntax.rpartition(" ")[2].startswith("->")
    if syntax.count(_DESTINATION) > has_result or syntax.count(":source_register}") > len(TRANSIENT):
        raise KernelError(
            f"a kernel cannot call {name}: it may read {len(TRANSIENT)} registers, and write one, last and after ->"
        )
    parts = parse_template(recorder.isa, form, syntax.rpartition(" ")[0].rstrip(",") if has_result else syntax)
    names = [field.name for field in form.fields[: len(form.fields) - has_result]]
    if len(arguments) != len(names):
        raise KernelError(f"the call is {name}({', '.join(names)}), but it is given {len(arguments)}")

    text, given, operands = "", iter(arguments), list[ir.Operand]()
    for part in parts:
        if isinstance(part, str):
            text += part
        elif isinstance(part, Named):
            text += f"{{{len(operands)}}}"
            operands.append(integer(recorder, next(given)))
        elif isinstance(part, Number):
            text += str(_immediate(part.field, next(given)))
    recorder.note_write(None)  # Its ASL may store.
    result = ir.Register() if has_result else None
    recorder.add(ir.Compute(text, tuple(operands), result, here(), has_effects=True))
    return Scalar(recorder, result) if result else None


def _immediate(field: Field, value: Any) -> int:
    if not isinstance(value, Integral) or int(value) not in field.values:
        held = f"{field.values[0]} to {field.values[-1]}"
        raise KernelError(f"{field.name} is {value!r}; it must be a number from {held}, known before the run")
    return int(value)
