"""Instructions that do not branch, with operands drawn from their fields."""

import re
from collections.abc import Callable
from functools import cache

from ptoref.gen import values
from ptoref.gen.bench import Unfit
from ptoref.gen.code import Fields, Instruction, Label, legal_values, relative_fields
from ptoref.gen.piece import PUSH_T, PUSH_U, REGISTERS, Piece
from ptoref.isa import Form

_OLDEST = {PUSH_T: 24, PUSH_U: 28}  # the selector of t#1 and of u#1
_QUEUE_DEPTH = 4
_INTEGERS = ("S64", "S64", "S32", "U8")
_LINE = 64  # bytes that DMA moves, and more than MSET may


@cache
def _register_fields(form: Form, table: str) -> list[str]:
    return list(dict.fromkeys(re.findall(rf"\{{(\w+):{table}_register\}}", form.syntax[0])))


@cache
def _address_fields(form: Form) -> list[str]:
    """The registers in brackets: a base, then perhaps an index."""
    inside = re.search(r"\[(.*)\]", form.syntax[0])
    return re.findall(r"\{(\w+):source_register\}", inside[1]) if inside else []


def word(piece: Piece, form: Form) -> int:
    dtype = piece.isa.data_types[
        piece.dice.pick(("FP64", "FP32", "FP32", "S64") if form.family == "FSU" else _INTEGERS)
    ]
    return values.element(piece.dice, dtype)


