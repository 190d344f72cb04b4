"""Faults whose handlers return, changes of ring, and the handler of interrupts."""

from collections.abc import Callable

from ptoref.gen.code import Label
from ptoref.gen.piece import Piece

_RINGS = 16
_VALID = 1 << 4  # in EBARG0, above the ring
_REPORTED = ("TRAPNO", "TRAPARG0", "ECSTATE", "EBARG0", "EBARG_BPC_CUR", "EBARG_BPC_TGT", "EBARG_TPC", "EBARG_TQ0")


def _address(piece: Piece, name: str, ring: int) -> int:
    registers = piece.isa.system_registers
    return registers[name].address if name in registers else ring << 12 | registers[f"{name}_ACRn"].address


def _get(piece: Piece, name: str, ring: int = 0) -> None:
    """Into t#1. A handler uses only the queues, which its return restores."""
    piece.line("hl.ssrget 0, ->t", SSR_ID=_address(piece, name, ring))


def _put(piece: Piece, name: str, ring: int = 0, value: int | Label | None = None) -> None:
    """By default from t#1."""
    if value is not None:
        piece.set(31, value)
    piece.line("hl.ssrset t#1, 0", SSR_ID=_address(piece, name, ring))


def _enter_ring(piece: Piece, ring: int) -> None:
    """The flags and the rounding mode stay."""
    _get(piece, "CORE_STATE")
    piece.line("andi t#1, -16, ->t")
    piece.line("ori t#1, 0, ->t", simm12=ring)
    _put(piece, "CORE_STATE")


def _report(piece: Piece, names: tuple[str, ...], ring: int) -> None:
    for name in names:
        _get(piece, name, ring)
        piece.store(24, piece.slot())


def _return(piece: Piece) -> None:
    piece.line("acre 0")
    piece.is_open = False


def fault_and_return(piece: Piece, make_fault: Callable[[Piece], None]) -> None:
    """Runs code that faults, in any ring. The handler notes what it is told, and then goes on after that code."""
    dice, handler, resume = piece.dice, Label(), Label()
    ring = dice.pick((0, 0, 1, dice.below(_RINGS)))
    requests = ring > 0 and dice.chance(0.5)
    service = dice.pick((0, 1, 2) if ring > 1 else (0, 2))
    owner = int(service == 1) if requests else min(ring, 1)
    skips = not requests and dice.chance(0.25)

    piece.start("C.BSTART.SYS")
    _put(piece, "EVBASE", owner, handler)
    _enter_ring(piece, ring)
    if requests:
        piece.line("acrc 0", RST_Type=service)
        piece.start_at_once("C.BSTART.SYS")
    elif skips:  # The block goes on, with the queue that the handler has used meanwhile.
        piece.set(31, dice.bits(32))
        piece.line("ebreak 0", imm4=dice.below(16))
        piece.store(24, piece.slot())
    else:
        make_fault(piece)
    piece.jump(resume)

    piece.leap(handler)
    piece.start("C.BSTART.SYS")
    if owner:  # Only ring 0 may touch the banked registers.
        _enter_ring(piece, 0)
    _report(piece, _REPORTED, owner)
    if skips:
        _get(piece, "EBARG_TPC", owner)
        piece.line("addi t#1, 4, ->t")
        _put(piece, "EBARG_TPC", owner)
    elif not requests:  # It gives up the block.
        _put(piece, "EBARG_TPC", owner, resume)
        _put(piece, "EBARG0", owner, _VALID | ring)
    if owner:
        _enter_ring(piece, owner)
    _return(piece)

    piece.leap(resume)
    piece.start("C.BSTART.SYS")
    _enter_ring(piece, 0)
    _put(piece, "EVBASE", owner, 0)


def install_interrupt_handler(piece: Piece) -> None:
    """It changes nothing that the program reads, so an interrupt may come at any moment."""
    handler, after = Label(), Label()
    piece.start("C.BSTART.SYS")
    _put(piece, "EVBASE", 0, handler)
    piece.jump(after)
    piece.leap(handler)
    piece.start("C.BSTART.SYS")
    for name in ("TRAPNO", "IPENDING", "TOPEI", "EBARG0", "EBARG_TPC", "TRAPARG0"):
        _get(piece, name)
    _put(piece, "EOIEI")
    _return(piece)
    piece.leap(after)


def clear_flags(piece: Piece) -> None:
    """A sticky flag that is set hides all that would set it again. The rounding mode changes too."""
    piece.start(piece.any_of("C.BSTART.SYS", "BSTART.SYS"))
    (register,) = piece.registers(piece.dice.pick((0, piece.dice.below(5))) << 37)
    piece.emit("SSRSET", SrcL=register, SSR_ID=_address(piece, "CORE_STATE", 0))
