"""The blocks around an instruction under test. No branch here leads to code that has run, so each test ends."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from fnmatch import fnmatchcase
from functools import cache

from ptoref.gen import blocks, scalars, system
from ptoref.gen.code import Instruction, Label, legal_values, relative_fields, spelled
from ptoref.gen.fragment import PUSH_U, Fragment
from ptoref.gen.linker import Item, NewSection
from ptoref.gen.repertoire import Repertoire, can_stand_alone
from ptoref.isa import Form
from ptoref.isa.extending import ADDED_FAMILY
from ptoref.machine.roles import Role, role_of_form

_FALLING = ("C.BSTART.STD", "C.BSTART.FP", "BSTART.*.FALL")
_CONDITIONS = ("*SETC.[!T]*",)
RESERVING = ("LR.*", "SC.*")
RA = 10
_GRANULE = 64  # the bytes around a reservation
_SAVED = range(2, 24)  # the registers that a frame can hold
_STACK_POINTERS = (1, 2)  # which of them a frame command moves depends on the profile


def write_test(fragment: Fragment, form: Form) -> None:
    _routine(form)(fragment, form)


@contextmanager
def deciding(fragment: Fragment, start: Form, target: Label) -> Iterator[None]:
    """Opens a COND block, and puts the code that sets its condition where the target ISA wants that."""
    if fragment.traits.branches_on_earlier_condition:
        fragment.start()
        yield
        start_toward(fragment, start, target)
    else:
        start_toward(fragment, start, target)
        yield


@cache
def _routine(form: Form) -> Callable[[Fragment, Form], None]:
    if form.family == ADDED_FAMILY:
        return _straight
    return next(routine for pattern, routine in _ROUTINES.items() if fnmatchcase(form.name, pattern))


@cache
def straight_forms(repertoire: Repertoire) -> list[Form]:
    """The chosen forms that may stand in the body of any block."""
    plain = (form for form in repertoire.forms if can_stand_alone(form) and _routine(form) is _straight)
    return [
        form
        for form in plain
        if repertoire.admissions[form.name] != "AdmitSystem" and not repertoire.always_faults(form)
    ]


@cache
def fillers(repertoire: Repertoire) -> list[Form]:
    """The forms that are put at random around the instruction under test. One with many cases is listed often."""
    return [form for form in straight_forms(repertoire) if not form.is_command for _ in range(_weight(form))]


def _weight(form: Form) -> int:
    """Each narrow field that names no register has cases of its own. Those of an access are common to many forms."""
    registers = scalars.register_fields(form, "source") + scalars.register_fields(form, "destination")
    narrow = [field for field in form.fields if field.name not in registers and field.width <= 6]
    return 1 if scalars.accesses_memory(form) else 1 + min(len(narrow), 2)


@cache
def _system_forms(repertoire: Repertoire) -> list[Form]:
    """Those that need a system block. The few that name a system register have many cases, so they come more often."""
    forms = [
        form for form in repertoire.forms if not form.is_command and repertoire.admissions[form.name] == "AdmitSystem"
    ]
    forms = [form for form in forms if not repertoire.always_faults(form) and _routine(form) is _straight]
    return forms + [form for form in forms if "SSRGET" in form.name] * 8


def _fill(fragment: Fragment, most: int = 2, forms: list[Form] | None = None) -> list[int]:
    """Adds a few random instructions, and gives the registers that they write."""
    forms = forms or fillers(fragment.repertoire)
    count = fragment.rng.between(0, most) if forms else 0
    if fragment.rng.chance(0.2):
        read_block_state(fragment, 1)
    return [register for _ in range(count) for register in scalars.instruction(fragment, fragment.rng.pick(forms))]


def read_block_state(fragment: Fragment, count: int) -> None:
    """Pushes so many words that tell of the open block, if LSRGET was chosen. Only some blocks have a target."""
    if fragment.repertoire.forms_like("LSRGET") and fragment.traits.has_block_state:
        start = next((each for each in reversed(fragment.code) if _is_start(each)), None)
        has_target = isinstance(start, Instruction) and bool(relative_fields(start.form) or "BrType" in start.fields)
        for word in fragment.rng.sample((0, 2, 2, 1 if has_target else 2), count):
            fragment.emit("LSRGET", LSR_ID=word, RegDst=PUSH_U)
            fragment.queued[PUSH_U] += 1


def _is_start(item: Item) -> bool:
    return isinstance(item, Instruction) and role_of_form(item.form) is Role.HEADER


def end_by_command(fragment: Fragment) -> None:
    """Ends a block that branches, or a tile block, as compilers do: with an MSET where a BSTART or BSTOP would be."""
    if fragment.repertoire.forms_like("MSET") and fragment.traits.fill_ends_block:
        fragment.emit("MSET")
        fragment.is_open = False


def _straight(fragment: Fragment, form: Form) -> None:
    is_system = fragment.repertoire.admissions[form.name] == "AdmitSystem"
    is_back_to_back = fragment.rng.chance(0.4)
    with fragment.back_to_back() if is_back_to_back else nullcontext():
        fragment.start(fragment.any_of("C.BSTART.SYS", "BSTART.SYS") if is_system else fragment.any_of(*_FALLING))
        most = 3 if is_back_to_back else 8
        written = _fill(fragment, most)
        for _ in range(1 if is_back_to_back or form.is_command else fragment.rng.size(6)):
            written += scalars.instruction(fragment, form)
        written += _fill(fragment, most, _system_forms(fragment.repertoire) if is_system else None)
    if form in fragment.repertoire.forms_like(*RESERVING):
        written += _contend(fragment)
    if is_system and fragment.rng.chance(0.4):
        system.exercise(fragment)
    scalars.keep_results(fragment, sorted(set(written)))


def _contend(fragment: Fragment) -> list[int]:
    """Adds reserving loads and conditional stores, mixed with the fences and stores that may end a reservation."""
    rng, repertoire = fragment.rng, fragment.repertoire
    kinds = [
        forms for pattern in ("LR.*", "SC.*", "SC.*", "FENCE*", "S?I") if (forms := repertoire.forms_like(pattern))
    ]
    fragment.start("C.BSTART.SYS" if repertoire.forms_like("FENCE*") else "C.BSTART.STD")
    granule, written = fragment.place(scalars.noise(fragment, 3 * _GRANULE), _GRANULE) + _GRANULE, []
    for _ in range(14):
        with fragment.aimed_at(granule + rng.pick((0, 0, 0, _GRANULE - 8, -8, _GRANULE))):
            written += scalars.instruction(fragment, rng.pick(rng.pick(kinds)))
    return written


def _start(fragment: Fragment, form: Form) -> None:
    if any(field.name == "BrType" for field in form.fields) and fragment.rng.chance(0.5):
        can_call = spelled(fragment.isa, "transfer", "ICALL") in legal_values(form, "BrType")
        fragment.rng.pick([_indirect, _return] + [_call] * can_call)(fragment, form)
    else:
        fragment.start(form, **{field.name: fragment.rng.bits(1) for field in form.fields if field.width == 1})
        _fill(fragment)


def _stop(fragment: Fragment, form: Form) -> None:
    fragment.start()
    _fill(fragment)
    fragment.emit(form)
    fragment.is_open = False


def _header(fragment: Fragment, form: Form) -> None:
    fragment.start()
    fragment.emit(form, **scalars.operands(fragment, form))
    read_block_state(fragment, 2)
    _fill(fragment)


def start_toward(fragment: Fragment, form: Form, *targets: Label) -> None:
    fragment.start(form, **dict(zip(relative_fields(form), targets, strict=True)))
    start, (field, (_, scale, _)) = fragment.code[-1], next(iter(relative_fields(form).items()))
    assert isinstance(start, Instruction)
    start.stretch = fragment.traits.stretch(form, field, scale)


def count_turn(fragment: Fragment, counter: int, turns: int, top: Label) -> None:
    """Ends a loop, whose counter is in memory and counts down from 0."""
    (register,) = fragment.unused_registers(1)
    with deciding(fragment, fragment.any_of("BSTART.COND", "*.COND"), top):
        fragment.load(register, counter)
        fragment.emit("SUBI", SrcL=register, uimm12=1, RegDst=register)
        fragment.store(register, counter)
        fragment.emit("SETC.NEI", SrcL=register, simm12=-turns)


def _skipped_block(fragment: Fragment, target: Label) -> None:
    """Adds a block that changes a register, memory and perhaps a hand, and then a target that reads all those."""
    rng, slot = fragment.rng, fragment.slot()
    harmed, copy = fragment.unused_registers(2)
    if rng.chance(0.1):
        end_by_command(fragment)
    fragment.start()
    fragment.set(harmed, rng.bits(32))
    fragment.store(harmed, slot)
    # In code that runs again, a tile that comes only in some turns would change the names of the others.
    if (
        fragment.repertoire.operations
        and fragment.options.recycle_tiles
        and not fragment.context.depth
        and rng.chance(0.5)
    ):
        blocks.BlockWriter(fragment).disturb_a_hand()
    if rng.chance(0.5):
        fragment.move_away(target)
    else:
        fragment.stop()
        fragment.mark(target)
    fragment.start()
    fragment.load(copy, slot)
    scalars.keep_results(fragment, [harmed, copy])


def _direct(fragment: Fragment, form: Form) -> None:
    start_toward(fragment, form, target := Label())
    scalars.keep_results(fragment, fragment.registers(fragment.rng.bits(32)))
    _fill(fragment)
    _skipped_block(fragment, target)


def _conditional(fragment: Fragment, form: Form) -> None:
    start = form if form.is_command else fragment.any_of("BSTART.COND", "*.COND")
    with deciding(fragment, start, target := Label()):
        _fill(fragment)
        _set_condition(fragment, fragment.any_of("SETC.NEI", *_CONDITIONS) if form.is_command else form)
    _fill(fragment, 1)
    _skipped_block(fragment, target)


def _set_condition(fragment: Fragment, test: Form) -> None:
    immediate = next((field.name for field in test.fields if "imm" in field.name), None)
    if fragment.context.counters and "SrcL" in test.row["fields"] and fragment.rng.chance(0.6):
        _compare_with_counter(fragment, test, immediate)
    elif immediate and fragment.rng.chance(0.6):  # A random register is seldom near an immediate.
        value, shift = scalars.field_value(fragment, test, immediate), scalars.field_value(fragment, test, "shamt")
        near = (value << shift) + fragment.rng.pick((-1, 0, 0, 1))
        fragment.emit(test, **scalars.operands(fragment, test, {"SrcL": near}) | {immediate: value, "shamt": shift})
    else:
        scalars.instruction(fragment, test)


def _compare_with_counter(fragment: Fragment, test: Form, immediate: str | None) -> None:
    """Tests a loop's counter, so that the branch goes one way in some turns and the other way in others."""
    turn = -fragment.rng.below(4)
    fields = scalars.operands(fragment, test, {"SrcR": turn})
    if immediate and turn in legal_values(test, immediate):
        fields |= {immediate: turn, "shamt": 0}
    (register,) = [each for each in fragment.unused_registers(2) if each != fields.get("SrcR")][:1]
    fragment.load(register, fragment.rng.pick(fragment.context.counters))
    fragment.emit(test, **fields | {"SrcL": register})


