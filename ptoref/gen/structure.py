"""Loops and functions, which hold any number of tests and of one another.

Each is opened, its tests are added and run like any others, and it is then closed. If the machine refuses a second
turn or a return, the tests stay as straight code.
"""

from dataclasses import dataclass

from ptoref.gen import control
from ptoref.gen.code import Label
from ptoref.gen.draft import TileId
from ptoref.gen.fragment import Context, Fragment
from ptoref.gen.linker import JumpSlot

CALLS = ("*BSTART.*CALL",)
_WORK_OF_A_LOOP = 1500
_STEPS_PER_WORK = 8  # A later turn may take the longer way at each branch.


@dataclass
class Loop:
    top: Label
    counter: int  # Its address. It counts down from 0, so that the turns can be chosen once the body is known.
    oldest_visible: list[int]  # of the code around it
    written: list[int]
    work: int

    @staticmethod
    def open(fragment: Fragment) -> "Loop":
        context, counter = fragment.context, fragment.slot()
        fragment.start()
        fragment.store(0, counter)
        fragment.stop()
        fragment.mark(top := Label())
        fragment.run()
        loop = Loop(top, counter, context.oldest_visible, list(fragment.draft.written), context.work)
        context.oldest_visible, context.depth = loop.written, context.depth + 1
        context.counters.append(counter)
        return loop

    def close(self, fragment: Fragment) -> None:
        context, written = fragment.context, list(fragment.draft.written)
        body = context.work - self.work + 8
        turns = 1 + fragment.rng.size(max(_WORK_OF_A_LOOP // body, 1))
        control.count_turn(fragment, self.counter, turns, self.top)
        fragment.run(more_steps=_STEPS_PER_WORK * turns * body)
        context.work = max(context.work, self.work + turns * body)
        now = fragment.draft.written
        context.computed[:] = [
            TileId(hand, number + now[hand] - written[hand])
            if hand is not None and number >= self.written[hand]
            else TileId(hand, number)
            for hand, number in context.computed
        ]

    def leave(self, context: Context) -> None:
        context.oldest_visible, context.depth = self.oldest_visible, context.depth - 1
        context.counters.pop()


@dataclass
class Function:
    entry: Label
    back: Label
    saved: int  # the address at which the function keeps its return address
    oldest_visible: list[int]
    work: int

    @staticmethod
    def open(fragment: Fragment) -> "Function":
        context, entry, saved = fragment.context, Label(), fragment.slot()
        back = control.call(fragment, fragment.rng.pick(fragment.repertoire.forms_like(*CALLS)), entry)
        fragment.code.append(JumpSlot(back))
        fragment.new_section(entry)
        fragment.start()
        fragment.store(control.RA, saved)
        fragment.run()
        function = Function(entry, back, saved, context.oldest_visible, context.work)
        context.oldest_visible, context.depth = list(fragment.draft.written), context.depth + 1
        return function

    def close(self, fragment: Fragment) -> None:
        fragment.start()
        fragment.load(control.RA, self.saved)
        control.start_return(fragment, fragment.any_of("C.BSTART.STD", "BSTART.*.RET"))
        fragment.run(self.back)
        self.work = fragment.context.work - self.work

    def call_again(self, fragment: Fragment) -> None:
        fragment.mark(control.call(fragment, fragment.rng.pick(fragment.repertoire.forms_like(*CALLS)), self.entry))
        fragment.elements = self.work
        fragment.run(more_steps=_STEPS_PER_WORK * self.work + 100)

    def leave(self, context: Context) -> None:
        context.oldest_visible, context.depth = self.oldest_visible, context.depth - 1
