"""Instructions that do not branch, with operands drawn from their fields."""

import re
from collections.abc import Callable
from functools import cache

from ptoref.gen import values
from ptoref.gen.code import Fields, Instruction, Label, legal_values, relative_fields
from ptoref.gen.fragment import PUSH_T, PUSH_U, REGISTERS, Fragment
from ptoref.gen.trials import Rejected
from ptoref.isa import Form

_NEWEST = {PUSH_T: 24, PUSH_U: 28}  # by the selector that pushes on a queue: the one that reads its newest entry
_QUEUE_DEPTH = 4
_MANAGED_QUEUES = 6
_INTEGERS = ("S64", "S64", "S32", "U8")
_LINE = 64  # DMA moves so many bytes, and MSET fewer.


@cache
def register_fields(form: Form, table: str) -> list[str]:
    return list(dict.fromkeys(re.findall(rf"\{{(\w+):{table}_register\}}", form.syntax[0])))


@cache
def _address_fields(form: Form) -> list[str]:
    """The registers in brackets: a base, then perhaps an index."""
    inside = re.search(r"\[(.*)\]", form.syntax[0])
    return re.findall(r"\{(\w+):source_register\}", inside[1]) if inside else []


def word(fragment: Fragment, form: Form) -> int:
    dtype = fragment.isa.data_types[
        fragment.rng.pick(("FP64", "FP32", "FP32", "S64") if form.family == "FSU" else _INTEGERS)
    ]
    return values.element(fragment.rng, dtype)


