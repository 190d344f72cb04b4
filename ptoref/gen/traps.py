"""Faults whose handlers return, and the handlers of interrupts."""

from collections.abc import Callable

from ptoref.gen import control, system
from ptoref.gen.code import Label
from ptoref.gen.fragment import PUSH_T, PUSH_U, Fragment
from ptoref.gen.system import ALL_INTERRUPTS, NEWEST_T, RINGS, enter_ring, get, put, report

INTERRUPTED_RINGS = (0, 1)

_VALID = 1 << 4  # in EBARG0, above the ring
_CONTEXT = ("ECSTATE", "EBARG0", "EBARG_BPC_CUR", "EBARG_BPC_TGT", "EBARG_TPC", "EBARG_LRA")
_SAVED_QUEUES = tuple(f"EBARG_{queue}Q{age}" for queue in "TU" for age in range(4))
_REPORTED = ("TRAPNO", "TRAPARG0", "EBARG_LB", "EBARG_LC", *_CONTEXT, *_SAVED_QUEUES)
# For the registers that a handler may change: how many of their low bits mean something to its return.
_BITS_THAT_MATTER = {"EBARG0": 17, "ECSTATE": 5, "EBARG_BPC_CUR": 2, "EBARG_BPC_TGT": 1, "EBARG_TPC": 1}


def abandoned(fragment: Fragment, make_fault: Callable[[Fragment], None]) -> None:
    """Adds code that faults in some ring, and a handler that abandons the block and returns behind that code."""
    ring = fragment.rng.pick((0, 0, 0, 0, 1, fragment.rng.below(RINGS)))
    _begin(fragment, ring, owner := min(ring, 1), handler := Label())
    make_fault(fragment)
    _end(fragment, owner, handler)


def service(fragment: Fragment) -> None:
    """Adds a request from one ring to a lower one, whose handler returns behind it."""
    rng, handler, second = fragment.rng, Label(), Label()
    ring = rng.pick((1, 2, rng.between(1, RINGS - 1)))
    number = rng.pick((0, 1, 2) if ring > 1 else (0, 2))
    _begin(fragment, ring, owner := int(number == 1), handler)
    fragment.line("acrc 0", RST_Type=number)
    if owner and rng.chance(0.4):  # This is out of place, and faults in turn.
        fragment.line("addi zero, 0, ->t")
    fragment.start_at_once("C.BSTART.SYS")
    fragment.jump(after := Label())
    _open_handler(fragment, handler, owner)
    put(fragment, "EVBASE", owner, second)
    _return(fragment, owner)
    fragment.new_section(after)
    _end(fragment, owner, second)


def resumed(fragment: Fragment) -> None:
    """Adds a fault in the body of a block, which goes on once the handler has skipped the instruction.

    The handler often changes one bit of what was saved. Then either the block shows that, or the return faults.
    """
    rng, handler, second, after = fragment.rng, Label(), Label(), Label()
    ring = rng.pick((0, 0, 1, rng.below(RINGS)))
    _begin(fragment, ring, owner := min(ring, 1), handler)
    if rng.chance(0.3):
        control.start_toward(fragment, fragment.any_of("BSTART.DIRECT", "*.DIRECT", "*.COND"), after)
    elif rng.chance(0.7):
        fragment.start(fragment.any_of("C.BSTART.STD", "C.BSTART.FP"))
    for queue in (PUSH_T, PUSH_U) * rng.below(5):
        fragment.set(queue, rng.bits(32))
    fragment.line("ebreak 0", imm4=rng.below(16))
    for queue in (PUSH_T, PUSH_U):
        for age in range(min(fragment.queued[queue], 4)):
            fragment.store(NEWEST_T + 4 * (queue == PUSH_U) + age, fragment.slot())
    control.read_block_state(fragment, 2)
    fragment.jump(after)

    _open_handler(fragment, handler, owner)
    put(fragment, "EVBASE", owner, second)
    get(fragment, "EBARG_TPC", owner)
    fragment.line("addi t#1, 4, ->t")
    put(fragment, "EBARG_TPC", owner)
    if rng.chance(0.8):
        _flip_saved_bit(fragment, owner)
    _return(fragment, owner)
    fragment.new_section(after)
    _end(fragment, owner, second)


