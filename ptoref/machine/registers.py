"""The general registers, as a user's script sees them."""

import operator
from collections.abc import Iterator, Mapping

from ptoref.errors import InputError
from ptoref.machine.state import State

_WORD = 1 << 64


class Registers:
    """Indexed by number or by name. A write goes to all four PEs, and a read comes from PE 0."""

    def __init__(self, state: State, names: Mapping[str, int]) -> None:
        self._read = state.call.read_gpr
        self._write = state.call.set_gpr
        self.names = list(names)
        self._numbers = {**names, **{f"r{number}": number for number in names.values()}}

    def number(self, register: int | str) -> int:
        number = self._numbers.get(register.lower()) if isinstance(register, str) else operator.index(register)
        if number is None or not 0 <= number < len(self):
            raise InputError(f"there is no register {register!r}; they are 0 to 23, or {' '.join(self.names)}")
        return number

    def __getitem__(self, register: int | str) -> int:
        value: int = self._read(self.number(register))
        return value

    def __setitem__(self, register: int | str, value: int) -> None:
        value = operator.index(value)
        if not -_WORD // 2 <= value < _WORD:
            raise InputError(f"{value:#x} does not fit in a 64-bit register")
        self._write(self.number(register), value % _WORD)

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[int]:
        return map(self._read, range(len(self)))

    def __repr__(self) -> str:
        return " ".join(f"{name}={value:#x}" for name, value in zip(self.names, self, strict=True))
