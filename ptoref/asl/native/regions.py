"""Compiles the hot part of an interpreted program as one routine, which is called a region.

Each instruction is a call of a routine with constant arguments, which `residual` specialises. Some words of the state
are *pinned*: an address gets a version of its code for each set of values that those words hold there, so that no check
which they decide is left. The count of steps stays in a register.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, reduce
from typing import NamedTuple, Protocol

from ptoref.asl.native import values
from ptoref.asl.native.residual import Path, Specialiser, Words, is_same
from ptoref.asl.native.routine import Branch, Goto, Label, Return, Service, Set, Signature, Statement, prune
from ptoref.asl.native.values import WORD, Node

_MOST_STEPS = 1 << 62
_MOST_VERSIONS = 8  # of the code at one address
_MOST_ENTRY_CONTEXTS = 4
_MOST_SUCCESSORS = 64
_WORD_MASK = (1 << WORD) - 1

Context = tuple[tuple[int, int], ...]
"""The pinned words that are known, with their values."""


class Roles(NamedTuple):
    """The words of the state that mean something to a region."""

    pc: tuple[int, ...]  # all that hold the address of the next instruction, between instructions
    instruction: int  # holds the address of the instruction that is running
    steps: int  # counts each instruction once
    step_limit: int
    interrupted: int  # the host sets it when the code can no longer be trusted
    pinned: frozenset[int]
    forgotten_at_jumps: frozenset[int]  # pinned words that a jump unpins unless they are 0, so that jumps share code
    fixed: Mapping[int, int]  # words that never change


class Instruction(NamedTuple):
    routine: Signature
    arguments: Sequence[int]
    length: int


class Profile(Protocol):
    def instruction(self, pc: int) -> Instruction | None:
        """Gives None where the region is to end."""

    def successors(self, pc: int) -> Sequence[int]:
        """Where that instruction has jumped to, the most frequent first."""

    def is_jump_target(self, pc: int) -> bool: ...


class Region(NamedTuple):
    body: list[Statement]
    entries: set[int]
    instructions: set[int]  # their addresses
    links: set[tuple[int, int, Context]]  # from an instruction to a version; a region with no new link adds nothing


class _Version(NamedTuple):
    """The code for one address and context."""

    label: str
    pc: int
    context: Context
    stored: dict[int, Node]  # the constants that the frame must hold when this code starts


class RegionBuilder:
    def __init__(self, specialiser: Specialiser, roles: Roles, profile: Profile, most_instructions: int) -> None:
        self.specialiser, self.roles, self.profile = specialiser, roles, profile
        self.most_instructions = most_instructions
        self.steps = Node("var", (), 0, _MOST_STEPS, "steps")
        self.fixed = {word: values.constant(value) for word, value in roles.fixed.items()}
        # From this count of steps, even the longest path with no backward jump stays within the limit.
        self.latest_start = Node("let", (), -_MOST_STEPS, _MOST_STEPS, "latest")
        self.constants = Node("var", (), 0, _WORD_MASK, "constants")  # the address of a table for `store_constants`
        self.versions: dict[tuple[int, Context], _Version] = {}
        self.counts: Counter[int] = Counter()
        self.pending: deque[_Version] = deque()
        self.entered_by_jump: dict[tuple[int, Context], None] = {}
        self.exits: list[Statement] = []
        self.instructions: set[int] = set()
        self.links: set[tuple[int, int, Context]] = set()
        self.written = 0  # instructions

    def build(self, pc: int, frame: Sequence[int]) -> Region:
        """`frame` is the state in which the interpreter has just jumped to `pc`."""
        known = {word: values.constant(frame[word]) for word in self.roles.pinned}
        start = Path(Words(known, dict(known)), [])
        self._unpin(start)
        self._version(start, pc, is_jump=True)
        body: list[Statement] = []
        while self.pending:
            self._write(self.pending.popleft(), body)
        entries = self._entries()
        self.links.update((-1, each.pc, each.context) for group in entries for each in group)
        body = [*self._prologue(entries), *body, *self.exits, *self._epilogue()]
        prune(body)
        return Region(body, {each.pc for group in entries for each in group}, self.instructions, self.links)

    def _path(self, context: Context, stored: Mapping[int, Node], code: list[Statement]) -> Path:
        known = {word: values.constant(value) for word, value in context}
        path = Path(Words(known | self.fixed, {**stored, **self.fixed}), code)
        path.words.current[self.roles.steps] = path.named(self.steps)
        return path

    def _arrive(self, path: Path, pc: int) -> None:
        path.words.current.update(dict.fromkeys(self.roles.pc, values.constant(pc)))

    def _write(self, version: _Version, body: list[Statement]) -> None:
        """Writes instructions for as long as each has one successor, to which no jump leads."""
        body.append(Label(version.label))
        path, head = (self._path(version.context, version.stored, code) for code in (body, []))
        for each in path, head:
            self._arrive(each, pc := version.pc)
        self.exits += (Label(f"{version.label}.exit"), *head.code, *self._leaving(head))
        path.side_exit = lambda: f"{version.label}.exit"
        while self.written < self.most_instructions and (instruction := self.profile.instruction(pc)):
            self.written += 1
            self.instructions.add(pc)
            path.words.current[self.roles.instruction] = values.constant(pc)
            arguments = list(map(values.constant, instruction.arguments))
            ends = [
                each for end in self.specialiser.call(path, instruction.routine, arguments) for each in self._split(end)
            ]
            for end in ends:
                self._between_instructions(end)
            following = pc + instruction.length
            goes_on = len(ends) == 1 and is_same(
                values.constant(following), ends[0].words.current.get(self.roles.pc[0])
            )
            if not goes_on or self.profile.is_jump_target(following):
                for end in ends:
                    self._continue(end, pc, following)
                return
            path, pc = ends[0], following
        path.code += self._leaving(path)

    def _split(self, path: Path) -> list[Path]:
        """If a pinned word has just become one of two values, forks the path so that each side knows which."""
        for word in self.roles.pinned:
            node = path.words.current.get(word)
            if node and node.hi - node.lo == 1 and node is not path.words.stored.get(word):
                branch = Branch(values.apply("eq", node, values.constant(node.hi)), [], [])
                path.code.append(branch)
                arms = path.fork(branch.then), path.fork(branch.otherwise)
                for arm, value in zip(arms, (node.hi, node.lo), strict=True):
                    arm.words.current[word] = values.constant(value)
                return list(arms)
        return [path]

    def _between_instructions(self, path: Path) -> None:
        path.outcome, path.arrays = None, {}
        if not path.side_exit:
            path.side_exit = self._side_exit(path)
        if path.may_have_called_host:
            interrupted = path.named(values.load(values.in_frame(self.roles.interrupted, 0, 1), values.ZERO))
            path.code.append(Branch(values.negate(interrupted), [], [Goto(path.side_exit())], likely=True))
            path.may_have_called_host = False

    def _side_exit(self, path: Path) -> Callable[[], str]:
        now = path.fork([])

        @cache
        def label() -> str:
            self.exits += (Label(name := f"exit.{len(self.exits)}"), *self._leaving(now))
            return name

        return label

    def _leaving(self, path: Path) -> list[Statement]:
        """The code that stores the state and leaves. Constants are stored from a table, which takes far less code."""
        path = path.fork([])
        self._update_steps(path)
        unstored = [(word, node) for word, node in path.words.unstored() if word != self.roles.steps]
        path.store((word, node) for word, node in unstored if node.op != "const")
        table = [number for word, node in unstored if node.op == "const" for number in (word, node.lo & _WORD_MASK)]
        address = Node("address", (values.table([*table, 0], WORD),), 0, _WORD_MASK)
        return [*path.code, Set(self.constants, address), Goto("exit")]

    def _update_steps(self, path: Path) -> None:
        path.code.append(Set(self.steps, path.read(self.roles.steps, 0, _MOST_STEPS)))

    def _continue(self, path: Path, pc: int, following: int) -> None:
        """Goes on to the next instruction. A computed address is compared with those that the profile has seen."""
        target = path.read(self.roles.pc[0])
        if target.op == "const":
            self._go(path, pc, target.lo, is_jump=target.lo != following)
            return
        self._store_unpinned(path)
        for successor in dict.fromkeys([*self.profile.successors(pc)[:_MOST_SUCCESSORS], following]):
            branch = Branch(values.apply("eq", target, values.constant(successor)), [], [])
            path.code.append(branch)
            arm = path.fork(branch.then)
            self._arrive(arm, successor)
            self._go(arm, pc, successor, is_jump=successor != following)
        path.code += self._leaving(path)

    def _unpin(self, path: Path) -> None:
        current = path.words.current
        for word in [word for word in self.roles.forgotten_at_jumps if word in current and current[word].hi]:
            if not is_same(node := current.pop(word), path.words.stored.get(word)):
                path.store([(word, node)])
            del path.words.stored[word]

    def _store_unpinned(self, path: Path) -> None:
        """Stores each word that the next version will know neither from its address nor from its context."""
        roles = self.roles
        path.store(
            (word, node)
            for word, node in path.words.unstored()
            if word not in (*roles.pc, roles.instruction, roles.steps)
            and not (word in roles.pinned and node.op == "const")
        )

    def _version(self, path: Path, pc: int, is_jump: bool) -> _Version | None:
        current, stored = path.words
        pinned = [word for word in sorted(self.roles.pinned) if word in current and current[word].op == "const"]
        key = pc, tuple((word, current[word].lo & _WORD_MASK) for word in pinned)
        if key not in self.versions:
            if (
                self.counts[pc] == _MOST_VERSIONS
                or self.written >= self.most_instructions
                or not self.profile.instruction(pc)
            ):
                return None
            self.counts[pc] += 1
            constants = {word: stored[word] for word in pinned if word in stored and stored[word].op == "const"}
            self.versions[key] = _Version(f"at.{pc:x}.{self.counts[pc]}", *key, constants)
            self.pending.append(self.versions[key])
        if is_jump:
            self.entered_by_jump[key] = None
        return self.versions[key]

    def _go(self, path: Path, source: int, pc: int, is_jump: bool) -> None:
        if is_jump:
            self._unpin(path)
        if not (version := self._version(path, pc, is_jump)):
            path.code += self._leaving(path)
            return
        self.links.add((source, pc, version.context))
        self._store_unpinned(path)
        self._store_expected(path, version)
        self._update_steps(path)
        if pc <= source:  # Every cycle has a backward jump, so only those check the step limit.
            is_within_limit = values.apply("le", self.steps, self.latest_start)
            path.code.append(Branch(is_within_limit, [], [Goto(f"{version.label}.exit")], likely=True))
        path.code.append(Goto(version.label))

    @staticmethod
    def _store_expected(path: Path, version: _Version) -> None:
        stored = path.words.stored
        path.store([(word, node) for word, node in version.stored.items() if not is_same(node, stored.get(word))])

    def _entries(self) -> list[list[_Version]]:
        """The versions at which the region can be entered, by context: the first context, then the most common."""
        groups: dict[Context, list[_Version]] = {}
        for key in self.entered_by_jump:
            groups.setdefault(key[1], []).append(self.versions[key])
        first, *others = groups.values() or [[]]
        return [first, *sorted(others, key=len, reverse=True)][:_MOST_ENTRY_CONTEXTS] if first else []

    def _prologue(self, entries: Iterable[Sequence[_Version]]) -> list[Statement]:
        # Return at once if the step limit is near.
        path = Path(Words({}, {}), [])
        self._update_steps(path)
        limit = path.read(self.roles.step_limit, 0, _MOST_STEPS)
        path.code.append(Set(self.latest_start, values.apply("sub", limit, values.constant(self.written))))
        path.code.append(Branch(values.apply("le", self.steps, self.latest_start), [], [Return([])]))

        # Go to the version whose context and address match the frame, if there is one.
        pc = path.read(self.roles.pc[0])
        for group in entries:
            context = group[0].context
            differences = (values.apply("xor", path.read(word), values.constant(value)) for word, value in context)
            difference = reduce(lambda one, other: path.named(values.apply("or", one, other)), differences, values.ZERO)
            matches = Branch(values.apply("eq", difference, values.ZERO), [], [])
            path.code.append(matches)
            for version in group:
                arm = self._path(context, {word: values.constant(value) for word, value in context}, [])
                self._store_expected(arm, version)
                is_here = values.apply("eq", pc, values.constant(version.pc))
                matches.then.append(Branch(is_here, [*arm.code, Goto(version.label)], []))
        return [*path.code, Return([])]

    def _epilogue(self) -> list[Statement]:
        path = Path(Words({}, {}), [Label("exit")])
        path.store([(self.roles.steps, self.steps)])
        return [*path.code, Service("store_constants", [self.constants], Node("let", (), 0, 1, "t")), Return([])]
