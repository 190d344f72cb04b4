"""Ways in which targets differ that no catalog shows. Each is found by running a few instructions."""

from functools import cache, cached_property

from ptoref.gen.options import Options
from ptoref.isa import Form
from ptoref.isa.assembler import assemble
from ptoref.machine.machine import Machine

_DATA = 0x1000
_NEW_TILE = "mask=1111, last, ->t<128B>"
_PAIR_OF_TWOS = f"""
    C.BSTART.STD
    hl.liu {_DATA}, ->a0
    hl.liu 2, ->a1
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
        return self._after("C.BSTART.STD\nsetc.eq zero, zero\nBSTART COND, 0x100\nC.BSTOP").pc == 0x100

    @cached_property
    def has_predicates(self) -> bool:
        """A comparison gives a predicate, not numbers."""
        block = f"BSTART.VEC TCMPS, U16\nC.B.DIMI 2, ->LB0\nB.IOT t#1, {_NEW_TILE}"
        return self._after(f"{_PAIR_OF_TWOS}{block}\nC.BSTOP").tile("t#1").is_predicate

    @cached_property
    def header_describes_result(self) -> bool:
        """The type and the dimensions are always the destination's, even where its source has others."""
        block = f"BSTART.SFU TROWSUM, U32\nC.B.DIMI 1, ->LB0\nB.IOT t#1, {_NEW_TILE}"
        return self._after(f"{_PAIR_OF_TWOS}{block}\nC.BSTOP").finished

    @cached_property
    def strides_count_elements(self) -> bool:
        return self._loads_third_element(f"BSTART.TLOAD U16\nC.B.DIMI 2, ->LB1\nB.IOR [a0, a1]\nB.IOT {_NEW_TILE}")

    @cached_property
    def indices_count_elements(self) -> bool:
        return self._loads_third_element(f"BSTART.MGATHER U16\nC.B.DIMI 2, ->LB0\nB.IOR [a0]\nB.IOT t#1, {_NEW_TILE}")

    def stretch(self, form: Form, field: str, scale: int) -> int:
        """How many times as far as its syntax says a BSTART branches."""
        if form not in self._stretches:
            machine = self._options.machine(None)
            machine.load(form.encode(**{field: 8}))
            machine.step()
            self._stretches[form] = max(machine.state["Block"].target // (8 * scale), 1)
        return self._stretches[form]

    def _loads_third_element(self, block: str) -> bool:
        """With an offset of 2."""
        return self._after(f"{_PAIR_OF_TWOS}{block}\nC.BSTOP").tile("t#1").elements[1] == 3

    def _after(self, source: str) -> Machine:
        machine = self._options.machine(None)
        machine.memory.write(_DATA, bytes([1, 0, 2, 0, 3, 0]))
        machine.load(assemble(source, 0, machine.isa))
        machine.run()
        return machine


def traits_for(options: Options) -> Traits:
    return _traits(Options(options.profile, extensions=options.extensions, isa=options.isa))


_traits = cache(Traits)
