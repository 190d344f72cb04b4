"""One stream of instructions that drives all four PEs. four_streams.py has the same methods for a stream on each."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from ptoref.errors import InputError
from ptoref.machine.code import CodeCache, Fetched, Guest
from ptoref.machine.interrupts import Interrupts, run_between_interrupts
from ptoref.machine.pe_numbers import pe_number
from ptoref.machine.records import Fault, Step
from ptoref.machine.runner import Runner
from ptoref.machine.state import State


class Host(NamedTuple):
    """What streams need of their machine. The functions act on the stream that is in place."""

    state: State
    code: CodeCache
    guest: Guest
    specialise: str
    fetch: Callable[[int], Fetched | None]
    ends_at: Callable[[int], bool]  # whether the program ends at an address
    is_outside: Callable[[int], bool]  # whether it does so without having been asked to
    place: Callable[[int], str]
    run: Callable[[int], Fault | None]  # takes so many steps, and gives the fault that stopped it
    step: Callable[[], Step | None]
    is_handled: Callable[[Fault], bool]
    exit: Callable[[int], None]


class OneStream:
    focus = faulting_pe = 0
    progress = None

    def __init__(self, host: Host) -> None:
        self._host = host
        self.runner = Runner(host.state, host.code, host.fetch, host.guest, host.specialise)
        self.interrupts = Interrupts(host.state, host.ends_at, host.is_outside)
        self.interrupts_by_pe = [self.interrupts]

    def set_focus(self, pe: int) -> None:
        if pe_number(pe):
            raise InputError(f"PE {pe} has no stream of its own; that needs --pes 4, or pes=4")

    def focus_on_next(self) -> None:
        """Puts in focus the stream whose turn is next."""

    def visiting(self, pe: int) -> AbstractContextManager[object]:
        """Puts the stream that drives this PE in place for a while."""
        return nullcontext()

    def each(self) -> Iterator[int]:
        """Puts each stream in place in turn."""
        return iter((0,))

    def restart(self) -> None:
        """A program has been loaded."""

    def reconsider(self) -> None:
        """The place where the program ends may have changed."""

    def allow_new_pc(self, pe: int) -> None:
        """The user is about to set the pc of the stream that is in place."""

    def run(self, steps: int) -> Fault | None:
        return self._host.run(steps)

    @property
    def steps_before_watch(self) -> int:
        """How many steps may be taken in bulk, before the search for a deadlock must see them one by one."""
        return sys.maxsize

    def advance(self, steps: int) -> None:
        """As `Runner.advance`, but with interrupts."""
        run_between_interrupts(self._host.state, self.interrupts_by_pe, self.runner.advance, steps)

    def step(self, pe: int | None) -> Step | None:
        if pe:
            self.set_focus(pe)
        return self._host.step()

    def attribute(self, fault: Fault) -> Fault:
        """The fault as it is to be reported."""
        return fault

    def exit(self, status: int) -> None:
        """The stream that is in place has made the exit call."""
        self._host.exit(status)

    def has_ended(self, pe: int) -> bool:
        """Whether the stream is known to have ended, wherever its pc is."""
        return False

    def exit_status_of(self, pe: int) -> int | None:
        """That of the PE's own exit call, if that did not end the whole run."""
        return None

    def wait_of(self, pe: int) -> str | None:
        return None

    def deadlock(self) -> tuple[str, ...]:
        """What each PE is doing, if none can go on."""
        return ()
