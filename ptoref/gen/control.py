"""The blocks around an instruction under test. No branch here leads to code that has run, so each test ends."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from fnmatch import fnmatchcase
from functools import cache

from ptoref.gen import blocks, hints, scalars
from ptoref.gen.code import Instruction, Label, legal_values, relative_fields, spelled
from ptoref.gen.linker import Leap
from ptoref.gen.menu import Menu
from ptoref.gen.piece import Piece
from ptoref.isa import Form
from ptoref.isa.extending import ADDED_FAMILY
from ptoref.machine.bindings import Selection

Subject = Form | Selection

_PRONE = ("ASSERT", "B.CATR", "JR", "SETC.TGT")  # to the rarer faults
_FALLING = ("C.BSTART.STD", "C.BSTART.FP", "BSTART.*.FALL")
_CONDITIONS = ("*SETC.[!T]*",)
RA = 10
_SAVED = range(2, 24)  # the registers that a frame can hold
_STACK_POINTERS = (1, 2)  # which of them a frame command moves depends on the profile

# These can only fault, or they need a trap to return from.
FAULTING = ("ACRC", "ACRE", "EBREAK", "C.EBREAK")


def exercise(piece: Piece, form: Form) -> None:
    _routine(form)(piece, form)


@cache
def subjects(menu: Menu, can_fault: bool) -> list[list[Subject]]:
    """What can be tested, in pools that are equally likely. Tile operations get half, however few they are."""
    forms = [form for form in menu.forms if can_stand_alone(form)]
    operations, commands, scalar_forms = (
        [each for each in pool if can_fault or not always_faults(each, menu)]
        for pool in (menu.operations, [f for f in forms if f.is_command], [f for f in forms if not f.is_command])
    )
    operations += [each for each in operations if _has_many_modes(each)]
    return [operations, operations, operations, commands, scalar_forms, scalar_forms]


def _has_many_modes(subject: Subject) -> bool:
    """Such an operation is twice as likely as another."""
    return isinstance(subject, Selection) and "DataType" in subject.operation.attributes


@cache
def prone_to_faults(menu: Menu) -> list[Subject]:
    chosen = dict.fromkeys(each.name for pool in subjects(menu, can_fault=True) for each in pool)
    everything: list[Subject] = [*menu.operations, *menu.forms]
    return [each for each in everything if each.name in chosen and (always_faults(each, menu) or each.name in _PRONE)]


def always_faults(subject: Subject, menu: Menu) -> bool:
    if isinstance(subject, Form):
        return subject.refused or subject.name in FAULTING or menu.is_refused(subject.name)
    return (hints.needs_descriptor(subject) and not menu.has_feature_map) or menu.is_refused(subject.name)


def can_stand_alone(form: Form) -> bool:
    """The commands that bind operands are tested with the tile operations."""
    return not form.is_command or not form.name.startswith(("B.DATR", "B.DIM", "B.FPATR", "B.IO", "C.B.DIM"))


@contextmanager
def deciding(piece: Piece, start: Form, target: Label) -> Iterator[None]:
    """Opens a COND block, and puts the code that sets its condition where the target ISA wants that."""
    if piece.traits.branches_on_earlier_condition:
        piece.start()
        yield
        _start_toward(piece, start, target)
    else:
        _start_toward(piece, start, target)
        yield


@cache
def _routine(form: Form) -> Callable[[Piece, Form], None]:
    if form.family == ADDED_FAMILY:
        return _straight
    return next(routine for pattern, routine in _ROUTINES.items() if fnmatchcase(form.name, pattern))


@cache
def straight_forms(menu: Menu) -> list[Form]:
    """Those that may stand in the body of any block."""
    plain = (form for form in menu.forms if can_stand_alone(form) and _routine(form) is _straight)
    return [form for form in plain if menu.admissions[form.name] != "AdmitSystem" and not always_faults(form, menu)]


@cache
def _fillers(menu: Menu) -> list[Form]:
    return [form for form in straight_forms(menu) if not form.is_command]


def _fill(piece: Piece, most: int = 2) -> list[int]:
    fillers = _fillers(piece.menu)
    count = piece.dice.between(0, most) if fillers else 0
    return [register for _ in range(count) for register in scalars.instruction(piece, piece.dice.pick(fillers))]


def _straight(piece: Piece, form: Form) -> None:
    is_system = piece.menu.admissions[form.name] == "AdmitSystem"
    packs = piece.dice.chance(0.4)
    with piece.packed() if packs else nullcontext():
        piece.start(piece.any_of("C.BSTART.SYS", "BSTART.SYS") if is_system else piece.any_of(*_FALLING))
        most = 3 if packs else 8
        written = _fill(piece, most) + scalars.instruction(piece, form) + _fill(piece, most)
    if form.name.startswith(("LR.", "SC.")):
        written += _contend(piece)
    scalars.keep_results(piece, sorted(set(written)))


def _contend(piece: Piece) -> list[int]:
    """Reserves some bytes and stores to them conditionally, among the things that may end a reservation."""
    dice, menu = piece.dice, piece.menu
    kinds = [forms for pattern in ("LR.*", "SC.*", "SC.*", "FENCE*", "S?I") if (forms := menu.like(pattern))]
    piece.start("C.BSTART.SYS" if menu.like("FENCE*") else "C.BSTART.STD")
    with piece.aimed_at(piece.place(scalars.noise(piece, 32)) + 8):
        return [each for _ in range(10) for each in scalars.instruction(piece, dice.pick(dice.pick(kinds)))]


def _start(piece: Piece, form: Form) -> None:
    if any(field.name == "BrType" for field in form.fields) and piece.dice.chance(0.5):
        can_call = spelled(piece.isa, "transfer", "ICALL") in legal_values(form, "BrType")
        piece.dice.pick([_indirect, _return] + [_call] * can_call)(piece, form)
    else:
        piece.start(form, **{field.name: piece.dice.bits(1) for field in form.fields if field.width == 1})
        _fill(piece)


def _stop(piece: Piece, form: Form) -> None:
    piece.start()
    _fill(piece)
    piece.emit(form)
    piece.is_open = False


def _header(piece: Piece, form: Form) -> None:
    piece.start()
    piece.emit(form, **scalars.operands(piece, form))
    _fill(piece)


def _start_toward(piece: Piece, form: Form, *targets: Label) -> None:
    piece.start(form, **dict(zip(relative_fields(form), targets, strict=True)))
    start, (field, (_, scale, _)) = piece.code[-1], next(iter(relative_fields(form).items()))
    assert isinstance(start, Instruction)
    start.stretch = piece.traits.stretch(form, field, scale)


def _skipped_block(piece: Piece, target: Label) -> None:
    """It harms a register, memory and perhaps a hand. The code at the target then reads what it would have harmed."""
    dice, slot = piece.dice, piece.slot()
    harmed, copy = piece.unused_registers(2)
    piece.start()
    piece.set(harmed, dice.bits(32))
    piece.store(harmed, slot)
    # In code that runs again, a tile that comes only in some turns would change the names of the others.
    if piece.menu.operations and piece.options.recycle_tiles and not piece.context.depth and dice.chance(0.5):
        blocks.Writer(piece).disturb_a_hand()
    if dice.chance(0.5):
        piece.move_away(target)
    else:
        piece.stop()
        piece.mark(target)
    piece.start()
    piece.load(copy, slot)
    scalars.keep_results(piece, [harmed, copy])


def _direct(piece: Piece, form: Form) -> None:
    _start_toward(piece, form, target := Label())
    scalars.keep_results(piece, piece.registers(piece.dice.bits(32)))
    _fill(piece)
    _skipped_block(piece, target)


def _conditional(piece: Piece, form: Form) -> None:
    start = form if form.is_command else piece.any_of("BSTART.COND", "*.COND")
    with deciding(piece, start, target := Label()):
        _fill(piece)
        _set_condition(piece, piece.any_of("SETC.NEI", *_CONDITIONS) if form.is_command else form)
    _fill(piece, 1)
    _skipped_block(piece, target)


def _set_condition(piece: Piece, test: Form) -> None:
    immediate = next((field.name for field in test.fields if "imm" in field.name), None)
    if piece.context.counters and "SrcL" in test.row["fields"] and piece.dice.chance(0.6):
        _compare_with_counter(piece, test, immediate)
    elif immediate and piece.dice.chance(0.6):  # A random register is seldom near an immediate.
        value, shift = scalars.field_value(piece, test, immediate), scalars.field_value(piece, test, "shamt")
        near = (value << shift) + piece.dice.pick((-1, 0, 0, 1))
        piece.emit(test, **scalars.operands(piece, test, {"SrcL": near}) | {immediate: value, "shamt": shift})
    else:
        scalars.instruction(piece, test)


def _compare_with_counter(piece: Piece, test: Form, immediate: str | None) -> None:
    """The branch then goes one way in some turns of a loop, and the other way in others."""
    turn = -piece.dice.below(4)
    fields = scalars.operands(piece, test, {"SrcR": turn})
    if immediate and turn in legal_values(test, immediate):
        fields |= {immediate: turn, "shamt": 0}
    (register,) = [each for each in piece.unused_registers(2) if each != fields.get("SrcR")][:1]
    piece.load(register, piece.dice.pick(piece.context.counters))
    piece.emit(test, **fields | {"SrcL": register})


def _start_by(piece: Piece, form: Form, transfer: str) -> None:
    piece.start_at_once(form, **{field.name: spelled(piece.isa, "transfer", transfer) for field in form.fields})


def start_return(piece: Piece, form: Form) -> None:
    _start_by(piece, form, "RET")
    if piece.traits.indirect_block_sets_own_target:
        piece.emit(piece.any_of("SETC.TGT", "C.SETC.TGT"), SrcL=RA)


@contextmanager
def _pointed_at(piece: Piece, setter: Form, target: Label) -> Iterator[None]:
    """Gives the indirect block that is opened within this its target."""
    piece.start(piece.any_of(*_FALLING))
    if piece.traits.indirect_block_sets_own_target:
        yield
    piece.emit(setter, **scalars.operands(piece, setter, {"SrcL": target}))
    if not piece.traits.indirect_block_sets_own_target:
        yield


def _indirect(piece: Piece, form: Form) -> None:
    with _pointed_at(piece, piece.any_of("SETC.TGT", "C.SETC.TGT") if form.is_command else form, target := Label()):
        _start_by(piece, form if form.is_command else piece.any_of("C.BSTART.STD", "*.IND"), "IND")
    _fill(piece)
    _skipped_block(piece, target)


def _set_return(piece: Piece, form: Form, target: Label) -> None:
    piece.emit(form, **dict.fromkeys(relative_fields(form), target))


def _return(piece: Piece, form: Form) -> None:
    piece.start()
    _set_return(piece, piece.any_of("SETRET", "*SETRET") if form.is_command else form, target := Label())
    start_return(piece, form if form.is_command else piece.any_of("C.BSTART.STD", "BSTART.*.RET"))
    _skipped_block(piece, target)


def call(piece: Piece, form: Form, function: Label) -> Label:
    """Gives the label that the function returns to, which is for the caller to mark."""
    back = Label()
    relative = relative_fields(form)
    is_direct = form.name.endswith(".CALL")
    if is_direct:
        _start_toward(piece, form, *(function, back)[: len(relative)])
    else:
        with _pointed_at(piece, piece.any_of("SETC.TGT", "C.SETC.TGT"), function):
            if relative:
                piece.start_at_once(form, **dict.fromkeys(relative, back))
            else:
                _start_by(piece, form, "ICALL")
    if len(relative) == is_direct:  # It has no field for the way back.
        _set_return(piece, piece.any_of("SETRET", "*SETRET"), back)
    piece.stop()
    return back


def _call(piece: Piece, form: Form) -> None:
    function, end = Label(), Label()
    piece.mark(call(piece, form, function))
    piece.jump(end)
    (piece.leap if piece.dice.chance(0.6) else piece.mark)(function)
    start_return(piece, piece.any_of("C.BSTART.STD", "BSTART.*.RET"))
    _fill(piece)
    _skipped_block(piece, end)


def _jump_over(piece: Piece, target: Label, may_leap: bool = False) -> None:
    """A jump leaves its block open."""
    piece.registers(piece.dice.bits(32))
    piece.code.append(Leap(target) if may_leap and piece.dice.chance(0.5) else target)


def _jump(piece: Piece, form: Form) -> None:
    piece.start()
    piece.emit(form, **dict.fromkeys(relative_fields(form), target := Label()))
    _jump_over(piece, target, may_leap=True)


def _branch(piece: Piece, form: Form) -> None:
    if "SrcL" not in (field.name for field in form.fields):  # It branches on what a SETC has left.
        piece.start()
        _set_condition(piece, piece.any_of("SETC.NEI", *_CONDITIONS))
    piece.start()
    piece.emit(form, **scalars.operands(piece, form) | dict.fromkeys(relative_fields(form), target := Label()))
    _jump_over(piece, target)


def _jump_by_register(piece: Piece, form: Form) -> None:
    piece.start()
    fields = scalars.operands(piece, form, {"SrcL": (after := Label())})
    piece.emit(form, **fields | {"simm12": piece.menu.support["HL.LIU"].length // 2})
    piece.mark(after)
    _jump_over(piece, Label())


def _frame_fields(form: Form) -> list[str]:
    return [next(f.name for f in form.fields if f.name.endswith(ending)) for ending in ("Begin", "End", "uimm")]


def _frame(piece: Piece, form: Form) -> None:
    dice, entry = piece.dice, piece.isa.forms["FENTRY"]
    leave = piece.any_of("FEXIT", "FRET.*") if form is entry else form
    first, last = (
        dice.pick([n for n in legal_values(leave, name) if n in _SAVED]) for name in _frame_fields(leave)[:2]
    )
    size = 8 * ((last - first) % len(_SAVED) + 1 + dice.below(3))
    bottom, target = piece.reserve(size), Label()

    piece.start()
    if leave.name != "FEXIT":
        _set_return(piece, piece.isa.forms["SETRET"], target)
    for each, stack in ((entry, bottom + size), (leave, bottom)):
        for register in _STACK_POINTERS:
            piece.set(register, stack)
        piece.emit(each, **dict(zip(_frame_fields(each), (first, last, size), strict=True)))
        piece.set(dice.pick([n for n in _SAVED if n in piece.free_registers]), dice.bits(32))
    piece.mark(target)
    piece.start_at_once("C.BSTART.STD")  # On some targets a return must land on the start of a block.


# The first that matches a form's name builds its test.
_ROUTINES: dict[str, Callable[[Piece, Form], None]] = {
    "*.COND": _conditional,
    _CONDITIONS[0]: _conditional,
    "*.DIRECT": _direct,
    "*.IND": _indirect,
    "*SETC.TGT": _indirect,
    "BSTART.*.RET": _return,
    "*SETRET": _return,
    "*BSTART.*CALL": _call,
    "*BSTART.*": _start,
    "B.HINT.TRACE": lambda piece, form: piece.dice.pick((_start, _header))(piece, form),  # Targets differ.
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