def field_value(fragment: Fragment, form: Form, name: str) -> int:
    legal, rng = legal_values(form, name), fragment.rng
    if name in ("SrcType", "DstType") and legal == form.field(name).values and rng.chance(0.6):
        return rng.bits(1)  # Where the encoding allows all, the machine may accept only these.
    if len(legal) == 64 and rng.chance(0.35):  # It may be a place or a length in a word, whose bytes matter.
        return legal[8 * rng.below(8) - rng.bits(1)]
    if len(legal) > 32 and rng.chance(0.4):
        return legal[rng.pick((0, 1, -1, len(legal) // 2, len(legal) // 2 - 1, len(legal) // 2 + 1))]
    return legal[rng.below(len(legal))]


def operands(fragment: Fragment, form: Form, given: Fields | None = None) -> Fields:
    """Chooses the fields, and sets the source registers. `given` has, by field, the values that some must hold."""
    rng, given = fragment.rng, given or {}
    fields: Fields = {field.name: field_value(fragment, form, field.name) for field in form.fields}
    if "t#1" in form.syntax[0]:
        fragment.set(PUSH_T, word(fragment, form))

    sources = sorted(register_fields(form, "source"), key=lambda name: name not in given)
    free = fragment.unused_registers(len(sources))
    # A queue whose newest entry is already an operand takes no other.
    queues = [PUSH_U] if "t#1" in form.syntax[0] else rng.shuffled(_NEWEST)
    value = None
    for name in sources:
        legal = legal_values(form, name)
        queue = queues.pop() if queues and _NEWEST[queues[-1]] in legal and rng.chance(0.25) else None
        if name not in given and rng.chance(0.45 if fragment.recent and not fragment.aim else 0.2):
            fields[name] = _earlier_result(fragment, queue)
            continue
        value = value if value is not None and rng.chance(0.25) else word(fragment, form)
        register = queue or free.pop()
        fragment.set(register, given.get(name, value))
        fields[name] = _aged(fragment, queue, legal) if queue else register
    for name in register_fields(form, "destination"):
        fields[name] = _destination(fragment, form, name)
    return fields


def _aged(fragment: Fragment, queue: int, legal: range | list[int]) -> int:
    """May push further values after an operand. Gives the selector that then reads the operand."""
    age = fragment.rng.below(_QUEUE_DEPTH) if fragment.rng.chance(0.3) and _NEWEST[queue] + 3 in legal else 0
    for _ in range(age):
        fragment.set(queue, fragment.rng.bits(32))
    return _NEWEST[queue] + age


def _earlier_result(fragment: Fragment, queue: int | None) -> int:
    rng = fragment.rng
    if queue and (depth := min(fragment.queued[queue], _QUEUE_DEPTH)):
        return _NEWEST[queue] + rng.below(depth)
    return (
        fragment.recent[-rng.size(len(fragment.recent))]
        if fragment.recent and rng.chance(0.8)
        else rng.below(REGISTERS.stop)
    )


def _destination(fragment: Fragment, form: Form, name: str) -> int:
    usable = (*fragment.free_registers, *fragment.recent)
    legal = legal_values(form, name)
    kept = [each for each in (*usable, PUSH_T, PUSH_U, PUSH_T, PUSH_U) if each in legal]
    discarded = [each for each in (0, *range(REGISTERS.stop, PUSH_U)) if each in legal]
    register = fragment.rng.pick(discarded if discarded and fragment.rng.chance(0.04) else kept or legal)
    fragment.claim(register)
    return register


def accesses_memory(form: Form) -> bool:
    return "[" in form.syntax[0] and bool(_address_fields(form) or relative_fields(form))


def instruction(fragment: Fragment, form: Form) -> list[int]:
    """Adds an instruction to the open block, and gives the registers that it writes."""
    choose = _HINTS.get(form.name) or (_access if accesses_memory(form) else operands)
    fields = _system_register(fragment, form) if ":system_register" in form.syntax[0] else choose(fragment, form)
    fragment.emit(form, **fields)
    written = [each for name in register_fields(form, "destination") if isinstance(each := fields[name], int)]
    for queue in set(written) & set(fragment.queued):
        fragment.queued[queue] += 1
    written = [each for each in written if each in REGISTERS]
    fragment.recent += written
    return written


def keep_results(fragment: Fragment, registers: list[int]) -> None:
    for register in registers:
        fragment.store(register, fragment.slot())


def noise(fragment: Fragment, length: int) -> bytes:
    """Bytes for memory. A long run, as for a hotspot, is uniform, so that neighbours differ. A short one has edges."""
    if length > 2 * _LINE:
        return fragment.rng.bits(8 * length).to_bytes(length, "little")
    dtype = fragment.isa.data_types[fragment.rng.pick(("S8", "S32", "S64"))]
    return values.packed(values.elements(fragment.rng, dtype, 8 * length // dtype.bits), dtype)


def _access(fragment: Fragment, form: Form) -> Fields:
    """Chooses the fields of a load or a store. It may have any offset, since the base is set to make up for that."""
    rng, content = fragment.rng, word(fragment, form)
    window = fragment.place(content.to_bytes(8, "little"), margin=b"" if fragment.aim else noise(fragment, 16))
    if relative_fields(form):
        return operands(fragment, form) | dict.fromkeys(relative_fields(form), Label(window))

    base, *indices = _address_fields(form)
    index_values = [rng.pick((rng.between(-8, 8), word(fragment, form))) for _ in indices]
    given: Fields = dict(zip(indices, index_values, strict=True))
    # Memory often holds an operand, so that a compare-and-swap succeeds. A hazard shows only if a store changes it.
    for name in register_fields(form, "source"):
        if name not in indices and (fragment.aim or rng.chance(0.4)):
            given[name] = rng.bits(64) if fragment.aim else content
    registers = register_fields(form, "source") + register_fields(form, "destination")
    rest: Fields = {f.name: field_value(fragment, form, f.name) for f in form.fields if f.name not in registers}
    probe = Instruction(form, rest | {name: register for register, name in enumerate(indices, 1)})
    offset, size = fragment.traits.first_access(probe.encode(0), index_values)
    given[base] = window + rng.pick((0, size * rng.below(8 // size + (not fragment.aim)))) - offset
    return operands(fragment, form, given) | rest


def _system_register(fragment: Fragment, form: Form) -> Fields:
    rng, name = fragment.rng, next(field.name for field in form.fields if field.name.startswith("SSR"))
    legal = legal_values(form, name)
    refused = {"RO"} if register_fields(form, "source") else set()
    refused |= {"WO"} if register_fields(form, "destination") else set()
    usable = [each for each in fragment.isa.system_registers.values() if each.address in legal]
    usable = [each for each in usable if each.access not in refused]
    if fragment.context.has_handlers or fragment.options.pes > 1:
        usable = [each for each in usable if not each.banked]
    # Another core has its own time and identity, and with four streams the time depends on the schedule.
    if fragment.options.self_check or fragment.options.pes > 1:
        usable = [each for each in usable if each.access != "RO" and "TIME" not in each.name]
    if not usable:
        raise Rejected("it names no register that this program may use")

    # A register is often read after it was written. CORE_STATE is favoured, since it holds the rounding mode.
    earlier = [each for each in usable if each.address in fragment.context.system_registers]
    favoured = [each for each in usable if each.name == "CORE_STATE"] + earlier
    register = rng.pick(favoured if favoured and rng.chance(0.4) else usable)
    fragment.context.system_registers.add(register.address)
    in_ring_1 = register.address | 1 << 12
    address = in_ring_1 if register.banked and in_ring_1 in legal and rng.chance(0.3) else register.address
    stays_in_ring_0 = rng.bits(64) & ~15
    return operands(fragment, form, {"SrcL": stays_in_ring_0}) | {name: address}


def _copy(fragment: Fragment, form: Form) -> Fields:
    rng = fragment.rng
    if fragment.aim or rng.chance(0.5):
        first, length = fragment.place(noise(fragment, _LINE)), rng.below(_LINE - 7)
        with fragment.aimed_at(None):  # The two may not overlap.
            places = first + rng.below(8), fragment.place(noise(fragment, _LINE)) + rng.below(8)
    else:  # They touch, and have one of the shortest or the longest lengths.
        first = fragment.place(noise(fragment, 2 * _LINE + 8)) + rng.pick((0, rng.below(8)))
        length = rng.pick((rng.below(9), _LINE - 1))
        places = first, first + length
    destination, source = rng.shuffled(places)
    given: Fields = {"RegSrc0": destination, "RegSrc2": length}
    return operands(fragment, form, given | ({"RegSrc1": source} if form.name == "MCOPY" else {}))


def _dma(fragment: Fragment, form: Form) -> Fields:
    slack = 8 if fragment.aim else _LINE
    window = fragment.place(noise(fragment, _LINE + slack))
    return operands(fragment, form, {name: window + fragment.rng.between(0, slack) for name in ("SrcL", "SrcR")})


def _managed_queue(fragment: Fragment, form: Form) -> Fields:
    """Most often makes two queues first, and works on them in turn, which shows the order that each keeps."""
    rng = fragment.rng
    addresses = rng.sample(range(_MANAGED_QUEUES), 3)
    if rng.chance(0.7):
        capacities = (rng.pick((rng.between(1, 5), rng.between(1, 5), 0, rng.bits(12))) for _ in "ab")
        *queues, first, second, status, popped = fragment.registers(*addresses, *capacities, 0, 0)
        for queue, capacity in zip(queues, (first, second), strict=False):
            fragment.emit("HL.QMT", SrcL=queue, SrcR=capacity, RegDst=status, i=1, s=rng.chance(0.1))
        for turn in range(turns := rng.between(8, 24)):  # Pushes prevail at first, and pops later.
            queue = rng.pick(queues if rng.chance(0.2) else queues[:2])  # The third may not have been made.
            if rng.chance(0.1):
                fragment.emit("HL.QMT", SrcL=queue, RegDst=status, **{rng.pick("srre"): 1})
            elif fragment.repertoire.forms_like("HL.QPOP") and rng.chance(turn / turns):
                fragment.emit("HL.QPOP", SrcL=queue, RegDst0=popped, RegDst1=status)
            else:
                fragment.emit("HL.QPUSH", SrcL=queue, SrcR=rng.pick(REGISTERS), RegDst=status, h=rng.bits(1))
    return operands(fragment, form, {"SrcL": addresses[0]})


def _narrow_operand(width: int, is_signed: bool) -> Callable[[Fragment, Form], Fields]:
    def hint(fragment: Fragment, form: Form) -> Fields:
        value = fragment.rng.pick((0, (1 << width) - 1, fragment.rng.bits(width)))
        return operands(fragment, form, {"SrcL": value - (is_signed << width - 1)})

    return hint


def _small_field(name: str, most: int) -> Callable[[Fragment, Form], Fields]:
    """The field is most often one of the first three numbers."""

    def hint(fragment: Fragment, form: Form) -> Fields:
        return operands(fragment, form) | {name: fragment.rng.below(3 if fragment.rng.chance(0.8) else most + 1)}

    return hint


_HINTS: dict[str, Callable[[Fragment, Form], Fields]] = {
    "MCOPY": _copy,
    "MSET": _copy,
    "DMA": _dma,
    "LSRGET": _small_field("LSR_ID", 31),
    "ACRC": _small_field("RST_Type", 4),
    **dict.fromkeys(("HL.QMT", "HL.QPUSH", "HL.QPOP"), _managed_queue),
    "TLB.IA": _narrow_operand(16, is_signed=False),
    **dict.fromkeys(("TLB.IAV", "TLB.IV"), _narrow_operand(48, is_signed=True)),
}
