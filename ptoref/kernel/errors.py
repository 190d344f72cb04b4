"""Errors that point at the line of the user's kernel."""

import contextlib
import linecache
import sys
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from types import FrameType
from typing import NamedTuple

from ptoref.errors import InputError, PtorefError
from ptoref.machine.records import Fault

_PACKAGE = str(Path(__file__).with_name("_"))[:-1]


class Site(NamedTuple):
    file: str
    line: int
    text: str

    def explain(self, message: str) -> str:
        return f"{self.file}:{self.line}: {message}" + f"\n    {self.text}" * bool(self.text)


_stated_site: ContextVar[Site | None] = ContextVar("site", default=None)


@contextlib.contextmanager
def as_if_at(site: Site) -> Iterator[None]:
    """For an expression that is recorded later than it was written."""
    token = _stated_site.set(site)
    try:
        yield
    finally:
        _stated_site.reset(token)


def user_frame() -> FrameType:
    frame = sys._getframe()
    while frame.f_back and frame.f_code.co_filename.startswith((_PACKAGE, contextlib.__file__)):
        frame = frame.f_back
    return frame


def here() -> Site:
    if site := _stated_site.get():
        return site
    frame = user_frame()
    file, line = frame.f_code.co_filename, frame.f_lineno
    return Site(file, line, linecache.getline(file, line).strip())


class KernelError(InputError):
    """A kernel that cannot be compiled."""

    def __init__(self, message: str, site: Site | None = None) -> None:
        self.site = site or here()
        super().__init__(self.site.explain(message))


class KernelFault(PtorefError):
    """A kernel that did not run to its end. `fault` is None if it reached the step limit."""

    def __init__(self, message: str, site: Site, fault: Fault | None) -> None:
        self.site = site
        self.fault = fault
        super().__init__(site.explain(message))
