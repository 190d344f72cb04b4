"""Reads statements into sections, following conditions, macros, repeats and includes."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, count

from ptoref.errors import InputError
from ptoref.files import decode_text
from ptoref.isa.assembler.conditions import CONDITIONS, Test
from ptoref.isa.assembler.cursor import Cursor
from ptoref.isa.assembler.data import next_argument, within
from ptoref.isa.assembler.directives import find_directive
from ptoref.isa.assembler.expression_parser import parse_expression
from ptoref.isa.assembler.expressions import Expression
from ptoref.isa.assembler.includes import Includes
from ptoref.isa.assembler.instructions import Instructions
from ptoref.isa.assembler.items import Content, Data, Listed, Origin
from ptoref.isa.assembler.macros import Body, Macro, parse_argument, parse_parameters
from ptoref.isa.assembler.sections import Sections
from ptoref.isa.assembler.source import MAX_STATEMENTS, File, Mistake, Place, Source, Statement
from ptoref.isa.assembler.symbols import Scope

MAX_NESTING = 100

_NAME = r"[A-Za-z_.$][\w.$]*+"
_LABEL = re.compile(rf"({_NAME}|[0-9]+)\s*:", re.ASCII)
_LISTED = re.compile(r"\s*([0-9a-f]{1,16}):\s+((?:[0-9a-f]{2}\s)+)\s*", re.ASCII)
_HEAD = re.compile(rf"\s*(?P<labels>(?:(?:{_NAME}|[0-9]+)\s*:\s*)*+)(?:(?P<word>{_NAME})(?P<assigns>\s*=)?)?")
_REPEATS = (".rept", ".irp", ".irpc")


@dataclass
class _Condition:
    place: Place
    is_taken: bool  # the arm that is being read
    is_decided: bool  # no later arm can be taken
    has_else: bool = False


@dataclass
class _Text:
    """A file or an expansion that is being read."""

    statements: Iterator[Statement]
    conditions: list[_Condition] = field(default_factory=list)


class Parser:
    """Reads one file, and those that it includes."""

    def __init__(self, source: Source, sections: Sections, instructions: Instructions, includes: Includes) -> None:
        self.scope = Scope()
        self._source = source
        self._sections = sections
        self._instructions = instructions
        self._includes = includes
        self._macros: dict[str, Macro] = {}
        self._expansions = count()
        self._texts: list[_Text] = []
        self._listed_run: Data | None = None  # the bytes of the latest lines of a listing
        self._listed_end = 0  # the address after them
        self._directives: dict[str, Callable[[Place, Cursor], None]] = {
            ".macro": self._define_macro,
            ".purgem": self._forget_macro,
            ".exitm": self._leave_macro,
            ".rept": self._repeat,
            ".irp": self._repeat_for_arguments,
            ".irpc": self._repeat_for_characters,
            ".include": self._include,
            ".incbin": self._include_bytes,
            ".end": lambda place, cursor: self._texts.clear(),
        }

    def read(self, text: str, name: str, constants: Mapping[str, int]) -> None:
        outside = Place(Statement(File("--defsym", [""]), 0, "", 0, 0), 0)
        for constant, value in constants.items():
            self.scope.define(constant, outside, Expression.of(outside, value), may_change=True)
        self._sections.start_file()
        texts = self._texts = [_Text(self._source.statements(text, name))]
        while texts:
            current = texts[-1]
            for statement in current.statements:
                try:
                    self._statement(statement, current.conditions)
                except Mistake as mistake:
                    self._source.report(mistake)
                if not texts or texts[-1] is not current:
                    break
            else:
                texts.pop()
                if current.conditions:
                    self._source.report(Mistake(current.conditions[-1].place, "this condition has no .endif"))

    def _statement(self, statement: Statement, conditions: list[_Condition]) -> None:
        _, _, text, start, end, _ = statement
        is_skipped = conditions and not conditions[-1].is_taken
        listed = None if is_skipped else _LISTED.match(text, start, end)
        if listed:
            start = listed.end()
            if self._take_listed(statement, listed, text[start:end]):
                return
        head = _HEAD.match(text, start, end)
        assert head
        labels, word, assigns = head.groups()
        if labels and not is_skipped:
            self._define_labels(statement, head)
        name, place = word.lower() if word and not assigns else "", Place(statement, head.end("labels"))
        if name in CONDITIONS or name in (".elseif", ".else", ".endif"):
            self._condition(name, place, Cursor(statement, head.end(), self.scope), conditions)
        elif is_skipped or (place.column == end and not listed):
            return
        elif assigns or name[:1] == "." or name in self._macros:
            cursor = Cursor(statement, head.end(), self.scope)
            if assigns:
                self._assign(word, place, cursor)
            else:
                self._directive(name, place, cursor)
            cursor.require_end()
        else:
            self._sections.current.items += self._instructions.parse(place, self.scope)

    def _take_listed(self, statement: Statement, listed: re.Match[str], text: str) -> bool:
        """A line of a listing keeps its bytes if its text is unchanged, since some encodings share their text.

        Lines that follow one another make one item. The result is False if the text must be assembled.
        """
        address, data, items = int(listed[1], 16), bytes.fromhex(listed[2]), self._sections.current.items
        is_instruction, run = not text.startswith("."), self._listed_run
        is_unchanged = self._instructions.is_text_of(text, data, address)
        follows = address == self._listed_end and items and items[-1] is run
        if not (is_unchanged and follows and run and run.is_instruction == is_instruction):
            place = Place(statement, listed.start(1))
            items.append(Listed(place, address))
            if not is_unchanged:
                return False
            items.append(run := Data(place, bytearray(), is_instruction))
        assert isinstance(run.bytes, bytearray)
        run.bytes.extend(data)
        self._listed_run, self._listed_end = run, address + len(data)
        return True

    def _define_labels(self, statement: Statement, head: re.Match[str]) -> None:
        for label in _LABEL.finditer(statement.text, *head.span("labels")):
            define = self.scope.define_number if label[1].isdigit() else self.scope.define
            self._sections.add(define(label[1], Place(statement, label.start())))

    def _assign(self, name: str, place: Place, cursor: Cursor) -> None:
        value = parse_expression(cursor)
        self._sections.add(
            Origin(place, value) if name == "." else self.scope.define(name, place, value, may_change=True)
        )

    def _directive(self, name: str, place: Place, cursor: Cursor) -> None:
        if name in self._directives:
            self._directives[name](place, cursor)
        elif directive := find_directive(name):
            directive(self._sections, place, cursor)
        elif name in self._macros:
            self._use_macro(self._macros[name], place, cursor)
        elif name in (".endm", ".endr"):
            raise Mistake(place, f"this {name} closes nothing")
        else:
            raise Mistake(place, f"unknown directive {name[:40]!r}")

    def _condition(self, name: str, place: Place, cursor: Cursor, conditions: list[_Condition]) -> None:
        if name in CONDITIONS:
            is_read = not conditions or conditions[-1].is_taken
            holds = is_read and self._holds(CONDITIONS[name], cursor)
            conditions.append(_Condition(place, holds, holds or not is_read))
            return
        if not conditions:
            raise Mistake(place, f"no .if comes before this {name}")
        condition = conditions[-1]
        if name == ".endif":
            conditions.pop()
        elif condition.has_else:
            raise Mistake(place, f"this {name} comes after the .else")
        else:
            condition.has_else = name == ".else"
            is_open = not condition.is_decided
            condition.is_taken = is_open and (condition.has_else or self._holds(CONDITIONS[".if"], cursor))
            condition.is_decided |= condition.is_taken
        if name != ".elseif":
            cursor.require_end()

    def _holds(self, test: Test, cursor: Cursor) -> bool:
        try:
            holds = test(cursor, self._sections)
            cursor.require_end()
        except Mistake as mistake:
            self._source.stop(mistake)
        return holds

    def _enter(self, place: Place, statements: Iterator[Statement]) -> None:
        if len(self._texts) > MAX_NESTING:
            self._source.stop(Mistake(place, f"macros, repeats and includes are nested more than {MAX_NESTING} deep"))
        self._texts.append(_Text(statements))

    def _take_body(self, place: Place, openings: Iterable[str], closing: str) -> Body:
        statements, depth = list[Statement](), 1
        for statement in self._texts[-1].statements:
            head = _HEAD.match(statement.text, statement.start, statement.end)
            assert head
            name = (head["word"] or "").lower()
            depth += (name in openings) - (name == closing)
            if depth == 0:
                return Body([*statements, statement._replace(end=head.end("labels"))] if head["labels"] else statements)
            if head["labels"] or head.end("labels") < statement.end:
                statements.append(statement)
        raise Mistake(place, f"this has no {closing}")

    def _define_macro(self, place: Place, cursor: Cursor) -> None:
        body, name = self._take_body(place, [".macro"], ".endm"), cursor.take_name()
        if (
            name.lower() in self._macros
            or name.lower() in (*self._directives, *CONDITIONS)
            or find_directive(name.lower())
        ):
            raise Mistake(place, f"there is already a macro or a directive {name}")
        self._macros[name.lower()] = Macro(name, parse_parameters(cursor), body)

    def _forget_macro(self, place: Place, cursor: Cursor) -> None:
        self._macros.pop(cursor.take_name().lower(), None)

    def _use_macro(self, macro: Macro, place: Place, cursor: Cursor) -> None:
        arguments = macro.bind(cursor, place) | {"()": "", "@": str(next(self._expansions)), "+": str(macro.uses)}
        macro.uses += 1
        macro.body.count(self._source, place)
        self._enter(place, macro.body.expand(self._source, place, arguments))

    def _leave_macro(self, place: Place, cursor: Cursor) -> None:
        if not place.statement.caller:
            raise Mistake(place, "this .exitm is in no macro")
        self._texts.pop()

    def _repeat(self, place: Place, cursor: Cursor) -> None:
        body, expression = self._take_body(place, _REPEATS, ".endr"), parse_expression(cursor)
        times = within(self._sections.value_now(expression), 0, MAX_STATEMENTS, expression.place)
        self._repeat_with(body, place, times, ({"+": str(turn)} for turn in range(times)))

    def _repeat_for_arguments(self, place: Place, cursor: Cursor) -> None:
        body, name, values = self._take_body(place, _REPEATS, ".endr"), cursor.take_name(), list[str]()
        cursor.skip(",")
        while not (cursor.at_end and values):
            values.append(parse_argument(cursor))
        self._repeat_with(body, place, len(values), ({name: value, "()": ""} for value in values))

    def _repeat_for_characters(self, place: Place, cursor: Cursor) -> None:
        body, name = self._take_body(place, _REPEATS, ".endr"), cursor.take_name()
        cursor.skip(",")
        rest = cursor.take_rest()
        values = (rest.strip('"') if rest.startswith('"') else "".join(rest.split())) or [""]
        self._repeat_with(body, place, len(values), ({name: value, "()": ""} for value in values))

    def _repeat_with(self, body: Body, place: Place, times: int, turns: Iterable[Mapping[str, str]]) -> None:
        body.count(self._source, place, times)
        self._enter(place, chain.from_iterable(body.expand(self._source, place, each) for each in turns))

    def _include(self, place: Place, cursor: Cursor) -> None:
        path, content = self._includes.read(cursor)
        try:
            text = decode_text(content, path)
        except InputError as error:
            raise Mistake(place, str(error)) from None
        self._enter(place, self._source.statements(text, path))

    def _include_bytes(self, place: Place, cursor: Cursor) -> None:
        _, content = self._includes.read(cursor)
        skip = next_argument(cursor, 0)
        start = within(self._sections.value_now(skip), 0, len(content), skip.place)
        length = next_argument(cursor, len(content) - start)
        size = within(self._sections.value_now(length), 0, len(content) - start, length.place)
        self._sections.add(Content(place, lambda *_: size, lambda *_: content[start : start + size]))
