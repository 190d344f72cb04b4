"""Code that reads and writes the system registers, and tests of those that do more than keep a value."""

from collections.abc import Iterable

from ptoref.gen.code import Label
from ptoref.gen.fragment import PUSH_T, Fragment

RINGS = 16
NEWEST_T = 24
ALL_INTERRUPTS = 0b11  # in ECONFIG

_ROUNDING_MODES, _ROUNDING_MODE_BIT = 5, 37  # in CORE_STATE


def address_of(fragment: Fragment, name: str, ring: int = 0) -> int:
    registers = fragment.isa.system_registers
    register = registers.get(name) or registers[f"{name}_ACRn"]
    return ring << 12 | register.address if register.banked else register.address


def get(fragment: Fragment, name: str, ring: int = 0) -> None:
    """Reads a system register into t#1. A handler uses only the queues, since its return restores them."""
    fragment.line("hl.ssrget 0, ->t", SSR_ID=address_of(fragment, name, ring))


def put(fragment: Fragment, name: str, ring: int = 0, value: int | Label | None = None) -> None:
    """Writes a system register, with t#1 unless a value is given."""
    if value is not None:
        fragment.set(PUSH_T, value)
    fragment.line("hl.ssrset t#1, 0", SSR_ID=address_of(fragment, name, ring))


def report(fragment: Fragment, names: Iterable[str], ring: int) -> None:
    """Stores these registers to memory."""
    for name in names:
        get(fragment, name, ring)
        fragment.store(NEWEST_T, fragment.slot())


def set_ring_in(fragment: Fragment, name: str, bank: int, ring: int) -> None:
    """Changes the ring in CORE_STATE or in a saved copy, and leaves the flags and the rounding mode as they are."""
    get(fragment, name, bank)
    fragment.line("andi t#1, -16, ->t")
    if ring:
        fragment.line("ori t#1, 0, ->t", simm12=ring)
    put(fragment, name, bank)


def enter_ring(fragment: Fragment, ring: int) -> None:
    set_ring_in(fragment, "CORE_STATE", 0, ring)


def set_timer(fragment: Fragment, ring: int, delay: int) -> None:
    get(fragment, "TIMER_TIME", ring)
    fragment.line("addi t#1, 0, ->t", uimm12=delay)
    put(fragment, "TIMER_TIMECMP", ring)


def without_flags(fragment: Fragment) -> int:
    """A value of CORE_STATE for ring 0, with any rounding mode."""
    return fragment.rng.pick((0, fragment.rng.below(_ROUNDING_MODES))) << _ROUNDING_MODE_BIT


def clear_flags(fragment: Fragment) -> None:
    """Clears the sticky flags, which would hide later exceptions, and may change the rounding mode."""
    fragment.start(fragment.any_of("C.BSTART.SYS", "BSTART.SYS"))
    (register,) = fragment.registers(without_flags(fragment))
    fragment.emit("SSRSET", SrcL=register, SSR_ID=address_of(fragment, "CORE_STATE"))


def exercise(fragment: Fragment) -> None:
    """Adds to a system block a test of the registers of one ring, unless handlers or other PEs may depend on them."""
    rng, options = fragment.rng, fragment.options
    is_chosen = {"HL.SSRGET", "HL.SSRSET", "ADDI"} <= fragment.repertoire.names
    if not is_chosen or not fragment.traits.runs_handlers or fragment.context.has_handlers or options.pes > 1:
        return
    ring = rng.pick((0, 1, 2, rng.below(RINGS)))
    if options.self_check or rng.chance(0.6):
        _write_and_read_back(fragment, ring)
    else:
        _watch_timer(fragment, ring)


def _write_and_read_back(fragment: Fragment, ring: int) -> None:
    """Every register is read only after all are written, which shows if two of them, or two banks, are one."""
    rng, registers = fragment.rng, fragment.isa.system_registers.values()
    plain = [each.name for each in registers if each.access == "RW" and "TIME" not in each.name]
    names = [*rng.sample([name for name in plain if name != "CORE_STATE"], 3), "TRAPNO"]
    for name in names:
        put(fragment, name, ring, rng.bits(64))
    report(fragment, names, ring)
    report(fragment, names[:1], rng.below(RINGS))
    put(fragment, "EOIEI", ring, rng.bits(rng.size(64)))
    report(fragment, ["TRAPNO"], ring)
    put(fragment, "CORE_STATE", value=rng.bits(64))
    get(fragment, "CORE_STATE")
    put(fragment, "CORE_STATE", value=without_flags(fragment))


def _watch_timer(fragment: Fragment, ring: int) -> None:
    """Reads what is pending before, at and after a deadline. The timer is masked meanwhile, since it has no handler."""
    put(fragment, "ECONFIG", ring, 0)
    set_timer(fragment, ring, fragment.rng.between(2, 8))
    for _ in range(6):
        get(fragment, fragment.rng.pick(("IPENDING", "TOPEI")), ring)
    put(fragment, "TIMER_TIMECMP", ring, 0)
    report(fragment, ["IPENDING", "TOPEI"], ring)
    put(fragment, "ECONFIG", ring, ALL_INTERRUPTS)
