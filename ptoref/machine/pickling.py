"""Turns a machine into plain data and back, for `pickle` and `copy.deepcopy`."""

import hashlib
import io
import pickle
from typing import Any, NamedTuple

from ptoref.asl import Program
from ptoref.asl.runtime.support import AslRecord
from ptoref.errors import InputError


class Frozen(NamedTuple):
    options: dict[str, Any]
    asl_digest: str
    contents: bytes


def freeze(program: Program, options: dict[str, Any], contents: object) -> Frozen:
    """`options` are the arguments of the machine. `contents` may hold records of the ASL program."""
    file = io.BytesIO()
    symbols = {kind: symbol for symbol, kind in program.shared.items() if _is_record(kind)}

    class Pickler(pickle.Pickler):
        def persistent_id(self, value: Any) -> str | None:
            return symbols.get(value) if isinstance(value, type) else None

    Pickler(file, pickle.HIGHEST_PROTOCOL).dump(contents)
    return Frozen(options, _digest(program), file.getvalue())


def thaw(frozen: Frozen, program: Program) -> Any:
    """The contents, for a machine that was made with the options."""
    if frozen.asl_digest != _digest(program):
        raise InputError("this machine was pickled with other ASL; a pickle suits only the ptoref that made it")

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, symbol: Any) -> Any:
            return program.shared[symbol]

    return Unpickler(io.BytesIO(frozen.contents)).load()


def _is_record(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, AslRecord)


def _digest(program: Program) -> str:
    return hashlib.sha256("".join(source.text for source in program.sources).encode()).hexdigest()
