"""What a test can be of: a tile operation, or any other form of instruction."""

from functools import cache

from ptoref.gen import control, nudges, proposals
from ptoref.gen.blocks import BlockWriter
from ptoref.gen.draft import TileId
from ptoref.gen.fragment import Context, Fragment
from ptoref.gen.repertoire import Repertoire, Subject, can_stand_alone, needs_feature_map
from ptoref.isa import Form
from ptoref.machine.bindings import Selection

_PRONE_TO_RARE_FAULTS = ("ASSERT", "B.CATR", "JR", "SETC.TGT", "MSET", "MCOPY", "DMA", "TLB.*", "FRET.*", "*SSR*")
_LARGE_GROUP = 15  # operations


@cache
def pools(repertoire: Repertoire, can_fault: bool) -> list[list[Subject]]:
    """Groups of subjects that are equally likely. Tile operations get half of the tests, however few they are."""
    forms = [form for form in repertoire.forms if can_stand_alone(form)]
    # The many forms of BSTART and BSTOP come in other tests too.
    commands = [form for form in forms if form.is_command for _ in range(1 if "BST" in form.name else 3)]
    fillers = set(control.fillers(repertoire)) - set(repertoire.forms_like(*control.RESERVING))
    # A filler comes in the tests of other forms too, so a form that is none needs more tests of its own.
    scalar_forms = [form for form in forms if not form.is_command for _ in range(1 if form in fillers else 8)]
    operations = [each for each in repertoire.operations for _ in range(_weight(each, repertoire))]
    groups = (operations, operations, operations, commands, scalar_forms, scalar_forms)
    return [[each for each in group if can_fault or not repertoire.always_faults(each)] for group in groups]


def _weight(selection: Selection, repertoire: Repertoire) -> int:
    """The operations of a large group have much in common. Conversions, functions and maps have many cases."""
    operation, chosen = selection.operation, repertoire.operations
    weight = 2 if sum(each.operation.group == operation.group for each in chosen) < _LARGE_GROUP else 1
    if (operation.like or selection.name) == "TCVT":
        return weight * max(len(chosen) // 5, 2)
    if operation.engine == "SFU" and operation.group.startswith("elementwise"):
        return 3 * weight
    return weight * (4 if needs_feature_map(selection) else 2 if "DataType" in operation.attributes else 1)


@cache
def prone_to_faults(repertoire: Repertoire) -> list[Subject]:
    chosen = {each.name for pool in pools(repertoire, can_fault=True) for each in pool}
    everything: list[Subject] = [*repertoire.operations, *repertoire.forms]
    named = repertoire.forms_like(*_PRONE_TO_RARE_FAULTS)
    prone = (each for each in everything if repertoire.always_faults(each) or each in named)
    return [each for each in prone if each.name in chosen]


def pick(context: Context, groups: list[list[Subject]]) -> Subject:
    """Favours the holes in the coverage, if there is any to aim at."""
    rng = context.rng
    if context.holes and rng.chance(0.8):
        aimed = [[each for each in group if each.name in context.holes] for group in groups]
        groups = aimed if any(aimed) else groups
    return rng.pick(rng.pick([group for group in groups if group]))


def write_test(fragment: Fragment, subject: Subject, is_nudged: bool = False) -> list[TileId]:
    """Gives the tiles that the subject writes."""
    rng = fragment.rng
    if rng.chance(0.12):
        fragment.move_away()
    if isinstance(subject, Form):
        control.write_test(fragment, subject)
        return []
    if fragment.most_elements == fragment.options.max_elements:
        fragment.most_elements = proposals.elements_for(fragment)
    block = proposals.propose(fragment, subject)
    # A nudge could send an access anywhere, or use commands that a simple core lacks.
    is_safe = "address" not in subject.operation.operands and fragment.repertoire.has_all_commands
    if is_nudged or (is_safe and rng.chance(0.2)):
        nudges.nudge(fragment, block)
    results = BlockWriter(fragment).write_test(block)
    if rng.chance(0.1):
        control.read_block_state(fragment, 1)
    if rng.chance(0.03):
        control.end_by_command(fragment)
    return results
