"""The options of each program in a run with `--mix`. Such a run has all that no default program may."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ptoref.errors import InputError
from ptoref.gen.options import Options
from ptoref.gen.traits import traits_for
from ptoref.isa import load

_NEAR_MISSES = {"traps": 3, "feature_maps": True}


def mixed(options: Options, index: int) -> Options:
    if not options.mix:
        return options
    turns = _turns(options)
    return replace(options, **turns[index % len(turns)], mix=False)


@lru_cache(maxsize=8)
def _turns(options: Options) -> list[dict[str, Any]]:
    """The changes to the options, without those that the target or the other options rule out."""
    small_ram = {"ram": options.addresses.stop}  # It ends with the program, which allows page faults.
    changes: list[dict[str, Any]] = [
        _NEAR_MISSES,
        {"pes": 4},
        _NEAR_MISSES | small_ram,
        {"interrupts": 1, "feature_maps": True},
        _NEAR_MISSES,
        _NEAR_MISSES | small_ram,
        {"faults": 1} | small_ram,
    ]
    has_handlers = traits_for(options.target_only()).runs_handlers
    has_streams = "THREAD_ID" in load(options.isa, options.extensions).system_registers
    turns = []
    for each in changes:
        if (has_handlers or not {"traps", "interrupts"} & each.keys()) and (has_streams or "pes" not in each):
            with suppress(InputError):
                replace(options, **each)
                turns.append(each)
    return turns or [{}]
