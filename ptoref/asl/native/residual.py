"""Runs a routine at compile time on all that is known of its arguments and of the state, and keeps the rest as code.

This is a partial evaluator of routines, for regions. Paths never merge here: each keeps its own record of the state's
words, and stores a word only when other code could read it.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable
from copy import copy
from typing import NamedTuple

from ptoref.asl.native import values
from ptoref.asl.native.routine import (
    Branch,
    Break,
    Call,
    Check,
    Copy,
    Count,
    Forever,
    Goto,
    HostCall,
    Return,
    Set,
    Signature,
    Statement,
    Store,
)
from ptoref.asl.native.values import FALSE, WORD, ZERO, Node

_MOST_PATHS = 6
_MOST_TURNS = 32
_MOST_WORK = 2500  # statements looked at in one call, with those of its callees
_BROKE: list[Node] = []  # the outcome of a path that has met a Break


class Words(NamedTuple):
    """What is known of the words of the state."""

    current: dict[int, Node]
    stored: dict[int, Node]  # what the frame holds

    def copy(self) -> Words:
        return Words(dict(self.current), dict(self.stored))

    def unstored(self) -> list[tuple[int, Node]]:
        stored = self.stored.get
        return [(word, node) for word, node in self.current.items() if not is_same(node, stored(word))]


def is_same(one: Node, other: Node | None) -> bool:
    if one is other or other is None:
        return one is other
    return one.op == other.op == "const" and not (one.lo - other.lo) % (1 << WORD)


class Path:
    def __init__(self, words: Words, code: list[Statement]) -> None:
        self.words, self.code = words, code
        # Gives the label of a side exit, from which general code runs the current instruction from its start. It is
        # None once the path has had an effect that must not be repeated.
        self.side_exit: Callable[[], str] | None = None
        self.may_have_called_host = False
        self.locals: dict[Node, Node] = {}
        self.arrays: dict[tuple[Node, int], Node] = {}
        self.outcome: list[Node] | None = None  # the results, once it has returned

    def fork(self, code: list[Statement]) -> Path:
        other = copy(self)
        other.words, other.code = self.words.copy(), code
        other.locals, other.arrays = dict(self.locals), dict(self.arrays)
        return other

    def named(self, node: Node) -> Node:
        """The node's present value, in a form that is cheap to repeat."""
        inner = node.args[0] if node.op == "assume" or (node.op == "add" and node.args[1].op == "const") else node
        if inner.op in ("const", "let"):
            return node
        name = Node("let", (), node.lo, node.hi, "t")
        self.code.append(Set(name, node))
        return name

    def read(self, word: int, lo: int = 0, hi: int = (1 << WORD) - 1) -> Node:
        node = self.words.current.get(word)
        if node is None:
            node = self.named(values.load(values.in_frame(word, lo, hi), ZERO))
            self.words.current[word] = self.words.stored[word] = node
        return values.constant(node.lo - (1 << WORD)) if node.op == "const" and node.lo > hi else node

    def store(self, items: Iterable[tuple[int, Node]]) -> None:
        for word, node in items:
            self.code.append(Store(values.in_frame(word), ZERO, node))
            self.words.stored[word] = node
            self.side_exit = None


class _NotWorthItError(Exception):
    """The routine is too large or too general to specialise, so it is called instead."""


