"""Labels and constants, and which of them a name stands for."""

from collections.abc import Callable, Iterator, Sequence

from ptoref.isa.assembler.expressions import Expression, Symbol
from ptoref.isa.assembler.source import Mistake, Place


class Scope:
    """The names of one file and of those that it includes. A name stands for its last definition, or else its first."""

    def __init__(self) -> None:
        self.symbols: dict[str, Symbol] = {}
        self.exported: set[str] = set()
        self.weak: dict[str, Symbol] = {}  # for each, the zero that it is if no file defines it
        self.local: set[str] = set()

    def refer(self, name: str) -> Symbol:
        return self.symbols.get(name) or self.symbols.setdefault(name, Symbol(name))

    def is_defined(self, name: str) -> bool:
        return name in self.symbols and self.symbols[name].place is not None

    def define(self, name: str, place: Place, value: Expression | None = None, may_change: bool = False) -> Symbol:
        symbol = self.refer(name)
        if symbol.place is not None:
            if not (symbol.may_change and may_change):
                raise _defined_twice(symbol, place)
            symbol = self.symbols[name] = Symbol(name)
        symbol.place, symbol.expression, symbol.may_change = place, value, may_change
        return symbol

    def define_number(self, digits: str, place: Place) -> Symbol:
        """`1:` is what `1f` has stood for so far, and what `1b` stands for from now on."""
        symbol = self.define(f"{digits.lstrip('0') or 0}f", place)
        self.symbols[symbol.name[:-1] + "b"] = self.symbols.pop(symbol.name)
        return symbol

    def definitions(self) -> Iterator[Symbol]:
        return (each for name, each in self.symbols.items() if each.place is not None and not name[0].isdigit())


def _defined_twice(first: Symbol, place: Place) -> Mistake:
    assert first.place
    statement = first.place.statement
    where = f"on line {statement.number + 1}" if statement.file is place.statement.file else f"at {first.place}"
    return Mistake(place, f"{first.name} is already defined, {where}")


def link(scopes: Sequence[Scope], report: Callable[[Mistake], None]) -> dict[str, Symbol]:
    """Joins the files, as a linker would. Gives the symbols of the program: of those with one name, the global one."""
    chosen: dict[str, tuple[tuple[int, int], Symbol]] = {}
    for scope in scopes:
        for symbol in scope.definitions():
            if symbol.name not in scope.exported:
                continue
            is_common = symbol.common_bytes is not None
            rank = (0 if symbol.name in scope.weak else 1 if is_common else 2, symbol.common_bytes or 0)
            best, rival = chosen.setdefault(symbol.name, (rank, symbol))
            if rank > best:
                chosen[symbol.name] = rank, symbol
            elif rival is not symbol and rank[0] == 2 and symbol.place:
                report(_defined_twice(rival, symbol.place))

    for scope in scopes:
        for name, symbol in scope.symbols.items():
            if name in chosen and chosen[name][1] is not symbol and (symbol.place is None or name in scope.exported):
                symbol.linked = chosen[name][1]
            elif symbol.place is None:
                symbol.linked = scope.weak.get(name)
    everything = {symbol.name: symbol for scope in reversed(scopes) for symbol in scope.definitions()}
    return everything | {name: symbol for name, (_, symbol) in chosen.items()}