def _start_by(fragment: Fragment, form: Form, transfer: str) -> None:
    fragment.start_at_once(form, **{field.name: spelled(fragment.isa, "transfer", transfer) for field in form.fields})


def start_return(fragment: Fragment, form: Form) -> None:
    _start_by(fragment, form, "RET")
    if fragment.traits.indirect_block_sets_own_target:
        fragment.emit(fragment.any_of("SETC.TGT", "C.SETC.TGT"), SrcL=RA)


@contextmanager
def _pointed_at(fragment: Fragment, setter: Form, target: Label) -> Iterator[None]:
    """Sets the target of the indirect block that the caller opens inside this `with`."""
    fragment.start(fragment.any_of(*_FALLING))
    if fragment.traits.indirect_block_sets_own_target:
        yield
    fragment.emit(setter, **scalars.operands(fragment, setter, {"SrcL": target}))
    if not fragment.traits.indirect_block_sets_own_target:
        yield


def _indirect(fragment: Fragment, form: Form) -> None:
    with _pointed_at(
        fragment, fragment.any_of("SETC.TGT", "C.SETC.TGT") if form.is_command else form, target := Label()
    ):
        _start_by(fragment, form if form.is_command else fragment.any_of("C.BSTART.STD", "*.IND"), "IND")
    _fill(fragment)
    _skipped_block(fragment, target)


