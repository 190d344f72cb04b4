"""Labels and constants. A constant is worked out when it is first needed, so it may use later ones."""

from ptoref.isa.assembler.expressions import Lookup
from ptoref.isa.assembler.items import Constant, Label
from ptoref.isa.assembler.source import Mistake, Place

_MAX_DEPTH = 100


class Symbols:
    def __init__(self, registers: dict[str, int]) -> None:
        self.definitions: dict[str, Label | Constant] = {}
        self.addresses: dict[str, int] = {}  # of the definitions that have been laid out
        self._registers = registers
        self._constants: dict[str, int] = {}
        self._pending: list[str] = []

    def define(self, definition: Label | Constant) -> None:
        if (first := self.definitions.setdefault(definition.name, definition)) is not definition:
            raise Mistake(definition.place, f"{definition.name} is already defined, on line {first.place.line + 1}")

    def at(self, address: int | None) -> Lookup:
        """The symbols as a statement at this address sees them."""

        def lookup(name: str, place: Place) -> int:
            if name != ".":
                return self.value(name, place)
            if address is None:
                raise Mistake(place, "this address is needed before it is known: a size or an origin depends on it")
            return address

        return lookup

    def value(self, name: str, place: Place) -> int:
        definition = self.definitions.get(name)
        if definition is None:
            is_register = name.lower() in self._registers
            raise Mistake(
                place, f"expected a number, not the register {name}" if is_register else f"{name} is not defined"
            )
        if isinstance(definition, Label):
            if name not in self.addresses:
                raise Mistake(place, f"a size or an origin cannot depend on {name}, a label that comes after it")
            return self.addresses[name]
        if name not in self._constants:
            self._constants[name] = self._work_out(definition)
        return self._constants[name]

    def _work_out(self, constant: Constant) -> int:
        if constant.name in self._pending:
            raise Mistake(constant.place, f"{constant.name} is defined in terms of itself")
        if len(self._pending) > _MAX_DEPTH:
            raise Mistake(constant.place, f"more than {_MAX_DEPTH} constants in a row use one that is defined later")
        self._pending.append(constant.name)
        try:
            return constant.value.value(self.at(self.addresses.get(constant.name)))
        finally:
            self._pending.pop()
