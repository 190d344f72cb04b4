"""One line on a terminal's standard error that says what is taking so long. It is redrawn in place."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.status import Status


class StatusLine:
    def __init__(self) -> None:
        self.is_blocked = False  # The program has printed part of a line, which this one would wipe out.
        self._status: Status | None = None
        self._text = ""
        self._process = os.getpid()  # Worker processes that are forked from this one show nothing.

    def show(self, text: str) -> None:
        if self.is_blocked or os.getpid() != self._process or not sys.stderr.isatty():
            return
        if self._status is None:
            from rich.console import Console

            self._status = Console(stderr=True, markup=False).status(text)
            self._status.start()
        self._status.update(text)
        self._text = text

    def hide(self) -> None:
        if self._status:
            self._status.stop()
        self._status, self._text = None, ""

    @contextmanager
    def working(self, what: str) -> Iterator[None]:
        before = self._text
        self.show(f"{what}, which is then cached")
        try:
            yield
        finally:
            if before:
                self.show(before)
            else:
                self.hide()


status_line = StatusLine()
