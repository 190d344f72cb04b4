"""The ASL toolchain. It knows nothing of PTO.

program = translate([Source.read("machine.asl")])
instance = program.instantiate()
instance["PC"] = 0x1000
instance.function("Step")()
"""

from __future__ import annotations

import marshal
from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType

from ptoref.asl import cache, progress
from ptoref.asl.errors import AslError, AslRuntimeError
from ptoref.asl.numba.native import Native
from ptoref.asl.program import Instance, Program
from ptoref.asl.runtime.support import AslException
from ptoref.asl.runtime.unit import Recipe, Unit
from ptoref.asl.source import Source, with_library

__all__ = ["AslError", "AslException", "AslRuntimeError", "Instance", "Native", "Program", "Source", "translate"]


def translate(
    sources: Sequence[Source],
    config: Mapping[str, str] = MappingProxyType({}),
    hosted: Collection[str] = (),
) -> Program:
    """Checks and compiles ASL, or finds it in the cache.

    `config` has ASL text for the value of each config that is to differ from its default. `hosted` names the
    functions that `Program.instantiate` will be given in Python.
    """
    everything = with_library(sources, config)
    key = cache.key(everything, sorted(config), sorted(hosted), [each.replaces for each in sources])
    recipe = Recipe(key, tuple(config), tuple(hosted))
    if data := cache.load(key):
        return Program(everything, [Unit(*marshal.loads(data))], recipe=recipe)
    from ptoref.asl.translator import translated

    with progress.working("translating the ASL"):
        unit = translated(everything, recipe).unit
    cache.store(key, marshal.dumps(tuple(unit)))
    return Program(everything, [unit], recipe=recipe)
