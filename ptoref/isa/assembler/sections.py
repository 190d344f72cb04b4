"""Gathers the items of a program by section."""

from ptoref.isa.assembler.expressions import Expression, Symbol
from ptoref.isa.assembler.items import Assumption, Content, Data, Item, Listed, Origin, Section
from ptoref.isa.assembler.source import Mistake, Place
from ptoref.isa.assembler.values import Values

_CODE = (".text", ".init", ".fini")
_NEVER_LOADED = (".debug_", ".comment", ".note.", ".llvm_")


class Sections:
    """.text is the first, and the others follow in the order of their first mention."""

    def __init__(self, base: int, values: Values) -> None:
        self.by_name = {".text": Section(is_code=True)}
        self.current = self._previous = self.by_name[".text"]
        self._pushed: list[tuple[Section, Section]] = []
        self._base = base
        self._values = values
        self._ends: dict[Section, tuple[int, int | None]] = {}  # how many items are forecast, and the address there
        self._grown = {self.current: None}  # since the last forecast, in order

    def start_file(self) -> None:
        self.switch(self.by_name[".text"])
        self._previous, self._pushed = self.current, []

    def named(self, name: str, flags: bytes | None = None) -> Section:
        if name not in self.by_name:
            is_code = b"x" in (flags or b"") or ".".join(name.split(".")[:2]) in _CODE
            is_loaded = not name.startswith(_NEVER_LOADED) if flags is None else bool(set(flags) & set(b"awx"))
            self.by_name[name] = Section(is_code, is_loaded or is_code)
        self._grown[self.by_name[name]] = None
        return self.by_name[name]

    def switch(self, section: Section) -> None:
        self._previous, self.current = self.current, section
        self._grown[self._previous] = None

    def switch_back(self) -> None:
        self.switch(self._previous)

    def push(self, section: Section) -> None:
        self._pushed.append((self.current, self._previous))
        self.switch(section)

    def pop(self, place: Place) -> None:
        if not self._pushed:
            raise Mistake(place, "no .pushsection comes before this")
        section, previous = self._pushed.pop()
        self.switch(section)
        self._previous = previous

    def add(self, item: Item) -> None:
        self.current.items.append(item)

    def value_now(self, expression: Expression) -> int:
        """For a condition or a count. It may use the distances between earlier labels."""
        if expression.literal is not None:
            return expression.literal
        try:
            value = expression.value(self._values.of, None)
        except Mistake:
            self._values.failures.clear()
            for section in [*self._grown, self.current]:
                self._forecast(section)
            self._grown.clear()
            self._values.failures.clear()
            value = expression.value(self._values.of, self._ends[self.current][1])
        self.add(Assumption(expression, value))
        return value

    def _forecast(self, section: Section) -> None:
        """Gives addresses as if the section were the first. They are unknown after a size that is not yet known."""
        count, address = self._ends.get(section, (0, self._base))
        for item in section.items[count:]:
            if address is None:
                break
            try:
                match item:
                    case Symbol():
                        self._values.addresses[item] = address
                    case Data():
                        address += len(item.bytes)
                    case Content():
                        address += item.size(self._values.of, address)
                    case Origin():
                        address = item.address.value(self._values.of, address)
                    case Listed():
                        address = item.address
            except Mistake:
                address = None
        self._ends[section] = len(section.items), address
