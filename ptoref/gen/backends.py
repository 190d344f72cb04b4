"""Chooses between Python and compiled code for the generator's machines. The programs are the same either way.

Random programs reach nearly all of the ASL, so compiling for them takes as long as making a hundred of them in Python.
Unless the compiled machine is in the cache, they stay wholly in Python until that much work has been done or is due.
"""

from functools import cache
from typing import Any

from ptoref.gen.options import Options
from ptoref.machine.machine import Machine

_WORK_OF_A_TEST = 700  # in the units by which a machine decides to compile
_TESTS_WORTH_COMPILING = 3000


def machine_settings(options: Options) -> dict[str, Any]:
    """Arguments of `Machine` for the next program."""
    is_compiled = _idle_machine(options.target_only()).compiled(_WORK_OF_A_TEST * options.length)
    return {"backend": "auto", "specialise": "routines"} if is_compiled else {}


def expect_programs(options: Options, count: int) -> None:
    """If so many programs are worth compiled code, they all get it, from the first."""
    if (tests := count * options.length) >= _TESTS_WORTH_COMPILING:
        _idle_machine(options.target_only()).compiled(_WORK_OF_A_TEST * tests)


@cache
def _idle_machine(options: Options) -> Machine:
    return options.machine(None, backend="auto")
