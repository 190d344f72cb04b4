"""Deliberate faults. Each comes from a legal test with one small change, or from an instruction that can only fault."""

from ptoref.errors import InputError
from ptoref.gen import subjects, traps
from ptoref.gen.code import Instruction, Label
from ptoref.gen.fragment import Context, Fragment
from ptoref.gen.linker import Item
from ptoref.gen.trials import Faulted, Rejected
from ptoref.machine.records import Fault

_PROPOSALS = 400
_PROPOSALS_FOR_A_GOAL = 40  # After so many, a fault of any kind will do.
_PAGE_FAULTS = ("DataPage", "InstructionPage")


def add_final_fault(context: Context) -> Fault:
    """Adds the code with which the program ends."""
    draft, goals = context.draft, _goals(context)
    for tried in range(_PROPOSALS if any(subjects.pools(context.repertoire, can_fault=True)) else 0):
        known = len(draft.parts)
        try:
            _write_likely_fault(fragment := Fragment(context))
            fragment.run()
        except Faulted as faulted:
            fault = faulted.fault
            is_here = any(
                each.is_code and 0 <= fault.pc - each.address < len(each.bytes) for each in draft.parts[known:]
            )
            if is_here and _is_real(context, fault) and (fault.name in goals or tried > _PROPOSALS_FOR_A_GOAL):
                return fault
        except Rejected:
            pass
        draft.undo()
    raise InputError("nothing that was chosen could be made to fault")


def add_trap(fragment: Fragment) -> Fault:
    """Adds a fault, and a handler that returns from it."""
    traps.fault_and_return(fragment, _write_likely_fault)
    with fragment.draft.machine.taking_traps() as record:
        fragment.run()
    if not record.latest or not _is_real(fragment.context, record.latest[0]):
        raise Rejected("it does not fault")
    fragment.draft.require_no_damage()
    return record.latest[0]


def _goals(context: Context) -> list[str]:
    """Some kinds of fault to try for. Without them, nearly all faults would be of the commonest kind."""
    kinds = [label.removeprefix("Fault_") for label in context.draft.asl.program.labels("FaultKind")]
    return sorted(context.rng.shuffled(kinds), key=lambda kind: kind not in context.holes)[: len(kinds) // 4]


def _is_real(context: Context, fault: Fault) -> bool:
    """The draft's memory ends with the program, so it has page faults that a run with more memory would not have."""
    return context.options.ram == context.options.addresses.stop or fault.name not in _PAGE_FAULTS


def _write_likely_fault(fragment: Fragment) -> None:
    rng, repertoire, first = fragment.rng, fragment.repertoire, len(fragment.code)
    if (prone := subjects.prone_to_faults(repertoire)) and rng.chance(0.2):
        subject = rng.pick(prone)
    else:
        subject = subjects.pick(fragment.context, subjects.pools(repertoire, can_fault=True))
    is_corrupted = rng.chance(0.8) and not repertoire.always_faults(subject)
    fragment.title = subject.name + ", corrupted" * is_corrupted
    subjects.write_test(fragment, subject)
    if is_corrupted:
        _corrupt(fragment, first)


def _corrupt(fragment: Fragment, first: int) -> None:
    """Drops or repeats one instruction from `first` on, or changes one of its fields."""
    rng = fragment.rng
    fragment.stop()
    places = [n for n, item in enumerate(fragment.code) if n >= first and isinstance(item, Instruction)]
    place = places[-rng.size(len(places))]  # What is under test comes last.
    if rng.chance(0.3):
        place = rng.pick(places)
    pointers = [n for n in places if _makes_pointer(fragment.code[n])]
    if pointers and rng.chance(0.5):
        place = rng.pick(pointers)
    victim = fragment.code[place]
    assert isinstance(victim, Instruction)
    how = rng.below(8)
    if how == 0:
        del fragment.code[place]
    elif how == 1:
        fragment.code.insert(place, victim)
    elif victim.form.fields:
        field = rng.pick(victim.form.fields)
        name = next((key for key in victim.fields if field.name in key.split(",")), field.name)
        values, old = victim.form.field(name).values, victim.fields.get(name, 0)
        if isinstance(old, Label):
            victim.fields[name] = rng.pick(fragment.options.addresses) | 1
        else:
            victim.fields[name] = values[rng.below(len(values))] if how % 2 else old ^ values.step << rng.below(2)


def _makes_pointer(item: Item) -> bool:
    return isinstance(item, Instruction) and isinstance(item.fields.get("uimm32"), Label)
