"""Makes one small change to the code of a test, which is then likely to break one rule."""

from functools import cache

from ptoref.gen import scalars
from ptoref.gen.code import Instruction, Label, legal_values
from ptoref.gen.fragment import REGISTERS, Fragment
from ptoref.gen.repertoire import Repertoire, Subject, can_stand_alone
from ptoref.isa import Form
from ptoref.machine.roles import Role, role_of_form


def corrupt(fragment: Fragment, first: int, subject: Subject) -> None:
    """The test starts at item `first` of the code."""
    rng = fragment.rng
    fragment.stop()
    code = {n: item for n, item in enumerate(fragment.code) if n >= first and isinstance(item, Instruction)}
    places = list(code)
    if isinstance(subject, Form):
        likely = [n for n in places if code[n].form is subject]
    else:  # The block under test comes last.
        likely = places[places.index(max(n for n in places if role_of_form(code[n].form) is Role.HEADER)) :]
    place = rng.pick(likely if likely and rng.chance(0.8) else places)
    changes = [_drop, _repeat, _swap, _intrude, _intrude, _change_block, _change_field, _change_field]
    changes += [_change_operand] * (4 if not code[place].form.is_command or can_stand_alone(code[place].form) else 0)
    rng.pick(changes)(fragment, place, code[place])


def _drop(fragment: Fragment, place: int, victim: Instruction) -> None:
    del fragment.code[place]


def _repeat(fragment: Fragment, place: int, victim: Instruction) -> None:
    fragment.code.insert(place, victim)


def _swap(fragment: Fragment, place: int, victim: Instruction) -> None:
    if isinstance(before := fragment.code[place - 1], Instruction) and place:
        fragment.code[place - 1 : place + 1] = victim, before


@cache
def _intruders(repertoire: Repertoire) -> list[list[Form]]:
    """The chosen forms that care where they stand, in groups that are equally likely."""
    headers = [form for form in repertoire.forms if form.is_command and form.name.startswith(("B.", "C.B."))]
    others = [form for form in repertoire.forms if not form.is_command]
    by_admission = [
        [form for form in others if repertoire.admissions[form.name] == admission]
        for admission in sorted({repertoire.admissions[form.name] for form in others})
    ]
    return [group for group in [headers] * len(by_admission) + by_admission if group]


def _intrude(fragment: Fragment, place: int, victim: Instruction) -> None:
    """Puts a command or a scalar instruction of any kind beside the victim."""
    rng = fragment.rng
    if groups := _intruders(fragment.repertoire):
        form = rng.pick(rng.pick(groups))
        fields = {field.name: scalars.field_value(fragment, form, field.name) for field in form.fields}
        fields |= {name: rng.pick(fragment.free_registers) for name in scalars.register_fields(form, "destination")}
        fragment.code.insert(place + rng.bits(1), Instruction(form, {**fields}))


def _change_block(fragment: Fragment, place: int, victim: Instruction) -> None:
    """Has the victim stand in a block of another kind, or in none."""
    stray = Fragment(fragment.context)
    if fragment.rng.chance(0.4):
        stray.emit("C.BSTOP")
    else:
        stray.start_at_once(fragment.any_of("C.BSTART.STD", "C.BSTART.FP", "C.BSTART.SYS"))
    fragment.code[place:place] = stray.code


def _change_field(fragment: Fragment, place: int, victim: Instruction) -> None:
    if not victim.form.fields:
        return
    rng = fragment.rng
    field = rng.pick(victim.form.fields)
    name = next((key for key in victim.fields if field.name in key.split(",")), field.name)
    values, old = victim.form.field(name).values, victim.fields.get(name, 0)
    if isinstance(old, Label):
        victim.fields[name] = rng.pick(fragment.options.addresses) | 1
    else:
        step, any_value = values.step, rng.pick((values, legal_values(victim.form, name)))
        near = [each for each in (old + step, old - step, old ^ step << rng.below(field.width)) if each in values]
        victim.fields[name] = rng.pick([*near, any_value[rng.below(len(any_value))]])


def _change_operand(fragment: Fragment, place: int, victim: Instruction) -> None:
    """Adds a little to a register that the victim reads, or takes a little from it."""
    rng, named = fragment.rng, (victim.fields.get(name) for name in scalars.register_fields(victim.form, "source"))
    if registers := [each for each in named if isinstance(each, int) and each in REGISTERS]:
        register, amount = rng.pick(registers), rng.pick((1, 1, 1, 2, 4))
        form = fragment.isa.forms[rng.pick(("ADDI", "SUBI"))]
        fragment.code.insert(place, Instruction(form, {"SrcL": register, "uimm12": amount, "RegDst": register}))
