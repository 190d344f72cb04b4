"""Keeps the user's settings for Numba, such as NUMBA_DISABLE_JIT, away from our code and in force for theirs."""

import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from threading import Lock

# A native is optimised later, in its loop, once the modes are known.
_OURS = {"NUMBA_OPT": "0", "NUMBA_LOOP_VECTORIZE": "0", "NUMBA_DISABLE_JIT": "0"}
_lock = Lock()
_of_process: Mapping[str, str] = {}


def own_the_process() -> None:
    """Says that nobody else uses Numba here. It then need not optimise the machine code that we never run."""
    global _of_process
    _of_process = _OURS


@contextmanager
def _environment(settings: Mapping[str, str]) -> Iterator[None]:
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("NUMBA_")}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name in settings:
            del os.environ[name]
        os.environ.update(hidden)


@contextmanager
def default_numba_settings() -> Iterator[None]:
    with _lock:
        with _environment(_of_process):  # A bad setting can stop the import itself.
            import numba

            numba.njit(lambda: None)  # The first of these fixes how the whole process makes machine code.
        _reload()
        theirs = {name: value for name, value in vars(numba.config).items() if name.isupper()}
        try:
            with _environment(_OURS | {"NUMBA_NUM_THREADS": str(max(numba.config.NUMBA_NUM_THREADS, 1))}):
                _reload()
                yield
        finally:
            _reload()
            vars(numba.config).update(theirs)


def _reload() -> None:
    import numba

    with warnings.catch_warnings(action="ignore"), suppress(RuntimeError):
        numba.config.reload_config()
