"""Chooses registers by a linear scan. Those left over hold the commonest constants."""

from collections import Counter
from collections.abc import Container

from ptoref.kernel import ir
from ptoref.kernel.flat import Jump, Label, Step, operands

TRANSIENT = ("x1", "x2", "x3")  # for constants and spilled values, one instruction or block at a time
PE_NUMBER = "a0"  # where each PE has its own stream
_ALL = (*(f"a{n}" for n in range(8)), *(f"s{n}" for n in range(9)), "x0", *reversed(TRANSIENT))


def transient_registers(steps: list[Step]) -> tuple[str, ...]:
    """A block with ragged sizes may need more than the usual three."""
    return _ALL[::-1][: max(len(TRANSIENT), *(len(operands(step)) for step in steps), 0)]


def choose_registers(steps: list[Step], reserved: Container[str]) -> dict[ir.Operand, str]:
    """A register that is left out is to live in memory, and a constant to be made where it is used."""
    spans, lasting = _spans(steps), [each for each in _ALL[: -len(transient_registers(steps))] if each not in reserved]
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

    loops = _loops(steps)
    weights = Counter[ir.Operand]()
    for at, step in enumerate(steps):
        for operand in operands(step):
            if operand and not isinstance(operand, ir.Register):
                weights[operand] += 8 ** sum(top <= at <= bottom for top, bottom in loops)
    spare = [name for name in lasting if name not in chosen.values()]
    return chosen | {constant: name for (constant, _), name in zip(weights.most_common(), spare, strict=False)}


def _loops(steps: list[Step]) -> list[tuple[int, int]]:
    labels = {step: at for at, step in enumerate(steps) if isinstance(step, Label)}
    jumps = ((labels[step.target], at) for at, step in enumerate(steps) if isinstance(step, Jump))
    return [(top, bottom) for top, bottom in jumps if top < bottom]


def _spans(steps: list[Step]) -> dict[ir.Register, tuple[int, int]]:
    """From the first mention to the last, in that order. A value that enters a loop is needed to its bottom."""
    spans: dict[ir.Register, tuple[int, int]] = {}
    for at, step in enumerate(steps):
        for operand in (*operands(step), step.result if isinstance(step, ir.Compute) else None):
            if isinstance(operand, ir.Register):
                spans[operand] = spans.get(operand, (at, at))[0], at
    for top, bottom in _loops(steps):
        spans |= {register: (start, bottom) for register, (start, end) in spans.items() if start < top <= end < bottom}
    return spans
