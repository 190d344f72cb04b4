"""Faults whose handlers return, changes of ring, and the handler of interrupts."""

from collections.abc import Callable

from ptoref.gen.code import Label
from ptoref.gen.fragment import Fragment

_RINGS = 16
_VALID = 1 << 4  # in EBARG0, above the ring
_REPORTED = ("TRAPNO", "TRAPARG0", "ECSTATE", "EBARG0", "EBARG_BPC_CUR", "EBARG_BPC_TGT", "EBARG_TPC", "EBARG_TQ0")


def _address(fragment: Fragment, name: str, ring: int) -> int:
    registers = fragment.isa.system_registers
    return registers[name].address if name in registers else ring << 12 | registers[f"{name}_ACRn"].address


def _get(fragment: Fragment, name: str, ring: int = 0) -> None:
    """Reads a system register into t#1. A handler uses only the queues, since its return restores them."""
    fragment.line("hl.ssrget 0, ->t", SSR_ID=_address(fragment, name, ring))


def _put(fragment: Fragment, name: str, ring: int = 0, value: int | Label | None = None) -> None:
    """Writes a system register, with t#1 unless a value is given."""
    if value is not None:
        fragment.set(31, value)
    fragment.line("hl.ssrset t#1, 0", SSR_ID=_address(fragment, name, ring))


def _enter_ring(fragment: Fragment, ring: int) -> None:
    """Changes the ring, and leaves the flags and the rounding mode as they are."""
    _get(fragment, "CORE_STATE")
    fragment.line("andi t#1, -16, ->t")
    fragment.line("ori t#1, 0, ->t", simm12=ring)
    _put(fragment, "CORE_STATE")


def _report(fragment: Fragment, names: tuple[str, ...], ring: int) -> None:
    for name in names:
        _get(fragment, name, ring)
        fragment.store(24, fragment.slot())


def _return(fragment: Fragment) -> None:
    fragment.line("acre 0")
    fragment.is_open = False


def fault_and_return(fragment: Fragment, make_fault: Callable[[Fragment], None]) -> None:
    """Adds code that faults in some ring, and a handler that stores the trap's registers and resumes after it."""
    rng, handler, resume = fragment.rng, Label(), Label()
    ring = rng.pick((0, 0, 1, rng.below(_RINGS)))
    requests = ring > 0 and rng.chance(0.5)
    service = rng.pick((0, 1, 2) if ring > 1 else (0, 2))
    owner = int(service == 1) if requests else min(ring, 1)
    skips = not requests and rng.chance(0.25)

    fragment.start("C.BSTART.SYS")
    _put(fragment, "EVBASE", owner, handler)
    _enter_ring(fragment, ring)
    if requests:
        fragment.line("acrc 0", RST_Type=service)
        fragment.start_at_once("C.BSTART.SYS")
    elif skips:  # The block goes on, with the queue that the handler has used meanwhile.
        fragment.set(31, rng.bits(32))
        fragment.line("ebreak 0", imm4=rng.below(16))
        fragment.store(24, fragment.slot())
    else:
        make_fault(fragment)
    fragment.jump(resume)

    fragment.new_section(handler)
    fragment.start("C.BSTART.SYS")
    if owner:  # Only ring 0 may touch the banked registers.
        _enter_ring(fragment, 0)
    _report(fragment, _REPORTED, owner)
    if skips:
        _get(fragment, "EBARG_TPC", owner)
        fragment.line("addi t#1, 4, ->t")
        _put(fragment, "EBARG_TPC", owner)
    elif not requests:  # The handler abandons the block.
        _put(fragment, "EBARG_TPC", owner, resume)
        _put(fragment, "EBARG0", owner, _VALID | ring)
    if owner:
        _enter_ring(fragment, owner)
    _return(fragment)

    fragment.new_section(resume)
    fragment.start("C.BSTART.SYS")
    _enter_ring(fragment, 0)
    _put(fragment, "EVBASE", owner, 0)


def install_interrupt_handler(fragment: Fragment) -> None:
    """The handler changes nothing that the program reads, so an interrupt may come at any moment."""
    handler, after = Label(), Label()
    fragment.start("C.BSTART.SYS")
    _put(fragment, "EVBASE", 0, handler)
    fragment.jump(after)
    fragment.new_section(handler)
    fragment.start("C.BSTART.SYS")
    for name in ("TRAPNO", "IPENDING", "TOPEI", "EBARG0", "EBARG_TPC", "TRAPARG0"):
        _get(fragment, name)
    _put(fragment, "EOIEI")
    _return(fragment)
    fragment.new_section(after)


def clear_flags(fragment: Fragment) -> None:
    """Clears the sticky flags, which would hide later exceptions, and may change the rounding mode."""
    fragment.start(fragment.any_of("C.BSTART.SYS", "BSTART.SYS"))
    (register,) = fragment.registers(fragment.rng.pick((0, fragment.rng.below(5))) << 37)
    fragment.emit("SSRSET", SrcL=register, SSR_ID=_address(fragment, "CORE_STATE", 0))
