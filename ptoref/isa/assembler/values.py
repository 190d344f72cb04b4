"""Works out the values of symbols. A constant is worked out once, when it is first needed, so it may use later ones."""

from collections.abc import Container, Mapping

from ptoref.isa.assembler.expressions import Symbol
from ptoref.isa.assembler.source import Mistake, Place


class Values:
    def __init__(self, registers: Container[str]) -> None:
        self.addresses: dict[Symbol, int] = {}  # of the definitions that have been laid out
        self.failures: dict[Symbol, Mistake] = {}
        self.others: Mapping[str, Symbol] = {}  # the definitions of all files, for messages
        self.unloaded: set[Symbol] = set()  # those in sections that take no memory
        self._constants: dict[Symbol, int] = {}
        self._registers = registers

    def of(self, symbol: Symbol, place: Place) -> int:
        symbol = symbol.linked or symbol
        if symbol.place is None:
            raise Mistake(place, self._undefined(symbol.name))
        if symbol.expression is None:
            if symbol in self.unloaded:
                raise Mistake(place, f'{symbol.name} is in a section that is not loaded; give that the flag "a"')
            if symbol not in self.addresses:
                raise Mistake(place, f"a size or an origin cannot depend on {symbol.name}, a label that comes after it")
            return self.addresses[symbol]
        if self._is_due(symbol):
            self._work_out(symbol)
        if symbol in self.failures:
            raise Mistake(self.failures[symbol].place, self.failures[symbol].message)
        return self._constants[symbol]

    def _undefined(self, name: str) -> str:
        if name.lower() in self._registers:
            return f"expected a number, not the register {name}"
        if name[0].isdigit():
            return f"no label {name[:-1]}: comes {'before' if name[-1] == 'b' else 'after'} this"
        if name in self.others:
            return f"{name} is not defined in this file; the one at {self.others[name].place} needs .globl"
        return f"{name} is not defined"

    def _is_due(self, symbol: Symbol) -> bool:
        return symbol.expression is not None and symbol not in self._constants and symbol not in self.failures

    def _work_out(self, first: Symbol) -> None:
        """Without recursion, since a chain of constants can be as long as the source."""
        stack, entered = [first], set[Symbol]()
        while stack:
            constant = stack[-1]
            assert constant.expression and constant.place
            if not self._is_due(constant):
                stack.pop()
            elif constant not in entered:
                entered.add(constant)
                needed = [each.linked or each for each in constant.expression.symbols()]
                needed = [each for each in needed if self._is_due(each)]
                if entered.isdisjoint(needed):
                    stack += needed
                else:
                    self.failures[constant] = Mistake(constant.place, f"{constant.name} is defined in terms of itself")
            else:
                try:
                    self._constants[constant] = constant.expression.value(self.of, self.addresses.get(constant))
                except Mistake as mistake:
                    self.failures[constant] = mistake.with_traceback(None)
