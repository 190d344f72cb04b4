"""Runs a program's `main`."""

import sys
from collections.abc import Callable

from ptoref.asl.program import Instance, Program
from ptoref.asl.runtime.support import AslException
from ptoref.errors import InputError

MAX_CALL_DEPTH = 100_000


def run_main(program: Program, write: Callable[[str], object] | None = None, fresh: Instance | None = None) -> int:
    """What `main` returns on fresh state. Whatever else ends it becomes an AslRuntimeError.

    `fresh` is an unused instance of a program that this one builds on, which saves making most of the state.
    """
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(MAX_CALL_DEPTH)
    try:
        instance = program.adopt(fresh, write) if fresh else program.instantiate(write=write)
        mains = [main for main in instance.overloads("main") if not main.__code__.co_argcount]
        status = mains[0]() if mains else None
    except (AslException, RecursionError, MemoryError, OverflowError) as error:
        raise program.explain(error) from None
    finally:
        sys.setrecursionlimit(limit)
    if type(status) is not int:
        raise InputError("the ASL declares no `func main() => integer`")
    return status
