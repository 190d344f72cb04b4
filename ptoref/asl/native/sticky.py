"""Turns `if c then x = x OR constant` into `x = x OR (if c then constant else 0)`, which LLVM can vectorise."""

from __future__ import annotations

from ptoref.asl.native import values
from ptoref.asl.native.routine import Branch, Set, Statement, Store, blocks
from ptoref.asl.native.values import ZERO, Node


def flatten_sticky_bits(body: list[Statement]) -> None:
    for block in (block for statement in body for block in blocks(statement)):
        flatten_sticky_bits(block)
    body[:] = [flat for statement in body for flat in _flattened(statement)]


def _flattened(statement: Statement) -> list[Statement]:
    match statement:
        case Branch(condition, [Set(old, Node("load") as loaded), Store(target, index, value)], []):
            is_same_scalar = loaded.args == (target, ZERO) and index is ZERO
            value = _plain(value)
            if is_same_scalar and value.op == "or" and _plain(value.args[0]) is old and value.args[1].op == "const":
                new = values.apply("or", old, values.select(condition, value.args[1], ZERO))
                return [Set(old, loaded), Store(target, index, new)]
    return [statement]


def _plain(node: Node) -> Node:
    return _plain(node.args[0]) if node.op == "assume" else node
