"""Parses declarations, and so whole files."""

from ptoref.asl.errors import Problem
from ptoref.asl.source import OFFSET_BITS
from ptoref.asl.syntax import tree
from ptoref.asl.syntax.lexer import END, NAME, tokenize
from ptoref.asl.syntax.statements import StatementParser

_ONLY_AT_TOP = frozenset({"func", "accessor", "type", "config", END})


def parse(text: str, index: int, problems: list[Problem]) -> list[tree.Declaration]:
    """The declarations of source number `index`. Each syntax error joins `problems`, and parsing goes on."""
    try:
        parser = Parser(tokenize(text, index << OFFSET_BITS))
    except Problem as problem:
        problems.append(problem)
        return []
    declarations = []
    while parser.kind != END:
        start = parser.at
        try:
            declarations += parser.declaration()
            parser.expect(";")
        except Problem as problem:
            problems.append(problem)
            parser.recover(start)
    return declarations


def parse_expression(text: str, index: int) -> tree.Expr:
    parser = Parser(tokenize(text, index << OFFSET_BITS))
    expr = parser.expression()
    if parser.kind != END:
        raise parser.unexpected("the end of the value")
    return expr


class Parser(StatementParser):
    def recover(self, start: int) -> None:
        """Skips to what must be the next declaration."""
        at = start + 1
        while self.kinds[at] != END and (
            at <= self.at or self.kinds[at] not in _ONLY_AT_TOP or self.kinds[at - 1] != ";"
        ):
            at += 1
        self.seek(at)
        self.depth = 0

    def declaration(self) -> list[tree.Declaration]:
        pos = self.pos
        if self.accept("type"):
            name = self.name()
            self.expect("of")
            return [tree.TypeDecl(name.pos, name.name, self.declared_type())]
        if self.kind in ("var", "let", "constant", "config"):
            return self.storage()
        if self.accept("pragma"):
            return [tree.Pragma(pos, self.expect(NAME), self.arguments())]
        qualifier = self.take() if self.kind in ("pure", "readonly", "noreturn") else None
        override = self.take() if self.kind in ("impdef", "implementation") else None
        if self.accept("func"):
            return [self.function(qualifier, override)]
        if qualifier is None and self.accept("accessor"):
            return self.accessor(override)
        raise self.unexpected("`func`" if qualifier or override else "a declaration")

    def declared_type(self) -> tree.Type:
        pos = self.pos
        if self.accept("enumeration"):
            return tree.EnumerationType(pos, self.braced(self.name))
        return self.record_type() if self.kind in ("record", "exception") else self.type()

    def record_type(self) -> tree.RecordType:
        pos, keyword = self.pos, self.take()
        if (self.kind, self.peek(), self.peek(2)) == ("{", "-", "}"):
            self.seek(self.at + 3)
            return tree.RecordType(pos, keyword, [])
        return tree.RecordType(pos, keyword, self.braced(self.typed))

    def storage(self) -> list[tree.Declaration]:
        keyword = self.take()
        names = self.several(self.name) if keyword == "var" else [self.name()]
        type_: tree.Type | None = None
        if self.kind == ":" or keyword == "config" or len(names) > 1:
            self.expect(":")
            if keyword == "var" and self.kind == "collection" and len(names) == 1:
                return [tree.GlobalDecl(names[0].pos, names[0].name, keyword, self.record_type(), None)]
            type_ = self.type()
        if keyword == "var" and type_ and (self.kind != "=" or len(names) > 1):
            return [tree.GlobalDecl(name.pos, name.name, keyword, type_, None) for name in names]
        self.expect("=")
        return [tree.GlobalDecl(names[0].pos, names[0].name, keyword, type_, self.expression())]

    def heading(self) -> tuple[tree.Name, list[tree.Parameter], list[tree.Typed]]:
        name = self.name()
        parameters = self.enclosed("{", self.parameter, "}") if self.kind == "{" else []
        return name, parameters, self.enclosed("(", self.typed, ")", 0)

    def parameter(self) -> tree.Parameter:
        return tree.Parameter(self.pos, self.expect(NAME), self.annotation())

    def function(self, qualifier: str | None, override: str | None) -> tree.FunctionDecl:
        name, parameters, args = self.heading()
        result = self.type() if qualifier != "noreturn" and self.accept("=>") else None
        limit = self.expression() if self.accept("recurselimit") else None
        kind = "function" if result else "procedure"
        body = self.closed_block("begin")
        return tree.FunctionDecl(name.pos, name.name, kind, qualifier, override, parameters, args, result, limit, body)

    def accessor(self, override: str | None) -> list[tree.Declaration]:
        name, parameters, args = self.heading()
        self.expect("<=>")
        value = self.typed()
        self.expect("begin")
        halves: dict[str, tree.Declaration] = {}
        while len(halves) < 2:
            if "getter" in halves or (self.kind == "setter" and not halves):
                kind, qualifier, formals, result = "setter", None, [value, *args], None
            else:
                kind, formals, result = "getter", args, value.type
                qualifier = self.take() if self.kind == "readonly" else None
            body = self.closed_block(kind)
            self.expect(";")
            halves[kind] = tree.FunctionDecl(
                name.pos, name.name, kind, qualifier, override, parameters, formals, result, None, body
            )
        self.expect("end")
        return [halves["getter"], halves["setter"]]
