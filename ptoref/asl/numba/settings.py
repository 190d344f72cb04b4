"""Keeps the user's settings for Numba, such as NUMBA_DISABLE_JIT, away from our code and in force for theirs."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def default_numba_settings() -> Iterator[None]:
    if "numba" not in sys.modules:
        _import_numba()
    from numba.core import config
    from numba.core.compiler_lock import global_compiler_lock

    with global_compiler_lock:
        with warnings.catch_warnings(action="ignore"), suppress(RuntimeError):
            config.reload_config()
        theirs = {name: value for name, value in vars(config).items() if name.isupper()}
        config._env_reloader.process_environ({"NUMBA_NUM_THREADS": str(config.NUMBA_NUM_THREADS)})
        reload, config.reload_config = config.reload_config, lambda: None  # Numba calls it before it compiles.
        try:
            yield
        finally:
            config.reload_config = reload
            vars(config).update(theirs)


def _import_numba() -> None:
    """A bad setting can stop the import itself."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("NUMBA_")}
    try:
        import numba  # noqa: F401
    finally:
        os.environ.update(hidden)
