"""What a test can be of: a tile operation, or any other form of instruction."""

from functools import cache

from ptoref.gen import control, proposals
from ptoref.gen.blocks import BlockWriter
from ptoref.gen.draft import TileId
from ptoref.gen.fragment import Context, Fragment
from ptoref.gen.repertoire import Repertoire, Subject, can_stand_alone
from ptoref.isa import Form
from ptoref.machine.bindings import Selection

_PRONE_TO_RARE_FAULTS = ("ASSERT", "B.CATR", "JR", "SETC.TGT")


@cache
def pools(repertoire: Repertoire, can_fault: bool) -> list[list[Subject]]:
    """Groups of subjects that are equally likely. Tile operations get half of the tests, however few they are."""
    forms = [form for form in repertoire.forms if can_stand_alone(form)]
    commands, fillers = [form for form in forms if form.is_command], set(control.fillers(repertoire))
    # A filler comes in the tests of other forms too, so a form that is none needs more tests of its own.
    scalar_forms = [form for form in forms if not form.is_command for _ in range(1 if form in fillers else 8)]
    operations = [each for each in repertoire.operations for _ in range(_weight(each, len(repertoire.operations)))]
    groups = (operations, operations, operations, commands, scalar_forms, scalar_forms)
    return [[each for each in group if can_fault or not repertoire.always_faults(each)] for group in groups]


def _weight(selection: Selection, operations: int) -> int:
    """An operation that has a second type has many more cases to test, and one that converts has the most."""
    if (selection.operation.like or selection.name) == "TCVT":
        return max(operations // 5, 2)
    return 2 if "DataType" in selection.operation.attributes else 1


@cache
def prone_to_faults(repertoire: Repertoire) -> list[Subject]:
    chosen = {each.name for pool in pools(repertoire, can_fault=True) for each in pool}
    everything: list[Subject] = [*repertoire.operations, *repertoire.forms]
    prone = (each for each in everything if repertoire.always_faults(each) or each.name in _PRONE_TO_RARE_FAULTS)
    return [each for each in prone if each.name in chosen]


def pick(context: Context, groups: list[list[Subject]]) -> Subject:
    """Favours the holes in the coverage, if there is any to aim at."""
    rng = context.rng
    if context.holes and rng.chance(0.8):
        aimed = [[each for each in group if each.name in context.holes] for group in groups]
        groups = aimed if any(aimed) else groups
    return rng.pick(rng.pick([group for group in groups if group]))


def write_test(fragment: Fragment, subject: Subject) -> list[TileId]:
    """Gives the tiles that the subject writes."""
    if fragment.rng.chance(0.12):
        fragment.move_away()
    if isinstance(subject, Form):
        control.write_test(fragment, subject)
        return []
    fragment.most_elements = proposals.elements_for(fragment)
    return BlockWriter(fragment).write_test(proposals.propose(fragment, subject))
