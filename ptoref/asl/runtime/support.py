"""The names that generated code takes for granted."""

import mmap
from math import ceil, floor
from typing import Any

from ptoref.asl.runtime.text import brief, show, show_bits
from ptoref.errors import PtorefError

_SIZES = {"B": 1, "H": 2, "I": 4, "Q": 8}


class AslRecord:
    """The base of every record type that ASL declares. Its fields are attributes; a host must not assign them."""

    __slots__: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in self.__slots__)})"


class AslException(Exception):
    """The base of every exception type that ASL declares. Its fields are attributes."""

    __slots__: tuple[str, ...] = ()

    @property
    def type_name(self) -> str:
        return type(self).__name__

    def __str__(self) -> str:
        fields = ", ".join(f"{name} = {brief(getattr(self, name))}" for name in self.__slots__)
        return f"{type(self).__name__} {{{fields or '-'}}}"


def buffer(code: Any, length: int) -> memoryview:
    """Zeros that take no memory until they are written."""
    private = {"flags": mmap.MAP_PRIVATE} if hasattr(mmap, "MAP_PRIVATE") else {}
    try:
        return memoryview(mmap.mmap(-1, length * _SIZES[code], **private)).cast(code)
    except OSError as error:
        raise PtorefError(f"no room for an ASL array of {length} elements: {error.strerror}") from None


def fraction(*parts: int) -> Any:
    from fractions import Fraction  # Slow to import, and few programs use reals.

    return Fraction(*parts)


HELPERS: dict[str, Any] = {
    "AslException": AslException,
    "AslRecord": AslRecord,
    "Fraction": fraction,
    "buffer": buffer,
    "ceil": ceil,
    "floor": floor,
    "show": show,
    "show_bits": show_bits,
}
