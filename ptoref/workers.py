"""Worker processes that never outlive their work, or their parent."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any, Literal, NoReturn, TypeVar

from ptoref.files import discard_drafts
from ptoref.signals import STOP_SIGNALS, exit_status

_Result = TypeVar("_Result")
_SECONDS_TO_END = 1


@contextmanager
def worker_pool(jobs: int, start: Literal["spawn", "fork"] = "spawn") -> Iterator[ProcessPoolExecutor]:
    """An exception that leaves the block ends the workers at once, in the middle of their work."""
    others = set(multiprocessing.active_children())
    pool = _Pool(jobs, multiprocessing.get_context(start), become_worker)
    try:
        yield pool
    except BaseException:
        workers = set(multiprocessing.active_children()) - others
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.join(_SECONDS_TO_END)
            worker.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


class _Pool(ProcessPoolExecutor):
    def submit(self, function: Callable[..., _Result], /, *arguments: Any, **keywords: Any) -> Future[_Result]:
        with starting_workers():
            return super().submit(function, *arguments, **keywords)


@contextmanager
def starting_workers() -> Iterator[None]:
    """A process that starts in this block takes no signal until it calls `become_worker`."""
    usual = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, usual)


def become_worker() -> None:
    """What the terminal sends to all its processes is for the parent to act on."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, _end)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        _end()


def _end(*_: object) -> NoReturn:
    discard_drafts()
    os._exit(exit_status(signal.SIGTERM))
