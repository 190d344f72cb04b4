"""Collects a kernel's statements while its Python runs, and refuses what would not mean what it seems to."""

import dis
import re
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import NoReturn

from ptoref.isa import Isa
from ptoref.kernel import ir
from ptoref.kernel.errors import KernelError, here, user_frame


class Recorder:
    def __init__(self, isa: Isa, check_bounds: bool) -> None:
        self.isa = isa
        self.check_bounds = check_bounds
        self.open: list[list[ir.Statement]] = [[]]  # the bodies that are being written, outermost first
        self.loops = 0
        self.epoch = 0  # counts the points at which control flow may have changed any scalar
        self._broken: KernelError | None = None

    def add(self, statement: ir.Statement) -> None:
        if self._broken:
            raise self._broken
        self.open[-1].append(statement)

    def finished(self) -> list[ir.Statement]:
        if self._broken:
            raise self._broken
        if len(self.open) > 1:
            raise KernelError("the kernel is still inside a loop or a branch")
        return self.open[0]

    @contextmanager
    def inside(self, body: list[ir.Statement], is_loop: bool) -> Iterator[None]:
        frame, site = user_frame(), here()
        before, start = dict(frame.f_locals), frame.f_lasti
        self.open.append(body)
        self.loops += is_loop
        self.epoch += is_loop
        try:
            yield
            now = frame.f_locals
            rebound = {name for name, value in before.items() if now.get(name, value) is not value}
            # A value that was made in the body is refused anyway, where it is used.
            outliving = {name for name in rebound if not (isinstance(now[name], Value) and now[name]._scope is body)}
            carried = _read_first(frame, rebound, start)
            if name := carried or (None if is_loop else _read_first(frame, outliving, frame.f_lasti)):
                raise KernelError(
                    f"`{name}` is bound anew in here, but Python runs this body just once, to record it; "
                    f"make it a tile or a k.scalar(), and change it in place: `{name}[:] = ...` or `{name} += ...`",
                    site,
                )
        except BaseException:
            self._broken = KernelError(
                "Python left this body early, by break, return or an exception; k.break_if() leaves a loop", site
            )
            raise
        finally:
            self.open.pop()
            self.loops -= is_loop
            self.epoch += 1


def _read_first(frame: FrameType, variables: set[str], start: int) -> str | None:
    """One of the variables that the code after offset `start` reads before it binds it, as `x = x + 1` does."""
    unseen = set(variables)
    for instruction in dis.get_instructions(frame.f_code) if unseen else ():
        # One instruction may do two things, as STORE_FAST_LOAD_FAST does.
        verbs = re.findall("(LOAD|STORE)_(?:FAST|NAME|DEREF|GLOBAL)(?!_AND_CLEAR)", instruction.opname)
        names = instruction.argval if isinstance(instruction.argval, tuple) else (instruction.argval,)
        for verb, name in zip(verbs, names, strict=False) if instruction.offset > start else ():
            if name in unseen and verb == "LOAD":
                return str(name)
            unseen.discard(name)
    return None


class Value:
    """Something that the kernel computes when it runs."""

    __array_ufunc__ = None  # NumPy's numbers then leave the operators to us.

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._scope = recorder.open[-1]
        self._site = here()

    def _require_visible(self, recorder: Recorder) -> None:
        if recorder is not self._recorder:
            raise KernelError(f"{self!r} belongs to another kernel")
        if not any(self._scope is body for body in recorder.open):
            raise KernelError(
                f"{self!r} was made on line {self._site.line}, in a loop or a branch that has ended; "
                "make it before that, and change it in place with `x[:] = ...` or `x += ...`"
            )

    def __bool__(self) -> NoReturn:
        raise KernelError(f"{self!r} has no value until the kernel runs; use `with k.when(...)` or k.break_if(...)")

    def __iter__(self) -> NoReturn:
        raise KernelError(f"{self!r} has no value until the kernel runs, so Python cannot iterate over it")
