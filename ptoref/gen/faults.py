"""Deliberate faults. Each comes from a legal test with one small change, or from an instruction that can only fault."""

import re

from ptoref.errors import InputError
from ptoref.gen import scalars, subjects, traps
from ptoref.gen.corruption import corrupt
from ptoref.gen.fragment import REACH, Context, Fragment
from ptoref.gen.repertoire import Subject
from ptoref.gen.trials import Faulted, Rejected
from ptoref.machine.bindings import Selection
from ptoref.machine.records import Fault

_PROPOSALS = 400
_PROPOSALS_FOR_A_GOAL = 40  # After so many, a fault of any kind will do.
_PAGE_FAULTS = ("DataPage", "InstructionPage")
_MOST_ELEMENTS = 24
_PARTICULARS = re.compile(r"\S*[0-9A-Z]\S*| ")  # Without its numbers and names, a fault's message is that of its rule.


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
    """Adds a fault, and a handler that returns from it. It favours the rules that the program has yet to break."""
    rng, context = fragment.rng, fragment.context
    if is_of_handlers := rng.chance(0.06):
        rng.pick((traps.service, traps.resumed, traps.resumed))(fragment)
    else:
        traps.abandoned(fragment, _write_likely_fault)
    with fragment.draft.machine.taking_traps() as record:
        fragment.run()
    if not record.latest or not _is_real(context, fault := record.latest[0]):
        raise Rejected("it does not fault")
    rule = _PARTICULARS.sub("", fault.message.partition(": ")[2])
    if not is_of_handlers and not rng.chance(1 / (1 + context.broken_rules[rule]) ** 2):
        raise Rejected("the program has broken that rule before")
    fragment.draft.require_no_damage()
    context.broken_rules[rule] += 1
    return fault


def mark_end_of_memory(fragment: Fragment) -> None:
    """If the RAM ends with the program, puts data there for accesses that just fit, and for those that just do not."""
    stop = fragment.options.addresses.stop
    if fragment.options.ram == stop and fragment.draft.space.is_free(stop - REACH, REACH):
        fragment.place_at(stop - REACH, scalars.noise(fragment, REACH))
        fragment.context.end_of_memory = stop


def _goals(context: Context) -> list[str]:
    """Some kinds of fault to try for. Without them, nearly all faults would be of the commonest kind."""
    kinds = [label.removeprefix("Fault_") for label in context.draft.asl.program.labels("FaultKind")]
    return sorted(context.rng.shuffled(kinds), key=lambda kind: kind not in context.holes)[: len(kinds) // 4]


def _is_real(context: Context, fault: Fault) -> bool:
    """The draft's memory ends with the program, so it has page faults that a run with more memory would not have."""
    return context.options.ram == context.options.addresses.stop or fault.name not in _PAGE_FAULTS


def _write_likely_fault(fragment: Fragment) -> None:
    rng, repertoire, first = fragment.rng, fragment.repertoire, len(fragment.code)
    if (prone := subjects.prone_to_faults(repertoire)) and rng.chance(0.15):
        subject = rng.pick(prone)
    else:
        pools = subjects.pools(repertoire, can_fault=True)
        subject = subjects.pick(fragment.context, pools + [pools[0]] * 4)  # Tile operations have most of the rules.
    fragment.title, fragment.most_elements = f"{subject.name}, a near miss", min(fragment.most_elements, _MOST_ELEMENTS)
    if (end := fragment.context.end_of_memory) and _accesses_memory(subject) and rng.chance(0.5):
        with fragment.aimed_at(end - rng.pick((0, 8))):
            subjects.write_test(fragment, subject)
    elif isinstance(subject, Selection) and rng.chance(0.8):
        subjects.write_test(fragment, subject, is_nudged=True)
    else:
        subjects.write_test(fragment, subject)
        if not repertoire.always_faults(subject) and rng.chance(0.9):
            corrupt(fragment, first, subject)


def _accesses_memory(subject: Subject) -> bool:
    if isinstance(subject, Selection):
        return "address" in subject.operation.operands
    return scalars.accesses_memory(subject)