class Specialiser:
    def __init__(
        self,
        routine: Callable[[str], tuple[Signature, list[Statement]]],
        opaque: Container[str],
        words_of: Callable[[str], Iterable[int]],
    ) -> None:
        """`routine` finds one by its symbol, and `words_of` a global by its name."""
        self.routine, self.opaque, self.words_of = routine, opaque, words_of
        self.called: dict[str, None] = {}
        self._work = 0

    def call(self, path: Path, callee: Signature, args: list[Node]) -> list[Path]:
        """The paths that return from the call, each with its `outcome`."""
        if callee.symbol not in self.opaque and (callee.uses_state or callee.calls_host or _any_constant(args)):
            trial, length = path.fork(path.code), len(path.code)
            signature, body = self.routine(callee.symbol)
            trial.locals = dict(zip(signature.parameters, args, strict=True))
            began = self._work
            try:
                ends = self._block(body, [trial], began + _MOST_WORK)
            except _NotWorthItError:
                del path.code[length:]
                self._work = began
            else:
                for end in ends:
                    end.locals, end.outcome = dict(path.locals), end.outcome or []
                return ends
        return [self._plain_call(path, callee, args)]

    def _plain_call(self, path: Path, callee: Signature, args: list[Node]) -> Path:
        if any(node.op == "array" for arg in args for node in arg.walk()):
            raise _NotWorthItError
        if callee.uses_state or any(arg.storage for arg in args):
            path.store(path.words.unstored())
        if callee.writes or callee.calls_host:
            path.side_exit = None
        path.may_have_called_host |= callee.calls_host
        path.outcome = [Node("let", (), each.lo, each.hi, "r") for each in callee.results]
        path.code.append(Call(callee, args, path.outcome))
        self.called[callee.symbol] = None
        for word in (word for name in callee.writes for word in self.words_of(name)):
            path.words.current.pop(word, None)
            path.words.stored.pop(word, None)
        return path

    def _block(self, body: list[Statement], paths: list[Path], most_work: int) -> list[Path]:
        ended: list[Path] = []
        for statement in body:
            going: list[Path] = []
            for path in paths:
                for after in self._statement(statement, path, most_work):
                    (going if after.outcome is None else ended).append(after)
            self._work += len(paths)
            if len(going) + len(ended) > _MOST_PATHS or self._work > most_work:
                raise _NotWorthItError
            if not (paths := going):
                break
        return paths + ended

    def _statement(self, statement: Statement, path: Path, most_work: int) -> list[Path]:
        match statement:
            case Set(target, value):
                is_array = value.op == "stack"
                known = Node("array", (), value.lo, value.hi, None, value.storage) if is_array else _value(value, path)
                path.locals[target] = known if known.storage else path.named(known)
            case Branch():
                return self._branch(statement, path, most_work)
            case Store(pointer, index, value):
                _store(path, _value(pointer, path), _value(index, path), path.named(_value(value, path)))
            case Check(condition, str(site), saved):
                return _check(path, _value(condition, path), site, saved)
            case Call(callee, args, targets) if not callee.native:
                known_args = [_value(arg, path) for arg in args]
                ends = self.call(path, callee, [arg if arg.storage else path.named(arg) for arg in known_args])
                for end in ends:
                    end.locals.update(zip(targets, end.outcome or (), strict=True))
                    end.outcome = None
                return ends
            case Return(results):
                path.outcome = [path.named(_value(node, path)) for node in results]
            case Break():
                path.outcome = _BROKE
            case Copy(target, source, count) if count <= _MOST_TURNS:
                target, source = _value(target, path), _value(source, path)
                places = list(map(values.constant, range(count)))
                elements = [path.named(_load(path, source, at)) if source.storage else source for at in places]
                for at, element in zip(places, elements, strict=True):
                    _store(path, target, at, element)
            case Count() | Forever():
                return self._loop(statement, path, most_work)
            case HostCall() if path.side_exit:
                path.code.append(Goto(path.side_exit()))
                return []
            case _:
                raise _NotWorthItError
        return [path]

    def _branch(self, branch: Branch, path: Path, most_work: int) -> list[Path]:
        condition = _value(branch.condition, path)
        if condition.op == "const":
            return self._block(branch.then if condition.lo else branch.otherwise, [path], most_work)
        kept = Branch(condition, [], [], branch.likely)
        path.code.append(kept)
        other, path.code = path.fork(kept.otherwise), kept.then
        ends = self._block(branch.then, [path], most_work)
        others = self._block(branch.otherwise, [other], most_work)
        kept.likely |= bool(ends) and not others
        return ends + others

    def _loop(self, loop: Count | Forever, path: Path, most_work: int) -> list[Path]:
        """Unrolls a loop, which must be short and of a known length."""
        turns = range(_MOST_TURNS)
        if isinstance(loop, Count):
            first, stop = _value(loop.first, path), _value(loop.stop, path)
            if first.op != "const" or stop.op != "const" or abs(stop.lo - first.lo) > _MOST_TURNS:
                raise _NotWorthItError
            turns = range(first.lo, stop.lo, loop.step)
        going, ended = [path], list[Path]()
        for turn in turns:
            for each in going if isinstance(loop, Count) else ():
                each.locals[loop.variable] = values.constant(turn)  # type: ignore[union-attr]
            paths = self._block(loop.body, going, most_work)
            going = [each for each in paths if each.outcome is None]
            ended += (each for each in paths if each.outcome is not None)
        if going and isinstance(loop, Forever):
            raise _NotWorthItError
        for each in ended if isinstance(loop, Forever) else ():
            each.outcome = None if each.outcome is _BROKE else each.outcome
        return going + ended


