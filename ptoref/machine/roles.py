"""The sorts of instruction that simulators trace in ways of their own."""

from enum import Enum, auto
from functools import lru_cache

from ptoref.isa import Form, Isa
from ptoref.machine.records import Step


class Role(Enum):
    SCALAR = auto()
    HEADER = auto()  # a BSTART
    STOP = auto()  # a BSTOP
    FRAME = auto()  # FENTRY, FEXIT or an FRET
    COMMAND = auto()  # any other command


_BY_MNEMONIC = {"BSTART": Role.HEADER, "BSTOP": Role.STOP} | dict.fromkeys(("FENTRY", "FEXIT", "FRET"), Role.FRAME)


def role_of_form(form: Form | None) -> Role:
    """Bytes that are no instruction count as a scalar one."""
    if not form or not form.is_command:
        return Role.SCALAR
    return next((_BY_MNEMONIC[word] for word in form.mnemonic.split(".") if word in _BY_MNEMONIC), Role.COMMAND)


def role_of(step: Step) -> Role:
    return _role_of_bytes(step.isa, step.bytes)


@lru_cache(1 << 14)
def _role_of_bytes(isa: Isa, code: bytes) -> Role:
    return role_of_form(isa.decode(code).form)