def field_value(piece: Piece, form: Form, name: str) -> int:
    legal, dice = legal_values(form, name), piece.dice
    if name in ("SrcType", "DstType") and legal == form.field(name).values and dice.chance(0.6):
        return dice.bits(1)  # Where the encoding allows all, the machine may accept only these.
    if len(legal) > 32 and dice.chance(0.4):
        return legal[dice.pick((0, 1, -1, len(legal) // 2, len(legal) // 2 - 1, len(legal) // 2 + 1))]
    return dice.pick(legal)


def operands(piece: Piece, form: Form, given: Fields | None = None) -> Fields:
    """Chooses each field, and sets the registers that it reads. `given` has what some of those must hold."""
    dice, given = piece.dice, given or {}
    fields: Fields = {field.name: field_value(piece, form, field.name) for field in form.fields}
    if "t#1" in form.syntax[0]:
        piece.set(PUSH_T, word(piece, form))

    sources = sorted(_register_fields(form, "source"), key=lambda name: name not in given)
    free = piece.unused_registers(len(sources))
    # A queue whose newest entry is already an operand takes no other.
    queues = [PUSH_U] if "t#1" in form.syntax[0] else dice.shuffled(_OLDEST)
    value = None
    for name in sources:
        legal = legal_values(form, name)
        queue = queues.pop() if queues and _OLDEST[queues[-1]] in legal and dice.chance(0.25) else None
        if name not in given and dice.chance(0.45 if piece.recent and not piece.focus else 0.2):
            fields[name] = _earlier_result(piece, queue)
            continue
        value = value if value is not None and dice.chance(0.25) else word(piece, form)
        register = queue or free.pop()
        piece.set(register, given.get(name, value))
        fields[name] = _OLDEST.get(register, register)
    for name in _register_fields(form, "destination"):
        fields[name] = _destination(piece, form, name)
    return fields


def _earlier_result(piece: Piece, queue: int | None) -> int:
    dice = piece.dice
    if queue and (depth := min(piece.queued[queue], _QUEUE_DEPTH)):
        return _OLDEST[queue] + dice.below(depth)
    return (
        piece.recent[-dice.size(len(piece.recent))] if piece.recent and dice.chance(0.8) else dice.below(REGISTERS.stop)
    )


def _destination(piece: Piece, form: Form, name: str) -> int:
    usable = (*piece.free_registers, *piece.recent)
    legal = legal_values(form, name)
    kept = [each for each in (*usable, PUSH_T, PUSH_U, PUSH_T, PUSH_U) if each in legal]
    discarded = [each for each in (0, *range(REGISTERS.stop, PUSH_U)) if each in legal]
    register = piece.dice.pick(discarded if discarded and piece.dice.chance(0.04) else kept or legal)
    piece.claim(register)
    return register


def accesses_memory(form: Form) -> bool:
    return "[" in form.syntax[0] and bool(_address_fields(form) or relative_fields(form))


def instruction(piece: Piece, form: Form) -> list[int]:
    """Adds it to the open block, and gives the registers that it writes."""
    choose = _HINTS.get(form.name) or (_access if accesses_memory(form) else operands)
    fields = _system_register(piece, form) if ":system_register" in form.syntax[0] else choose(piece, form)
    piece.emit(form, **fields)
    written = [each for name in _register_fields(form, "destination") if isinstance(each := fields[name], int)]
    for queue in set(written) & set(piece.queued):
        piece.queued[queue] += 1
    written = [each for each in written if each in REGISTERS]
    piece.recent += written
    return written


def keep_results(piece: Piece, registers: list[int]) -> None:
    for register in registers:
        piece.store(register, piece.slot())


def noise(piece: Piece, length: int) -> bytes:
    """In an arena each byte is to be told from its neighbours. Elsewhere, edges matter more."""
    if length > 2 * _LINE:
        return piece.dice.bits(8 * length).to_bytes(length, "little")
    dtype = piece.isa.data_types[piece.dice.pick(("S8", "S32", "S64"))]
    return values.packed(values.elements(piece.dice, dtype, 8 * length // dtype.bits), dtype)


def _access(piece: Piece, form: Form) -> Fields:
    """Any offset will do: the base is set to make up for it."""
    dice, content = piece.dice, word(piece, form)
    window = piece.place(content.to_bytes(8, "little"), margin=b"" if piece.focus else noise(piece, 16))
    if relative_fields(form):
        return operands(piece, form) | dict.fromkeys(relative_fields(form), Label(window))

    base, *indices = _address_fields(form)
    index_values = [dice.pick((dice.between(-8, 8), word(piece, form))) for _ in indices]
    given: Fields = dict(zip(indices, index_values, strict=True))
    # Memory often holds an operand, so that a compare-and-swap succeeds. A hazard shows only if a store changes it.
    for name in _register_fields(form, "source"):
        if name not in indices and (piece.focus or dice.chance(0.4)):
            given[name] = dice.bits(64) if piece.focus else content
    registers = _register_fields(form, "source") + _register_fields(form, "destination")
    rest: Fields = {f.name: field_value(piece, form, f.name) for f in form.fields if f.name not in registers}
    probe = Instruction(form, rest | {name: register for register, name in enumerate(indices, 1)})
    offset, size = piece.traits.first_access(probe.encode(0), index_values)
    given[base] = window + dice.pick((0, size * dice.below(8 // size + (not piece.focus)))) - offset
    return operands(piece, form, given) | rest


def _system_register(piece: Piece, form: Form) -> Fields:
    name = next(field.name for field in form.fields if field.name.startswith("SSR"))
    reachable = [each for each in piece.isa.system_registers.values() if each.address in legal_values(form, name)]
    if piece.context.has_handlers:
        reachable = [each for each in reachable if not each.banked]
    if piece.options.self_check:  # Another core has its own time and identity.
        reachable = [each for each in reachable if each.access != "RO" and "TIME" not in each.name]
    if not reachable:
        raise Unfit("it names no register that this program may use")
    register = piece.dice.pick(reachable)
    if piece.dice.chance(0.3):  # It holds the rounding mode, which matters to more than the others do.
        register = next((each for each in reachable if each.name == "CORE_STATE"), register)
    stays_in_ring_0 = piece.dice.bits(64) & ~15
    return operands(piece, form, {"SrcL": stays_in_ring_0}) | {name: register.address}


def _copy(piece: Piece, form: Form) -> Fields:
    first = piece.place(noise(piece, _LINE))
    with piece.aimed_at(None):  # The two may not overlap.
        second = piece.place(noise(piece, _LINE))
    destination, source = (each + piece.dice.below(8) for each in piece.dice.shuffled((first, second)))
    given: Fields = {"RegSrc0": destination, "RegSrc2": piece.dice.below(_LINE - 7)}
    return operands(piece, form, given | ({"RegSrc1": source} if form.name == "MCOPY" else {}))


def _dma(piece: Piece, form: Form) -> Fields:
    slack = 8 if piece.focus else _LINE
    window = piece.place(noise(piece, _LINE + slack))
    return operands(piece, form, {name: window + piece.dice.between(0, slack) for name in ("SrcL", "SrcR")})


def _managed_queue(piece: Piece, form: Form) -> Fields:
    """Pushes at either end, and pops, show the order in which a queue keeps its entries."""
    dice, address = piece.dice, piece.dice.below(3)
    if dice.chance(0.7):
        queue, capacity, status, popped = piece.registers(address, dice.between(1, 5), 0, 0)
        piece.emit("HL.QMT", SrcL=queue, SrcR=capacity, i=1)
        for _ in range(dice.below(10)):
            if piece.menu.like("HL.QPOP") and dice.chance(0.4):
                piece.emit("HL.QPOP", SrcL=queue, RegDst0=popped, RegDst1=status)
            else:
                piece.emit("HL.QPUSH", SrcL=queue, SrcR=dice.pick(REGISTERS), RegDst=status, h=dice.bits(1))
    return operands(piece, form, {"SrcL": address})


def _small_operand(piece: Piece, form: Form) -> Fields:
    return operands(piece, form, {"SrcL": piece.dice.bits(piece.dice.pick((4, 16, 40)))})


_HINTS: dict[str, Callable[[Piece, Form], Fields]] = {
    "MCOPY": _copy,
    "MSET": _copy,
    "DMA": _dma,
    "LSRGET": lambda piece, form: operands(piece, form) | {"LSR_ID": piece.dice.size(32) - 1},
    **dict.fromkeys(("HL.QMT", "HL.QPUSH", "HL.QPOP"), _managed_queue),
    **dict.fromkeys(("TLB.IA", "TLB.IAV", "TLB.IV"), _small_operand),
}
