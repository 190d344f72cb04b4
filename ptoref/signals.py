"""Ends a command on a signal, and leaves no half-written file behind; and lets a timer reach a long run."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from ptoref.files import discard_drafts

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_TICK_SECONDS = 0.1


def exit_status(signal_number: int) -> int:
    """The status that a shell gives to a process that this signal has ended: 130 for Ctrl-C."""
    return 128 + signal_number


@contextmanager
def exiting_on_signals() -> Iterator[None]:
    """A signal unwinds the block as an exception, and decides the exit status whatever becomes of that exception."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []
    usual_hook = sys.unraisablehook

    def stop(number: int, _: FrameType | None) -> None:
        received.append(number)
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(exit_status(number))

    def signal_again(unraisable: Any) -> None:
        """Sends the signal again if Python has dropped its exception, as it does in a finaliser or a callback."""
        if received and issubclass(unraisable.exc_type, KeyboardInterrupt | SystemExit):
            timer = threading.Timer(0.01, os.kill, (os.getpid(), received[0]))
            timer.daemon = True
            timer.start()
        else:
            usual_hook(unraisable)

    # Under nohup, or in the background, some signals are ignored and must stay so.
    heeded = [number for number in STOP_SIGNALS if signal.getsignal(number) is not signal.SIG_IGN]
    usual = {number: signal.signal(number, stop) for number in heeded}
    sys.unraisablehook = signal_again
    try:
        yield
    finally:
        sys.unraisablehook = usual_hook
        for number, handler in usual.items():
            signal.signal(number, handler)
        if received:
            discard_drafts()
            raise SystemExit(exit_status(received[0]))


@contextmanager
def ticking(tick: Callable[[], None], after: float) -> Iterator[None]:
    """Calls `tick` again and again, once the block has had so many seconds of CPU time. Compiled loops let it in."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    usual = signal.signal(signal.SIGPROF, lambda *_: tick())
    signal.setitimer(signal.ITIMER_PROF, after, _TICK_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, usual)
