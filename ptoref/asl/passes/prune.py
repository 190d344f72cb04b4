"""Drops the locals that nothing reads."""

from __future__ import annotations

from ptoref.asl.semantics import fold, ir


def prune(body: list[ir.Stmt]) -> None:
    _prune(body, set())


def _prune(body: list[ir.Stmt], read: set[ir.Variable]) -> None:
    # An immutable local is assigned before every use of it, so one walk backwards sees the uses first.
    kept = []
    for stmt in reversed(body):
        match stmt:
            case ir.Assign(target=ir.Read(variable=ir.Local(mutable=False) as variable)) if variable not in read:
                if fold.is_inert(stmt.value):
                    continue
                stmt = ir.Evaluate(stmt.pos, stmt.value, inlined_at=stmt.inlined_at)
        for block in reversed(ir.blocks(stmt)):
            _prune(block, read)
        read.update(part.variable for part in ir.walk(*ir.expressions(stmt)) if isinstance(part, ir.Read))
        kept.append(stmt)
    body[:] = reversed(kept)
