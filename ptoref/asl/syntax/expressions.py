"""Parses expressions, patterns and types, which contain one another."""

import re
from decimal import Decimal
from fractions import Fraction

from ptoref.asl.errors import Problem
from ptoref.asl.limits import MAX_CHAIN, MAX_WIDTH
from ptoref.asl.syntax import tree
from ptoref.asl.syntax.cursor import Cursor
from ptoref.asl.syntax.lexer import BITS, INTEGER, NAME, REAL, STRING

_LEVELS = [
    "|| && ==> <=> as",
    "== !=",
    "< <= > >=",
    "+ - OR XOR AND :: ++",
    "* / DIV DIVRM MOD << >>",
    "^",
    "IN . [ [[",
]
PRECEDENCE = {op: level for level, ops in enumerate(_LEVELS, 1) for op in ops.split()}
POSTFIX = len(_LEVELS)
ASSOCIATIVE = {"+", "*", "&&", "||", "<=>", "AND", "OR", "XOR", "::", "++"}
_ESCAPES = {"n": "\n", "t": "\t", '"': '"', "\\": "\\"}
_MAX_DIGITS = 20_000


class ExpressionParser(Cursor):
    def expression(self, level: int = 1) -> tree.Expr:
        self.descend()
        left = self.operand()
        length = 0
        while PRECEDENCE.get(self.kind, 0) >= level:
            length += 1
            if length > MAX_CHAIN:
                raise Problem(self.pos, f"this expression has more than {MAX_CHAIN} operators in a row")
            left = self.operator(left)
        self.depth -= 1
        return left

    def operator(self, left: tree.Expr) -> tree.Expr:
        op, pos = self.kind, self.pos
        if op in (".", "[", "[["):
            return self.selection(left)
        self.take()
        if op == "as":
            return tree.Cast(pos, left, self.integer_type(self.pos) if self.kind == "{" else self.type())
        if op == "IN":
            return tree.Matches(pos, left, self.pattern_set())
        if op in ("==", "!=") and self.at_mask():
            return tree.Matches(pos, left, tree.Patterns(pos, [self.bits()], op == "!="))
        right = self.expression(PRECEDENCE[op] + 1)
        if isinstance(left, tree.Binary) and not left.parenthesised and PRECEDENCE[left.op] == PRECEDENCE[op]:
            if left.op != op:
                raise Problem(pos, f"`{left.op}` and `{op}` bind equally: ASL needs parentheses here")
            if op not in ASSOCIATIVE:
                raise Problem(pos, f"`{op}` is not associative: ASL needs parentheses here")
        return tree.Binary(pos, op, left, right)

    def selection(self, base: tree.Expr) -> tree.Expr:
        pos = self.pos
        if self.kind == "[":
            return tree.Sliced(pos, base, self.slices())
        if self.accept("[["):
            index = self.expression()
            self.expect("]]")
            return tree.Indexed(pos, base, index)
        self.expect(".")
        if self.kind == "[":
            return tree.FieldsOf(pos, base, self.enclosed("[", lambda: self.expect(NAME), "]"))
        return tree.FieldOf(self.pos, base, self.expect(NAME))

    def operand(self) -> tree.Expr:
        kind, pos = self.kind, self.pos
        if kind == NAME:
            return self.named()
        if kind in (INTEGER, REAL):
            return self.number()
        if kind == BITS and not self.at_mask():
            return self.bits()
        if kind == "(":
            items = self.enclosed("(", self.expression, ")")
            if len(items) > 1:
                return tree.TupleLiteral(pos, items)
            if isinstance(items[0], tree.Binary):
                items[0].parenthesised = True
            return items[0]
        if kind in ("TRUE", "FALSE"):
            return tree.Literal(pos, self.take() == "TRUE")
        if kind in ("!", "-", "NOT"):
            return tree.Unary(pos, self.take(), self.expression(POSTFIX))
        if kind == STRING:
            return tree.Literal(pos, re.sub(r"\\(.)", lambda match: _ESCAPES[match[1]], self.take()[1:-1]))
        if kind == "if":
            return self.conditional()
        if self.accept("ARBITRARY"):
            self.expect(":")
            return tree.Arbitrary(pos, self.type())
        raise self.unexpected("an expression")

    def number(self) -> tree.Literal:
        pos, kind, text = self.pos, self.kind, self.take().replace("_", "")
        if len(text) > (MAX_WIDTH // 4 if text.startswith("0x") else _MAX_DIGITS):
            raise Problem(pos, "this number has too many digits")
        if text.startswith("0x"):
            return tree.Literal(pos, int(text, 16))
        return tree.Literal(pos, Fraction(Decimal(text)) if kind == REAL else int(Decimal(text)))

    def at_mask(self) -> bool:
        return self.kind == BITS and ("x" in self.texts[self.at] or "(" in self.texts[self.at])

    def bits(self) -> tree.Expr:
        pos = self.pos
        digits = re.sub(r"\((.*?)\)", lambda match: "x" * len(match[1]), self.take()[1:-1].replace(" ", ""))
        value = int("0" + digits.replace("x", "0"), 2)
        if "x" in digits:
            return tree.Mask(pos, value, int(digits.replace("0", "1").replace("x", "0"), 2), len(digits))
        return tree.BitsLiteral(pos, value, len(digits))

    def conditional(self) -> tree.Expr:
        arms = []
        while self.kind == "if":
            pos = self.pos
            self.take()
            condition = self.expression()
            self.expect("then")
            arms.append((pos, condition, self.expression()))
            if self.kind == "elsif":
                raise Problem(self.pos, "in an expression, write `else if` for `elsif`")
            if len(arms) > MAX_CHAIN:
                raise Problem(pos, f"this expression has more than {MAX_CHAIN} arms")
            self.expect("else")
        result = self.expression()
        for pos, condition, then in reversed(arms):
            result = tree.Conditional(pos, condition, then, result)
        return result

    def named(self) -> tree.Expr:
        """A variable, a call or a record."""
        pos, name = self.pos, self.expect(NAME)
        parameters = []
        if self.kind == "{":
            if (self.peek(), self.peek(2)) == ("-", "}"):
                self.enclosed("{", self.take, "}")
                return tree.RecordLiteral(pos, name, [])
            if (self.peek(), self.peek(2)) == (NAME, "="):
                return tree.RecordLiteral(pos, name, self.enclosed("{", self.field_value, "}"))
            parameters = self.enclosed("{", self.expression, "}")
        elif self.kind != "(":
            return tree.Name(pos, name)
        return tree.Call(pos, name, parameters, self.enclosed("(", self.expression, ")", 0) if self.kind == "(" else [])

    def name(self) -> tree.Name:
        return tree.Name(self.pos, self.expect(NAME))

    def field_value(self) -> tuple[str, tree.Expr]:
        name = self.expect(NAME)
        self.expect("=")
        return name, self.expression()

    def slices(self) -> list[tree.Slice]:
        return self.enclosed("[", self.slice, "]")

    def slice(self) -> tree.Slice:
        pos, first = self.pos, self.expression()
        if self.accept(":"):
            return tree.Slice(pos, self.expression(), high=first)
        return tree.Slice(pos, first, width=self.expression() if self.accept("+:") else None)

    def pattern_set(self) -> tree.Patterns:
        pos, negated = self.pos, self.accept("!")
        return tree.Patterns(pos, self.enclosed("{", self.pattern, "}"), negated)

    def pattern(self) -> tree.Expr | tree.Span:
        pos = self.pos
        if self.at_mask():
            return self.bits()
        if self.kind == "-" and self.peek() in (",", "}", "=>", "where"):
            self.take()
            return tree.Span(pos, None, None)
        if self.accept("<="):
            return tree.Span(pos, None, self.expression())
        if self.accept(">="):
            return tree.Span(pos, self.expression(), None)
        return self.constraint()

    def constraint(self) -> tree.Expr | tree.Span:
        pos, first = self.pos, self.expression()
        return tree.Span(pos, first, self.expression()) if self.accept("..") else first

    def type(self) -> tree.Type:
        self.descend()
        result = self._type()
        self.depth -= 1
        return result

    def _type(self) -> tree.Type:
        pos = self.pos
        if self.kind == NAME:
            return tree.NamedType(pos, self.take())
        if self.kind in ("boolean", "real", "string"):
            return tree.SimpleType(pos, self.take())
        if self.accept("integer"):
            return self.integer_type(pos)
        if self.accept("bit"):
            return tree.BitsType(pos, tree.Literal(pos, 1), [])
        if self.accept("bits"):
            self.expect("(")
            width = self.expression()
            self.expect(")")
            return tree.BitsType(pos, width, self.bit_fields())
        if self.accept("array"):
            self.expect("[[")
            length = self.expression()
            self.expect("]]")
            self.expect("of")
            return tree.ArrayType(pos, length, self.type())
        if self.kind == "(":
            items = self.enclosed("(", self.type, ")")
            return items[0] if len(items) == 1 else tree.TupleType(pos, items)
        raise self.unexpected("a type")

    def integer_type(self, pos: int) -> tree.IntegerType:
        return tree.IntegerType(pos, self.enclosed("{", self.constraint, "}", 0) if self.kind == "{" else None)

    def bit_fields(self) -> list[tree.BitField]:
        if self.kind != "{":
            return []
        self.descend()
        fields = self.enclosed("{", self.bit_field, "}", 0) if self.peek() == "}" else self.braced(self.bit_field)
        self.depth -= 1
        return fields

    def bit_field(self) -> tree.BitField:
        pos, slices, name = self.pos, self.slices(), self.expect(NAME)
        if self.accept(":"):
            return tree.BitField(pos, name, slices, [], self.type())
        return tree.BitField(pos, name, slices, self.bit_fields(), None)

    def annotation(self) -> tree.Type | None:
        return self.type() if self.accept(":") else None

    def typed(self) -> tree.Typed:
        pos, name = self.pos, self.expect(NAME)
        self.expect(":")
        return tree.Typed(pos, name, self.type())
