"""Finds out which types a tile operation takes, so that few proposals are rejected for their type.

No catalog lists them, but the ASL does in its message when it refuses one. So the operation is tried on a few unusual
types, on a machine of its own. The answer depends only on the target and the operation.
"""

import re
from functools import cache

from ptoref.gen import proposals
from ptoref.gen.blocks import BlockWriter
from ptoref.gen.draft import Draft
from ptoref.gen.fragment import Context, Fragment
from ptoref.gen.linker import JUMP_BYTES
from ptoref.gen.options import Options
from ptoref.gen.repertoire import Repertoire, repertoire_for
from ptoref.gen.rng import Rng
from ptoref.gen.trials import Rejected
from ptoref.isa import DataType, Isa
from ptoref.machine.bindings import Selection

_UNUSUAL_TYPES = ("E8M0", "U64", "E8M0", "S4X2")


def accepted_types(repertoire: Repertoire, selection: Selection) -> list[DataType]:
    """Those of the repertoire's types that the operation is likely to take. It is all of them if that is unknown."""
    key = selection.name
    if key not in repertoire.accepted_types:
        names = _prober(repertoire.isa, repertoire.target_options).names_of_types(selection)
        repertoire.accepted_types[key] = [each for each in repertoire.types if each.name in names] or repertoire.types
    return repertoire.accepted_types[key]


class _Prober:
    def __init__(self, isa: Isa, options: Options) -> None:
        self._options, self._repertoire = options, repertoire_for(isa, options, None)
        self._draft = Draft(options, options.machine(None), options.addresses, base_register=4)

    def names_of_types(self, selection: Selection) -> list[str]:
        if selection.operation.family == "TLSU":  # What these take depends on the layout.
            return []
        rng, types = Rng(selection.name), self._repertoire.isa.data_types
        for dtype in (types[name] for name in _UNUSUAL_TYPES if name in types):
            pattern = rf"{selection.name} at \w+: the type is {dtype.name}; it must be one of (.*)"
            if refusal := re.fullmatch(pattern, self._rejection(selection, dtype, rng)):
                return refusal[1].split()
        return []

    def _rejection(self, selection: Selection, dtype: DataType, rng: Rng) -> str:
        draft = self._draft
        draft.data_cursor = draft.space.whole.stop
        fragment = Fragment(Context(draft, self._repertoire, self._options, rng, lambda _: [dtype]))
        fragment.most_elements = 1
        try:
            draft.space.take(draft.machine.pc, JUMP_BYTES)
            writer, block = BlockWriter(fragment), proposals.propose(fragment, selection)
            writer.write(block, writer.sources_of(block))
            fragment.run()
        except Rejected as reason:
            return str(reason)
        finally:
            draft.undo()
        return ""


_prober = cache(_Prober)
