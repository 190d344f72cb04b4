"""How a program starts, checks itself and ends, on a core whose registers hold anything at reset."""

from ptoref.gen import control
from ptoref.gen.code import Label
from ptoref.gen.linker import JUMP_BYTES
from ptoref.gen.piece import Piece
from ptoref.machine import platform

_STATUS = 2  # a0
_MOST_STATUS = 255


def start(piece: Piece) -> None:
    origin, register = piece.options.origin, piece.bench.base_register
    piece.bench.space.take(piece.options.base, JUMP_BYTES)
    piece.start_at_once("C.BSTART.STD")
    if origin < 1 << 32:
        piece.set(register, origin)
    else:
        piece.emit("HL.LD.PCR", RegDst=register, simm=Label(piece.slot(origin)))
    for each in piece.free_registers:
        piece.set(each, piece.dice.bits(32))


def place_exit(piece: Piece) -> Label:
    """Code that ends the program as a0 says, which is jumped over for now. Where nothing listens, it spins."""
    entry, spin, after = Label(), Label(), Label()
    piece.jump(after)
    piece.leap(entry)
    if piece.options.end == "exit":
        piece.start("C.BSTART.SYS")
        for register in ("a7", "x1"):  # Runtimes differ on which names the service.
            piece.set(piece.isa.registers[register], platform.EXIT_NUMBER)
        piece.line("acrc 1")
    else:
        piece.start()
        piece.set(piece.isa.registers["a1"], piece.bench.machine.platform.exit_register or platform.FINISHER)
        piece.line("swi a0, [a1, 0]")
    piece.stop()
    piece.mark(spin)
    piece.jump(spin)
    piece.leap(after)
    return entry


def _set_status(piece: Piece, status: int) -> None:
    is_plain = piece.options.end == "exit" or piece.bench.machine.platform.exit_register
    piece.set(_STATUS, status if is_plain else platform.finisher_word(status))


def end(piece: Piece, exit_code: Label | None) -> None:
    """The bench does not run this."""
    if exit_code:
        piece.start()
        _set_status(piece, 0)
    piece.jump(exit_code or Label(piece.options.addresses.stop))
    piece.bench.add(piece.parts())


class SelfCheck:
    """Sums the registers and the memory that has changed, and compares that with the reference's sum."""

    def __init__(self, piece: Piece, exit_code: Label) -> None:
        self._exit_code, self._checks = exit_code, 0
        self._memory = piece.bench.memory()

    def add(self, summing: Piece, comparing: Piece) -> None:
        bench, base, now = summing.bench, summing.options.base, summing.bench.memory()
        given = {part.address: part.bytes for part in bench.parts}
        total, pointer, word = summing.dice.sample([n for n in summing.free_registers if n != _STATUS], 3)
        summing.start()
        for register in summing.free_registers:
            if register != total:
                _add(summing, total, register)
        for run in list(bench.data):
            content = now[run.start - base : run.stop - base]
            if content not in (self._memory[run.start - base : run.stop - base], given.get(run.start)):
                self._sum(summing, range(run.start & -8, run.stop + -run.stop % 8, 8), total, pointer, word)
        summing.run(more_steps=len(now))

        with control.deciding(comparing, comparing.menu.support["BSTART.COND"], self._exit_code):
            _set_status(comparing, min(self._checks + 1, _MOST_STATUS))
            comparing.set(word, bench.machine.gpr[total])
            comparing.line("setc.ne a0, a0", SrcL=total, SrcR=word)
        comparing.run()
        self._memory, self._checks = now, self._checks + 1

    @staticmethod
    def _sum(piece: Piece, words: range, total: int, pointer: int, word: int) -> None:
        for address in (*range(words.start, words.start + 8), *range(words.stop - 8, words.stop)):
            if piece.bench.space.is_free(address, 1):  # Nothing that comes later may change the sum.
                piece.bench.space.take(address, 1)
        piece.start()
        piece.set(pointer, words.start)
        piece.stop()
        piece.mark(top := Label())
        with control.deciding(piece, piece.menu.support["BSTART.COND"], top):
            piece.emit("LDI", RegDst=word, SrcL=pointer)
            _add(piece, total, total, shift=5)  # The factor is odd, so no bit is lost.
            _add(piece, total, word)
            piece.emit("ADDI", RegDst=pointer, SrcL=pointer, uimm12=8)
            piece.set(word, words.stop)
            piece.line("setc.ne a0, a0", SrcL=pointer, SrcR=word)


def _add(piece: Piece, total: int, other: int, shift: int = 0) -> None:
    piece.line("add a0, a0, ->a0", SrcL=total, SrcR=other, shamt=shift, RegDst=total)
