"""The general registers, as a user's script sees them."""

import operator
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager

from ptoref.errors import InputError
from ptoref.machine.state import State

_WORD = 1 << 64


class Registers:
    """Indexed by number or by name. A write goes to all four PEs, and a read comes from PE 0."""

    def __init__(self, state: State, names: Mapping[str, int]) -> None:
        self._call = state.call
        self.names = list(names)
        self._numbers = {**names, **{f"r{number}": number for number in names.values()}}

    def number(self, register: int | str) -> int:
        number = self._numbers.get(register.lower()) if isinstance(register, str) else operator.index(register)
        if number is None or not 0 <= number < len(self):
            raise InputError(f"there is no register {register!r}; they are 0 to 23, or {' '.join(self.names)}")
        return number

    def __getitem__(self, register: int | str) -> int:
        return self._read(self.number(register))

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

    def _read(self, number: int) -> int:
        return self._call.read_gpr(number)

    def _write(self, number: int, value: int) -> None:
        self._call.set_gpr(number, value)


class AllRegisters(Registers):
    """A write goes to every stream. `each_pe` puts each of them in place in turn."""

    def __init__(self, state: State, names: Mapping[str, int], each_pe: Callable[[], Iterator[int]]) -> None:
        super().__init__(state, names)
        self._each_pe = each_pe

    def _write(self, number: int, value: int) -> None:
        for _ in self._each_pe():
            super()._write(number, value)


class PeRegisters(Registers):
    """The registers of one PE."""

    def __init__(
        self, state: State, names: Mapping[str, int], pe: int, visiting: Callable[[int], AbstractContextManager[object]]
    ) -> None:
        super().__init__(state, names)
        self._pe, self._visiting = pe, visiting

    def _read(self, number: int) -> int:
        with self._visiting(self._pe):
            return self._call.register_on_pe(self._pe, number)

    def _write(self, number: int, value: int) -> None:
        with self._visiting(self._pe):
            self._call.set_gpr_on_pe(self._pe, number, value)
