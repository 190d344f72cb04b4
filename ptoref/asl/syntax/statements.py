"""Parses statements."""

from ptoref.asl.errors import Problem
from ptoref.asl.limits import MAX_NESTING
from ptoref.asl.syntax import tree
from ptoref.asl.syntax.expressions import ExpressionParser
from ptoref.asl.syntax.lexer import END, NAME

_CLOSERS = frozenset({"end", "else", "elsif", "when", "otherwise", "until", "catch", END})


class StatementParser(ExpressionParser):
    def block(self) -> list[tree.Stmt]:
        if self.kind in _CLOSERS:
            raise self.unexpected("a statement (`pass;` does nothing)")
        self.descend()
        body = []
        while self.kind not in _CLOSERS:
            body.append(self.statement())
            self.expect(";")
        self.depth -= 1
        return body

    def closed_block(self, opening: str) -> list[tree.Stmt]:
        self.expect(opening)
        body = self.block()
        self.expect("end")
        return body

    def statement(self) -> tree.Stmt:
        kind, pos = self.kind, self.pos
        if kind in (NAME, "(", "-"):
            target = self.target()
            if isinstance(target, tree.Call) and self.kind != "=":
                return tree.CallStmt(pos, target)
            self.expect("=")
            return tree.Assign(pos, target, self.expression())
        self.take()
        match kind:
            case "let" | "var":
                return self.local(pos, mutable=kind == "var")
            case "if":
                return self.if_statement(pos)
            case "return":
                return tree.Return(pos, None if self.kind == ";" else self.expression())
            case "assert":
                return tree.Assert(pos, self.expression())
            case "case":
                return self.case_statement(pos)
            case "for":
                return self.for_statement(pos)
            case "while":
                return tree.While(pos, self.expression(), self.loop_limit(), self.closed_block("do"))
            case "repeat":
                body = self.block()
                self.expect("until")
                return tree.Repeat(pos, body, self.expression(), self.loop_limit())
            case "try":
                return self.try_statement(pos)
            case "throw":
                return tree.Throw(pos, self.expression())
            case "print" | "println":
                return tree.Print(pos, self.arguments(), kind == "println")
            case "pragma":
                return tree.Pragma(pos, self.expect(NAME), self.arguments())
            case "pass":
                return tree.Pass(pos)
            case "unreachable":
                return tree.Unreachable(pos)
        self.seek(self.at - 1)
        raise self.unexpected("a statement")

    def arguments(self) -> list[tree.Expr]:
        return [] if self.kind == ";" else self.several(self.expression)

    def target(self) -> tree.Expr:
        pos = self.pos
        if self.kind == "(":
            return tree.TupleLiteral(pos, self.enclosed("(", self.simple_target, ")", 2))
        if self.kind == NAME and self.peek() in ("(", "{"):
            return self.selections(self.named())
        if (self.kind, self.peek(), self.peek(2)) == (NAME, ".", "("):
            base = self.name()
            self.take()
            names = self.enclosed("(", self.name_or_discard, ")", 2)
            given = [name.name for name in names if isinstance(name, tree.Name)]
            if len(set(given)) < len(given):
                raise Problem(pos, "a field is assigned twice")
            fields: list[tree.Expr] = [
                tree.FieldOf(name.pos, base, name.name) if isinstance(name, tree.Name) else name for name in names
            ]
            return tree.TupleLiteral(pos, fields)
        return self.simple_target()

    def simple_target(self) -> tree.Expr:
        base = self.name_or_discard()
        return base if isinstance(base, tree.Discard) else self.selections(base)

    def selections(self, target: tree.Expr) -> tree.Expr:
        for _ in range(MAX_NESTING):
            if self.kind not in (".", "[", "[[") or isinstance(target, tree.Sliced | tree.FieldsOf):
                return target
            target = self.selection(target)
        raise Problem(self.pos, f"this is nested more than {MAX_NESTING} deep")

    def name_or_discard(self) -> tree.Name | tree.Discard:
        pos = self.pos
        return tree.Discard(pos) if self.accept("-") else self.name()

    def local(self, pos: int, mutable: bool) -> tree.Declare:
        names: list[tree.Name | tree.Discard]
        if self.kind == "(":
            names = self.enclosed("(", self.name_or_discard, ")", 2)
            if all(isinstance(name, tree.Discard) for name in names):
                raise Problem(pos, "a declaration must declare a name")
            type_ = self.annotation()
            if mutable and type_ and self.kind == ";":
                return tree.Declare(pos, True, names, type_, tree.BaseValue(pos, type_))
        else:
            names = [*self.several(self.name)] if mutable else [self.name()]
            type_ = self.annotation()
            if mutable and type_ and (self.kind != "=" or len(names) > 1):
                return tree.Declare(pos, True, names, type_, None)
            if len(names) > 1:
                raise self.unexpected("`:`")
        self.expect("=")
        return tree.Declare(pos, mutable, names, type_, self.expression())

    def if_statement(self, pos: int) -> tree.If:
        arms: list[tuple[tree.Expr, list[tree.Stmt]]] = []
        while not arms or self.accept("elsif"):
            condition = self.expression()
            self.expect("then")
            arms.append((condition, self.block()))
        otherwise = self.block() if self.accept("else") else []
        self.expect("end")
        return tree.If(pos, arms, otherwise)

    def case_statement(self, pos: int) -> tree.Case:
        value = self.expression()
        self.expect("of")
        arms: list[tree.When] = []
        while not arms or self.kind == "when":
            start = self.pos
            self.expect("when")
            braced = self.kind == "{" or (self.kind, self.peek()) == ("!", "{")
            patterns = self.pattern_set() if braced else tree.Patterns(self.pos, self.several(self.pattern))
            guard = self.expression() if self.accept("where") else None
            arms.append(tree.When(start, patterns, guard, self.arm()))
        otherwise = self.arm() if self.accept("otherwise") else None
        self.expect("end")
        return tree.Case(pos, value, arms, otherwise)

    def arm(self) -> list[tree.Stmt]:
        self.expect("=>")
        return self.block()

    def for_statement(self, pos: int) -> tree.For:
        index = self.name()
        self.expect("=")
        first = self.expression()
        if self.kind not in ("to", "downto"):
            raise self.unexpected("`to` or `downto`")
        step = 1 if self.take() == "to" else -1
        return tree.For(pos, index, first, self.expression(), step, self.loop_limit(), self.closed_block("do"))

    def loop_limit(self) -> tree.Expr | None:
        return self.expression() if self.accept("looplimit") else None

    def try_statement(self, pos: int) -> tree.Try:
        body = self.block()
        self.expect("catch")
        catchers: list[tree.Catcher] = []
        while not catchers or self.kind == "when":
            start, name = self.pos, None
            self.expect("when")
            if self.peek() == ":":
                name = self.name()
                self.take()
            catchers.append(tree.Catcher(start, name, self.type(), self.arm()))
        if self.accept("otherwise"):
            catchers.append(tree.Catcher(self.pos, None, None, self.arm()))
        self.expect("end")
        return tree.Try(pos, body, catchers)
