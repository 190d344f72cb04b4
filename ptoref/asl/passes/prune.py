"""Drops the locals that nothing reads."""

from __future__ import annotations

from ptoref.asl.semantics import fold, ir


def prune(body: list[ir.Stmt], read: set[ir.Variable]) -> None:
    """`read` has the variables that later statements read, and gains those that this block does."""
    # An immutable local is assigned before every use of it, so one walk backwards sees the uses first.
    kept = []
    for stmt in reversed(body):
        if type(stmt) is not ir.Assign:
            for block in reversed(ir.blocks(stmt)):
                prune(block, read)
        elif type(target := stmt.target) is ir.Read and _is_unread(target.variable, read):
            if fold.is_inert(stmt.value):
                continue
            stmt = ir.Evaluate(stmt.pos, stmt.value, inlined_at=stmt.inlined_at)
        for expr in ir.expressions(stmt):
            read.update(expr.reads)
        kept.append(stmt)
    body[:] = reversed(kept)


def _is_unread(variable: ir.Variable, read: set[ir.Variable]) -> bool:
    return not variable.mutable and variable not in read and isinstance(variable, ir.Local)
