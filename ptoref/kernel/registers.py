"""Chooses registers by a linear scan. The registers that are left over hold the commonest constants."""

from collections import Counter
from collections.abc import Container

from ptoref.kernel import ir
from ptoref.kernel.flat import Item, Jump, Label, operands

TRANSIENT = ("x1", "x2", "x3")  # for constants and spilled values, one instruction or block at a time
PE_NUMBER = "a0"  # holds the PE's number, if each PE has its own stream
_ALL = (*(f"a{n}" for n in range(8)), *(f"s{n}" for n in range(9)), "x0", *reversed(TRANSIENT))


def transient_registers(items: list[Item]) -> tuple[str, ...]:
    """A block with ragged sizes may need more than the usual three."""
    return _ALL[::-1][: max(len(TRANSIENT), *(len(operands(item)) for item in items), 0)]


def choose_registers(items: list[Item], reserved: Container[str]) -> dict[ir.Operand, str]:
    """A value that gets no register lives in scratch memory. A constant that gets none is built where it is used."""
    spans, lasting = _spans(items), [each for each in _ALL[: -len(transient_registers(items))] if each not in reserved]
    chosen: dict[ir.Operand, str] = {}
    active: dict[str, ir.Register] = {}
    for register, (start, end) in spans.items():
        active = {name: holder for name, holder in active.items() if spans[holder][1] > start}
        name = next((name for name in lasting if name not in active), None)
        if name is None:
            name = max(active, key=lambda each: spans[active[each]][1])
            if spans[active[name]][1] <= end:
                continue
            del chosen[active[name]]
        active[name], chosen[register] = register, name

    loops = _loops(items)
    weights = Counter[ir.Operand]()
    for at, item in enumerate(items):
        for operand in operands(item):
            if operand and not isinstance(operand, ir.Register):
                weights[operand] += 8 ** sum(top <= at <= bottom for top, bottom in loops)
    spare = [name for name in lasting if name not in chosen.values()]
    return chosen | {constant: name for (constant, _), name in zip(weights.most_common(), spare, strict=False)}


def _loops(items: list[Item]) -> list[tuple[int, int]]:
    labels = {item: at for at, item in enumerate(items) if isinstance(item, Label)}
    jumps = ((labels[item.target], at) for at, item in enumerate(items) if isinstance(item, Jump))
    return [(top, bottom) for top, bottom in jumps if top < bottom]


def _spans(items: list[Item]) -> dict[ir.Register, tuple[int, int]]:
    """Each value's first and last item, in order of the first. A value that enters a loop lives to the loop's end."""
    spans: dict[ir.Register, tuple[int, int]] = {}
    for at, item in enumerate(items):
        for operand in (*operands(item), item.result if isinstance(item, ir.Compute) else None):
            if isinstance(operand, ir.Register):
                spans[operand] = spans.get(operand, (at, at))[0], at
    for top, bottom in _loops(items):
        spans |= {register: (start, bottom) for register, (start, end) in spans.items() if start < top <= end < bottom}
    return spans
