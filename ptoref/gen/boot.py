"""How a program starts, checks itself and ends, on a core whose registers hold anything at reset."""

from ptoref.gen import control, far
from ptoref.gen.code import Label
from ptoref.gen.draft import Draft
from ptoref.gen.fragment import Fragment
from ptoref.gen.linker import JUMP_BYTES
from ptoref.gen.options import Options
from ptoref.machine import platform

_STATUS = 2  # a0
_MOST_STATUS = 255
_BYTES_TO_END = 24


def start(fragment: Fragment) -> None:
    origin, register = fragment.options.origin, fragment.draft.base_register
    fragment.draft.space.take(fragment.draft.space.whole.start, JUMP_BYTES)
    fragment.start_at_once("C.BSTART.STD")
    if origin < 1 << 32:
        fragment.set(register, origin)
    else:
        fragment.emit("HL.LD.PCR", RegDst=register, simm=Label(fragment.slot(origin)))
    for each in fragment.free_registers:
        fragment.set(each, fragment.rng.bits(32))


def place_exit(fragment: Fragment) -> Label:
    """Adds code that ends the program with the status in a0, and then spins. Gives its address, and jumps past it."""
    entry, spin, after = Label(), Label(), Label()
    fragment.jump(after)
    fragment.new_section(entry)
    if fragment.options.end == "exit":
        fragment.start("C.BSTART.SYS")
        for register in ("a7", "x1"):  # Runtimes differ on which of these holds the service's number.
            fragment.set(fragment.isa.registers[register], platform.EXIT_NUMBER)
        fragment.line("acrc 1")
    else:
        fragment.start()
        fragment.set(fragment.isa.registers["a1"], _exit_register(fragment) or platform.FINISHER)
        fragment.line("swi a0, [a1, 0]")
    fragment.stop()
    fragment.mark(spin)
    fragment.jump(spin)
    fragment.new_section(after)
    return entry


def _exit_register(fragment: Fragment) -> int | None:
    return platform.Platform.of(fragment.isa.target).exit_register


def _set_status(fragment: Fragment, status: int) -> None:
    is_plain = fragment.options.end == "exit" or _exit_register(fragment)
    fragment.set(_STATUS, status if is_plain else platform.finisher_word(status))


def room_to_end(options: Options) -> int:
    return _BYTES_TO_END + min(far.ROOM, options.room // 2) * (options.far_memory > 0)


def set_success(fragment: Fragment) -> None:
    fragment.start()
    _set_status(fragment, 0)


class SelfCheck:
    """Sums the registers and the memory that has changed, and compares that with the reference's sum."""

    def __init__(self, draft: Draft, exit_code: Label) -> None:
        self._exit_code, self._checks = exit_code, 0
        self._memory = draft.memory()

    def add(self, summing: Fragment, comparing: Fragment) -> None:
        draft, base, now = summing.draft, summing.options.base, summing.draft.memory()
        given = {part.address: part.bytes for part in draft.parts}
        total, pointer, word = summing.rng.sample([n for n in summing.free_registers if n != _STATUS], 3)
        summing.start()
        for register in summing.free_registers:
            if register != total:
                _add(summing, total, register)
        for run in list(draft.data):
            content = now[run.start - base : run.stop - base]
            if content not in (self._memory[run.start - base : run.stop - base], given.get(run.start)):
                self._sum(summing, range(run.start & -8, run.stop + -run.stop % 8, 8), total, pointer, word)
        summing.run(more_steps=len(now))

        with control.deciding(comparing, comparing.repertoire.support["BSTART.COND"], self._exit_code):
            _set_status(comparing, min(self._checks + 1, _MOST_STATUS))
            comparing.set(word, draft.register(total))
            comparing.line("setc.ne a0, a0", SrcL=total, SrcR=word)
        comparing.run()
        self._memory, self._checks = now, self._checks + 1

    @staticmethod
    def _sum(fragment: Fragment, words: range, total: int, pointer: int, word: int) -> None:
        for address in (*range(words.start, words.start + 8), *range(words.stop - 8, words.stop)):
            if fragment.draft.space.is_free(address, 1):  # Nothing that comes later may change the sum.
                fragment.draft.space.take(address, 1)
        fragment.start()
        fragment.set(pointer, words.start)
        fragment.stop()
        fragment.mark(top := Label())
        with control.deciding(fragment, fragment.repertoire.support["BSTART.COND"], top):
            fragment.emit("LDI", RegDst=word, SrcL=pointer)
            _add(fragment, total, total, shift=5)  # This multiplies by 33, which is odd and so loses no bit.
            _add(fragment, total, word)
            fragment.emit("ADDI", RegDst=pointer, SrcL=pointer, uimm12=8)
            fragment.set(word, words.stop)
            fragment.line("setc.ne a0, a0", SrcL=pointer, SrcR=word)


def _add(fragment: Fragment, total: int, other: int, shift: int = 0) -> None:
    fragment.line("add a0, a0, ->a0", SrcL=total, SrcR=other, shamt=shift, RegDst=total)
