"""A kernel whose tiles have their names and whose control flow is jumps. Its registers are still to be chosen."""

from dataclasses import dataclass
from typing import NamedTuple

from ptoref.kernel import ir
from ptoref.kernel.errors import Site


class Label:
    pass


@dataclass
class Jump:
    target: Label
    site: Site
    operands: tuple[ir.Operand, ...] = ()  # none, or the condition
    if_zero: bool = True


class Placed(NamedTuple):
    block: ir.Block
    names: list[str]  # of the sources
    hands: list[str]  # of the results

    @property
    def operands(self) -> tuple[ir.Operand, ...]:
        """Those of B.IOR, and then those of B.DIM."""
        sizes = (size.register for size in self.block.stated_dimensions if isinstance(size, ir.Ragged))
        return *self.block.operands, *sizes


Step = ir.Compute | Placed | Jump | Label


def operands(step: Step) -> tuple[ir.Operand, ...]:
    return () if isinstance(step, Label) else step.operands


def tidied(steps: list[Step]) -> list[Step]:
    """Without jumps to the next step, jumps over jumps, and computations that nothing reads."""
    while True:
        needed: set[object] = {step.target for step in steps if isinstance(step, Jump)}
        needed.update(operand for step in steps for operand in operands(step))
        kept: list[Step] = []
        for step in steps:
            product = step.result if isinstance(step, ir.Compute) else step if isinstance(step, Label) else None
            if product and product not in needed and not (isinstance(step, ir.Compute) and step.has_effects):
                continue
            match [*kept[-2:], step]:
                case [*_, Jump(target), Label()] if target is step:
                    kept.pop()
                case [Jump(target), Label(), Label()] if target is step:
                    del kept[-2]
                case [Jump(target, site, (condition,), if_zero), Jump(beyond, _, ()), Label()] if target is step:
                    kept[-2:] = [Jump(beyond, site, (condition,), not if_zero)]
            kept.append(step)
        if len(kept) == len(steps):
            return kept
        steps = kept
