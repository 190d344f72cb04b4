"""Finds the edits that lie in no code of a machine, so that no program could show them.

The translator folds away what a configuration does not use, such as the arithmetic of another profile. What is left of
a schema is followed from every function that Python can call, whether or not the programs make it do so.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType, FunctionType

from ptoref.gen import Options
from ptoref.machine.state import Calls, Function
from tools.mutate.edits import Edit
from tools.mutate.schema import declared_functions, mark_of, schema_texts, write_asl


def absent_edits(edits: dict[int, Edit], machines: Iterable[Options], folder: Path) -> set[int]:
    """The numbers of those that no machine has. An edit hinders folding, so give only those that never ran."""
    schema, absent = write_asl(folder, schema_texts(edits)), set(edits)
    for options in machines:
        present = set(_strings_in_reach(options, schema))
        absent = {number for number in absent if mark_of(number) not in present}
    return absent


def _strings_in_reach(options: Options, schema: Path) -> Iterator[str]:
    state = options.machine(None, asl=schema, pes=options.pes).state
    state.program.define(state.namespace)
    # The functions from outside asl/ are those for each form, and those of the host's own ASL.
    names = state.program.function_symbols.keys() - declared_functions()
    names |= {each.name for each in vars(Calls).values() if isinstance(each, Function)}
    pending: list[object] = [symbol for name in names for symbol in state.program.function_symbols[name]]
    seen: set[str] = set()
    while pending:
        match value := pending.pop():
            case str() if value not in seen:
                seen.add(value)
                pending.append(state.namespace.get(value))
                yield value
            case FunctionType():
                pending.append(value.__code__)
            case CodeType():
                pending += (*value.co_names, *value.co_consts)
            case tuple():
                pending += value