def _flip_saved_bit(fragment: Fragment, owner: int) -> None:
    rng = fragment.rng
    name = rng.pick(("EBARG0", "EBARG0", rng.pick(_CONTEXT), rng.pick(_CONTEXT + _SAVED_QUEUES)))
    get(fragment, name, owner)
    fragment.set(PUSH_T, 1 << rng.below(_BITS_THAT_MATTER.get(name, 32)))
    fragment.line("xor t#1, t#2, ->t")
    put(fragment, name, owner)


def _begin(fragment: Fragment, ring: int, owner: int, handler: Label) -> None:
    """Gives the ring `owner` its handler, and goes on in `ring`."""
    fragment.start("C.BSTART.SYS")
    put(fragment, "EVBASE", owner, handler)
    if ring:
        enter_ring(fragment, ring)


def _open_handler(fragment: Fragment, handler: Label, owner: int) -> None:
    """Starts a handler, which goes to ring 0 for the banked registers and stores some of them."""
    fragment.new_section(handler)
    fragment.start("C.BSTART.SYS")
    if owner:
        enter_ring(fragment, 0)
    report(fragment, fragment.rng.sample(_REPORTED, 3), owner)


def _return(fragment: Fragment, owner: int) -> None:
    if owner:
        enter_ring(fragment, owner)
    fragment.line("acre 0")
    fragment.is_open = False


def _end(fragment: Fragment, owner: int, handler: Label) -> None:
    """Adds a handler that abandons the block. With or without it, the program goes on in ring 0."""
    fragment.jump(resume := Label())
    _open_handler(fragment, handler, owner)
    put(fragment, "EBARG_TPC", owner, resume)
    put(fragment, "EBARG0", owner, _VALID)
    system.set_ring_in(fragment, "ECSTATE", owner, 0)
    _return(fragment, owner)
    fragment.new_section(resume)
    fragment.start("C.BSTART.SYS")
    enter_ring(fragment, 0)
    put(fragment, "EVBASE", owner, 0)


def install_interrupt_handlers(fragment: Fragment, period: int) -> None:
    """A handler changes nothing that the program reads, so an interrupt may come at any moment.

    If `period` is not 0, each handler's timer is due that long after the handler last ran.
    """
    for ring in INTERRUPTED_RINGS:
        fragment.jump(after := Label())
        fragment.new_section(handler := Label())
        fragment.start("C.BSTART.SYS")
        if ring:
            enter_ring(fragment, 0)
        for name in ("TRAPNO", "IPENDING", "TOPEI", "EBARG0", "EBARG_TPC", "TRAPARG0"):
            get(fragment, name, ring)
        put(fragment, "EOIEI", ring)
        if period:
            system.set_timer(fragment, ring, period)
        for name in ("TRAPNO", "IPENDING"):
            get(fragment, name, ring)
        _return(fragment, ring)
        fragment.new_section(after)
        fragment.start("C.BSTART.SYS")
        put(fragment, "EVBASE", ring, handler)
        if period:
            system.set_timer(fragment, ring, period)


def vary_interrupts(fragment: Fragment) -> None:
    """Masks or unmasks the interrupts of a ring, may withdraw one, and goes on in that ring."""
    rng, ring = fragment.rng, fragment.rng.pick(INTERRUPTED_RINGS)
    fragment.start("C.BSTART.SYS")
    enter_ring(fragment, 0)
    if rng.chance(0.3):
        put(fragment, "EOIEI", ring, rng.bits(7))
    get(fragment, "IPENDING", ring)
    put(fragment, "ECONFIG", ring, rng.pick((ALL_INTERRUPTS, rng.bits(2))))
    if ring:
        enter_ring(fragment, ring)