def _set_return(fragment: Fragment, form: Form, target: Label) -> None:
    fragment.emit(form, **dict.fromkeys(relative_fields(form), target))


def _return(fragment: Fragment, form: Form) -> None:
    fragment.start()
    _set_return(fragment, fragment.any_of("SETRET", "*SETRET") if form.is_command else form, target := Label())
    start_return(fragment, form if form.is_command else fragment.any_of("C.BSTART.STD", "BSTART.*.RET"))
    _skipped_block(fragment, target)


def call(fragment: Fragment, form: Form, function: Label) -> Label:
    """Adds a call. The function returns to the label that this gives, which the caller must mark."""
    back = Label()
    relative = relative_fields(form)
    is_direct = form.name.endswith(".CALL")
    if is_direct:
        start_toward(fragment, form, *(function, back)[: len(relative)])
    else:
        with _pointed_at(fragment, fragment.any_of("SETC.TGT", "C.SETC.TGT"), function):
            if relative:
                fragment.start_at_once(form, **dict.fromkeys(relative, back))
            else:
                _start_by(fragment, form, "ICALL")
    if len(relative) == is_direct:  # The form has no field for the return address.
        _set_return(fragment, fragment.any_of("SETRET", "*SETRET"), back)
    fragment.stop()
    return back