def _any_constant(args: list[Node]) -> bool:
    return any(arg.op in ("const", "array") for arg in args)


def _check(path: Path, holds: Node, site: str, saved: list[tuple[Node, int]]) -> list[Path]:
    """A failing check takes the side exit and fails again in general code. With no side exit, it fails here."""
    if holds.lo:
        return [path]
    if path.side_exit:
        path.code.append(Branch(holds, [], [Goto(path.side_exit())], likely=True))
    else:
        failing = path.fork([])
        known = [(_value(node, failing), length) for node, length in saved]
        if any(node.storage for node, _ in known):
            raise _NotWorthItError
        failing.store(failing.words.unstored())
        # Python expects each value at the width that it has in general.
        widened = [
            (Node("assume", (node,), like.lo, like.hi), 1) for (node, _), (like, _) in zip(known, saved, strict=True)
        ]
        path.code.append(Branch(holds, [], [*failing.code, Check(FALSE, site, widened)], likely=True))
    return [path] if holds.hi else []


def _resolved(pointer: Node, index: Node) -> tuple[Node, Node]:
    while pointer.op == "offset":
        pointer, index = pointer.args[0], values.apply("add", pointer.args[1], index)
    if pointer.op in ("frame", "array") and (index.op != "const" or pointer.storage != WORD):
        raise _NotWorthItError
    if pointer.op == "frame" and pointer.detail.owner is None:  # It is about to call a compiled loop.
        raise _NotWorthItError
    return pointer, index


def _load(path: Path, pointer: Node, index: Node) -> Node:
    pointer, index = _resolved(pointer, index)
    if pointer.op == "frame":
        return path.read(pointer.detail.word + index.lo, pointer.lo, pointer.hi)
    return path.arrays.get((pointer, index.lo), ZERO) if pointer.op == "array" else values.load(pointer, index)


def _store(path: Path, pointer: Node, index: Node, value: Node) -> None:
    pointer, index = _resolved(pointer, index)
    if pointer.op == "frame":
        path.words.current[pointer.detail.word + index.lo] = values.assume(value, pointer.lo, pointer.hi)
    elif pointer.op == "array":
        path.arrays[pointer, index.lo] = value
    else:
        path.code.append(Store(pointer, index, value))
        path.side_exit = None


def _value(node: Node, path: Path) -> Node:
    if not node.args:
        return path.locals[node] if node.is_variable else node
    op, first = node.op, _value(node.args[0], path)
    match op:
        case "assume":
            return values.assume(first, node.lo, node.hi)
        case "select" if first.op == "const":
            return _value(node.args[1 if first.lo else 2], path)
        case "both" if not first.hi:
            return FALSE
    rest = [_value(arg, path) for arg in node.args[1:]]
    return _load(path, first, *rest) if op == "load" else values.rebuilt(node, first, *rest)
