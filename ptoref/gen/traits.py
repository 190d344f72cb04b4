"""Ways in which targets differ that no catalog shows. Each is found by running a few instructions."""

from collections.abc import Sequence
from functools import cache, cached_property

from ptoref.errors import NotModelledError, PtorefError
from ptoref.gen.options import Options
from ptoref.isa import LONGEST, Form
from ptoref.isa.assembler import assemble
from ptoref.machine.machine import Machine
from ptoref.machine.state import State

_DATA = 0x1000
_PROBED = 0x5A5A_5A5A_5A5A_0000  # No access is likely to hit the code here.
_MOST_STEPS = 100
_NEW_TILE = "mask=1111, last, ->t<128B>"
_REGISTERS = f"C.BSTART.STD\nhl.liu {_DATA}, ->a0\nhl.liu 2, ->a1\n"
_PAIR_OF_TWOS = f"""
    BSTART.VEC TEXPANDS, U16
    C.B.DIMI 2, ->LB0
    B.IOR [a1]
    B.IOT {_NEW_TILE}
"""


class Traits:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._stretches: dict[Form, int] = {}

    @cached_property
    def branches_on_earlier_condition(self) -> bool:
        """The SETC of a COND block comes before its BSTART, not in its body."""
        return self._after(f"setc.eq zero, zero\nBSTART COND, {_DATA}").pc == _DATA

    @cached_property
    def indirect_block_sets_own_target(self) -> bool:
        """An IND, ICALL or RET block needs a SETC.TGT in its body. One before it does not count."""
        return self._after("setc.tgt a0\nBSTART.STD IND").pc != _DATA

    @cached_property
    def has_predicates(self) -> bool:
        """A comparison gives a predicate, not numbers."""
        block = f"BSTART.VEC TCMPS, U16\nC.B.DIMI 2, ->LB0\nB.IOT t#1, {_NEW_TILE}"
        return self._after(_PAIR_OF_TWOS + block).tile("t#1").is_predicate

    @cached_property
    def header_describes_result(self) -> bool:
        """The type and the dimensions are always the destination's, even where its source has others."""
        block = f"BSTART.SFU TROWSUM, U32\nC.B.DIMI 1, ->LB0\nB.IOT t#1, {_NEW_TILE}"
        try:
            return self._after(_PAIR_OF_TWOS + block).finished
        except NotModelledError:
            return False

    @cached_property
    def strides_count_elements(self) -> bool:
        return self._loads_third_element(f"BSTART.TLOAD U16\nC.B.DIMI 2, ->LB1\nB.IOR [a0, a1]\nB.IOT {_NEW_TILE}")

    @cached_property
    def indices_count_elements(self) -> bool:
        block = f"BSTART.MGATHER U16\nC.B.DIMI 2, ->LB0\nB.IOR [a0]\nB.IOT t#1, {_NEW_TILE}"
        return self._loads_third_element(_PAIR_OF_TWOS + block)

    @cached_property
    def runs_handlers(self) -> bool:
        return "ACRE" not in self._probe.isa.not_modelled

    @cached_property
    def has_core_state(self) -> bool:
        register = self._probe.isa.system_registers.get("CORE_STATE")
        try:
            return register is not None and self._after(f"C.BSTART.SYS\nssrset zero, {register.address}").finished
        except NotModelledError:
            return False

    @cached_property
    def has_block_state(self) -> bool:
        """LSRGET reads the address, the target and the kind of the open block."""
        try:
            return self._after("lsrget 0, ->t\nlsrget 1, ->t\nlsrget 2, ->t").finished
        except PtorefError:
            return False

    @cached_property
    def fill_ends_block(self) -> bool:
        """An MSET commits a block that branches, or a tile block, before it runs."""
        try:
            return self._after(f"BSTART DIRECT, {_DATA}\nMSET [zero, zero, zero]\nhl.liu 0, ->a1").gpr["a1"] != 0
        except PtorefError:
            return False

    def first_access(self, instruction: bytes, registers: Sequence[int]) -> tuple[int, int]:
        """The address and size of its access, if its base is zero and the registers from 1 up hold these values."""
        probe = self._probe
        for register, value in enumerate(registers, 1):
            probe.state.call.set_gpr(register, value % (1 << 64))
        probe.memory.write(_PROBED + len(self._prelude), instruction.ljust(LONGEST, b"\0"))
        probe.pc = _PROBED
        step = probe.step() and probe.step() and probe.step()
        if step and step.accesses:
            return step.accesses[0].address, step.accesses[0].size
        return (step.fault.address if step and step.fault else 0), 8

    @property
    def asl(self) -> State:
        """For the target's constants and pure functions."""
        return self._probe.state

    @cached_property
    def _probe(self) -> Machine:
        return self._options.machine(None)

    @cached_property
    def _prelude(self) -> bytes:
        """Gives t#1 a value and drops any reservation, so that no answer depends on an earlier question."""
        code = assemble("hl.liu 0, ->t\nhl.sdi zero, [zero, 0]", 0, self._probe.isa)
        self._probe.memory.write(_PROBED, code)
        return code

    def stretch(self, form: Form, field: str, scale: int) -> int:
        """How many times as far as its syntax says a BSTART branches."""
        if form not in self._stretches:
            machine = self._options.machine(None)
            machine.load(form.encode(**{field: 8}))
            machine.step()
            self._stretches[form] = max(machine.state.pe.block.target // (8 * scale), 1)
        return self._stretches[form]

    def _loads_third_element(self, source: str) -> bool:
        """Whether an offset of 2 leads to the third element of 16 bits, and not to the second."""
        return self._after(source).tile("t#1").elements[1] == 3

    def _after(self, source: str) -> Machine:
        machine = self._options.machine(None)
        machine.memory.write(_DATA, bytes([1, 0, 2, 0, 3, 0]))
        machine.load(assemble(f"{_REGISTERS}{source}\nC.BSTOP", 0, machine.isa))
        machine.run(_MOST_STEPS)
        return machine


traits_for = cache(Traits)
