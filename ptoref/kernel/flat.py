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


class NamedBlock(NamedTuple):
    block: ir.Block
    names: list[str]  # of the sources
    hands: list[str]  # of the results

    @property
    def operands(self) -> tuple[ir.Operand, ...]:
        """The operands of B.IOR, and then the registers that B.DIM reads."""
        sizes = (size.register for size in self.block.stated_dimensions if isinstance(size, ir.Ragged))
        return *self.block.operands, *sizes


Item = ir.Compute | NamedBlock | Jump | Label


def operands(item: Item) -> tuple[ir.Operand, ...]:
    return () if isinstance(item, Label) else item.operands


def tidied(items: list[Item]) -> list[Item]:
    """Removes jumps to the next item, jumps over jumps, and computations that nothing reads."""
    while True:
        needed: set[object] = {item.target for item in items if isinstance(item, Jump)}
        needed.update(operand for item in items for operand in operands(item))
        kept: list[Item] = []
        for item in items:
            product = item.result if isinstance(item, ir.Compute) else item if isinstance(item, Label) else None
            if product and product not in needed and not (isinstance(item, ir.Compute) and item.has_effects):
                continue
            match [*kept[-2:], item]:
                case [*_, Jump(target), Label()] if target is item:
                    kept.pop()
                case [Jump(target), Label(), Label()] if target is item:
                    del kept[-2]
                case [Jump(target, site, (condition,), if_zero), Jump(beyond, _, ()), Label()] if target is item:
                    kept[-2:] = [Jump(beyond, site, (condition,), not if_zero)]
            kept.append(item)
        if len(kept) == len(items):
            return kept
        items = kept