def _call(fragment: Fragment, form: Form) -> None:
    function, end = Label(), Label()
    fragment.mark(call(fragment, form, function))
    fragment.jump(end)
    (fragment.new_section if fragment.rng.chance(0.6) else fragment.mark)(function)
    start_return(fragment, fragment.any_of("C.BSTART.STD", "BSTART.*.RET"))
    _fill(fragment)
    _skipped_block(fragment, end)


def _jump_over(fragment: Fragment, target: Label, may_move: bool = False) -> None:
    """Adds an instruction for a jump to skip, and then the target. The block stays open, as it does at a jump."""
    fragment.registers(fragment.rng.bits(32))
    fragment.code.append(NewSection(target) if may_move and fragment.rng.chance(0.5) else target)


def _jump(fragment: Fragment, form: Form) -> None:
    fragment.start()
    fragment.emit(form, **dict.fromkeys(relative_fields(form), target := Label()))
    _jump_over(fragment, target, may_move=True)


def _branch(fragment: Fragment, form: Form) -> None:
    if "SrcL" not in (field.name for field in form.fields):  # The form tests an earlier SETC.
        fragment.start()
        _set_condition(fragment, fragment.any_of("SETC.NEI", *_CONDITIONS))
    fragment.start()
    fragment.emit(form, **scalars.operands(fragment, form) | dict.fromkeys(relative_fields(form), target := Label()))
    _jump_over(fragment, target)


def _jump_by_register(fragment: Fragment, form: Form) -> None:
    fragment.start()
    fields = scalars.operands(fragment, form, {"SrcL": (after := Label())})
    fragment.emit(form, **fields | {"simm12": fragment.repertoire.support["HL.LIU"].length // 2})
    fragment.mark(after)
    _jump_over(fragment, Label())


def _frame_fields(form: Form) -> list[str]:
    return [next(f.name for f in form.fields if f.name.endswith(ending)) for ending in ("Begin", "End", "uimm")]


def _frame(fragment: Fragment, form: Form) -> None:
    rng, entry = fragment.rng, fragment.isa.forms["FENTRY"]
    leave = fragment.any_of("FEXIT", "FRET.*") if form is entry else form
    first, last = (rng.pick([n for n in legal_values(leave, name) if n in _SAVED]) for name in _frame_fields(leave)[:2])
    size = 8 * ((last - first) % len(_SAVED) + 1 + rng.below(3))
    bottom, target = fragment.reserve(size), Label()

    fragment.start()
    if leave.name != "FEXIT":
        _set_return(fragment, fragment.isa.forms["SETRET"], target)
    for each, stack in ((entry, bottom + size), (leave, bottom)):
        for register in _STACK_POINTERS:
            fragment.set(register, stack)
        fragment.emit(each, **dict(zip(_frame_fields(each), (first, last, size), strict=True)))
        fragment.set(rng.pick([n for n in _SAVED if n in fragment.free_registers]), rng.bits(32))
    fragment.mark(target)
    fragment.start_at_once("C.BSTART.STD")  # On some targets a return must land on the start of a block.


# The first pattern that matches a form's name says which function writes its test.
_ROUTINES: dict[str, Callable[[Fragment, Form], None]] = {
    "*.COND": _conditional,
    _CONDITIONS[0]: _conditional,
    "*.DIRECT": _direct,
    "*.IND": _indirect,
    "*SETC.TGT": _indirect,
    "BSTART.*.RET": _return,
    "*SETRET": _return,
    "*BSTART.*CALL": _call,
    "*BSTART.*": _start,
    "B.HINT.TRACE": lambda fragment, form: fragment.rng.pick((_start, _header))(fragment, form),  # Targets differ.
    "*BSTOP": _stop,
    "B.[CH]*": _header,
    "B.*": _branch,
    "J": _jump,
    "JR": _jump_by_register,
    "FENTRY": _frame,
    "FEXIT": _frame,
    "FRET.*": _frame,
    "*": _straight,
}
