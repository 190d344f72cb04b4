"""The sorts of instruction that simulators trace in ways of their own."""

from enum import Enum, auto
from functools import lru_cache

from ptoref.isa import Isa
from ptoref.machine.commits import FRAME_COMMANDS
from ptoref.machine.records import Step


class Role(Enum):
    SCALAR = auto()
    HEADER = auto()  # a BSTART
    STOP = auto()  # a BSTOP
    FRAME = auto()  # FENTRY, FEXIT or an FRET
    COMMAND = auto()  # any other command


_BY_MNEMONIC = {"BSTART": Role.HEADER, "BSTOP": Role.STOP} | dict.fromkeys(FRAME_COMMANDS, Role.FRAME)


def role_of(step: Step) -> Role:
    return _role(step.isa, step.bytes)


@lru_cache(1 << 14)
def _role(isa: Isa, code: bytes) -> Role:
    form = isa.decode(code).form
    if not form or not form.is_command:
        return Role.SCALAR
    return next((_BY_MNEMONIC[word] for word in form.mnemonic.split(".") if word in _BY_MNEMONIC), Role.COMMAND)
