"""Turns what the ASL throws into faults, and notices a handler that can never get past one."""

from typing import Any

from ptoref.asl import AslException
from ptoref.errors import InputError, NotModelledError
from ptoref.extension.model import procedure
from ptoref.machine.records import Fault
from ptoref.machine.state import State

TimedFault = tuple[Fault, int]
"""A fault, and the cycle in which it was raised."""


class Faults:
    def __init__(self, state: State) -> None:
        self._state = state
        self.latest: TimedFault | None = None
        self.is_stuck = False  # The same instruction has faulted twice in a row, and is its own handler.

    def take(self, thrown: Any, name: str, pc: int, enter_handler: bool) -> Fault:
        """`name` and `pc` are those of the instruction that threw."""
        state = self._state
        state.pe.running_operation = ""
        if thrown.type_name == "Unpublished":
            place = state.program.place_of(procedure(thrown.operation))
            raise InputError(
                f"{place}: {thrown.operation} at {pc:#x} published {thrown.published} of its block's "
                f"{thrown.destinations} destinations; it must call Publish once for each"
            ) from None
        if not isinstance(thrown, state.program.record("Fault")):
            if thrown.type_name != "NotModelled":
                raise InputError(f"{name} at {pc:#x}: its ASL throws {thrown}, which nothing catches") from None
            raise NotModelledError(f"{name} at {pc:#x}: ptoref does not model {thrown.reason}") from None
        kind = state.program.labels("FaultKind")[thrown.kind].removeprefix("Fault_")
        number = state.call.trap_number(thrown.kind)
        handler = state.call.handler_address(thrown.kind, thrown.address, thrown.cause)
        message = f"{thrown.operation or name} at {pc:#x}: {thrown.rule}"
        fault = Fault(kind, thrown.address, message, pc, thrown.cause, number, handler)
        self.is_stuck = handler == pc and self.latest == (fault, state.pe.cycle - 1)
        self.latest = fault, state.pe.cycle
        if enter_handler:
            try:
                state.call.take_trap(thrown.kind, thrown.address, thrown.cause)
            except AslException as refusal:  # a target need not model handlers
                return self.take(refusal, name, pc, enter_handler=False)
        return fault
