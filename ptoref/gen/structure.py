"""Loops and functions, which hold any number of tests and of one another.

Each is opened, its tests are added and run like any others, and it is then closed. If the machine refuses a second
turn or a return, the tests stay as straight code.
"""

from dataclasses import dataclass

from ptoref.gen import control
from ptoref.gen.bench import Name
from ptoref.gen.code import Label
from ptoref.gen.linker import Opening
from ptoref.gen.piece import Context, Piece

CALLS = ("*BSTART.*CALL",)
_WORK_OF_A_LOOP = 1500
_STEPS_PER_WORK = 8  # A later turn may take the longer way at each branch.


@dataclass
class Loop:
    top: Label
    counter: int  # Its address. It counts down from 0, so the number of turns can wait until the body is known.
    floor: list[int]  # of the code around it
    written: list[int]
    work: int

    @staticmethod
    def open(piece: Piece) -> "Loop":
        context, counter = piece.context, piece.slot()
        piece.start()
        piece.store(0, counter)
        piece.stop()
        piece.mark(top := Label())
        piece.run()
        loop = Loop(top, counter, context.floor, list(piece.bench.state.pe.written), context.work)
        context.floor, context.depth = loop.written, context.depth + 1
        context.counters.append(counter)
        return loop

    def close(self, piece: Piece) -> None:
        context, written = piece.context, list(piece.bench.state.pe.written)
        body = context.work - self.work + 8
        turns = 1 + piece.dice.size(max(_WORK_OF_A_LOOP // body, 1))
        (register,) = piece.unused_registers(1)
        with control.deciding(piece, piece.any_of("BSTART.COND", "*.COND"), self.top):
            piece.load(register, self.counter)
            piece.emit("SUBI", SrcL=register, uimm12=1, RegDst=register)
            piece.store(register, self.counter)
            piece.emit("SETC.NEI", SrcL=register, simm12=-turns)
        piece.run(more_steps=_STEPS_PER_WORK * turns * body)
        context.work = max(context.work, self.work + turns * body)
        now = piece.bench.state.pe.written
        context.computed[:] = [
            Name(hand, number + now[hand] - written[hand])
            if hand is not None and number >= self.written[hand]
            else Name(hand, number)
            for hand, number in context.computed
        ]

    def leave(self, context: Context) -> None:
        context.floor, context.depth = self.floor, context.depth - 1
        context.counters.pop()


@dataclass
class Function:
    entry: Label
    back: Label
    saved: int  # where it keeps the return address
    floor: list[int]
    work: int

    @staticmethod
    def open(piece: Piece) -> "Function":
        context, entry, saved = piece.context, Label(), piece.slot()
        back = control.call(piece, piece.dice.pick(piece.menu.like(*CALLS)), entry)
        piece.code.append(Opening(back))
        piece.leap(entry)
        piece.start()
        piece.store(control.RA, saved)
        piece.run()
        function = Function(entry, back, saved, context.floor, context.work)
        context.floor, context.depth = list(piece.bench.state.pe.written), context.depth + 1
        return function

    def close(self, piece: Piece) -> None:
        piece.start()
        piece.load(control.RA, self.saved)
        control.start_return(piece, piece.any_of("C.BSTART.STD", "BSTART.*.RET"))
        piece.run(self.back)
        self.work = piece.context.work - self.work

    def call_again(self, piece: Piece) -> None:
        piece.mark(control.call(piece, piece.dice.pick(piece.menu.like(*CALLS)), self.entry))
        piece.elements = self.work
        piece.run(more_steps=_STEPS_PER_WORK * self.work + 100)

    def leave(self, context: Context) -> None:
        context.floor, context.depth = self.floor, context.depth - 1
