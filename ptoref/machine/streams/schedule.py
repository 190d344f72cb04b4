"""The host's side of schedule.asl, which says whose turn it is."""

from typing import Protocol

from ptoref.machine.state import State
from ptoref.machine.streams.contexts import Contexts


class _Record(Protocol):
    pe: int
    live: int
    slice_end: int
    next_watch: int


class Schedule:
    """In a set of PEs, bit n is PE n."""

    def __init__(self, state: State, contexts: Contexts, seed: int | None) -> None:
        self._state, self._contexts, self._seed = state, contexts, seed
        self._variables = state.namespace
        self._record, self._cycle, self._waiting = map(state.symbol, ("PESchedule", "Cycle", "WaitingPEs"))
        self._advance = state.function("AdvancePESchedule")
        self.restart()

    def restart(self) -> None:
        self._state.function("StartPESchedule")(self._seed is not None, (self._seed or 0) % (1 << 64))

    @property
    def live(self) -> int:
        """The PEs that have not yet been found to have ended."""
        return self._now.live

    @live.setter
    def live(self, pes: int) -> None:
        self._state.function("SetLivePEs")(pes)

    def place_next_pe(self) -> int:
        """Puts in place the PE whose turn it is. Gives the steps that it may take, or 0 if no PE can run."""
        now, cycle = self._now, self._variables[self._cycle]
        if not (runnable := now.live & ~self._variables[self._waiting]):
            return 0
        self._contexts.switch(now.pe)
        if cycle >= now.slice_end or not runnable >> now.pe & 1:
            self._advance()
            now = self._now
            self._contexts.switch(now.pe)
        return int(now.slice_end - cycle)

    @property
    def steps_to_watch(self) -> int:
        """The steps until a watch for a deadlock is due. More may be granted meanwhile."""
        return int(self._now.next_watch - self._variables[self._cycle])

    def postpone_watch(self) -> None:
        self._state.function("PostponeWatch")()

    def end_turn(self) -> None:
        self._state.function("ForceTurn")(self._now.pe, 0)

    def give_step(self, pe: int) -> None:
        """This PE takes the next step, out of turn."""
        self._state.function("ForceTurn")(pe, 1)

    @property
    def _now(self) -> _Record:
        record: _Record = self._variables[self._record]
        return record
