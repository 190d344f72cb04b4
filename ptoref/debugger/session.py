"""The debugger's commands. Each is a method, whose docstring is its help."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from ptoref import numeric
from ptoref.debugger import calls, data_views, origins, stops, values, views
from ptoref.debugger.commands import COMMANDS, command, find_command, split_line
from ptoref.debugger.timeline import Timeline
from ptoref.errors import InputError
from ptoref.explain.page import explain
from ptoref.explain.subjects import TileBlock, find
from ptoref.files import MIB
from ptoref.machine.machine import Machine
from ptoref.machine.records import Fault
from ptoref.trace.report import Difference, Report

if TYPE_CHECKING:
    from ptoref.debugger.replay import Replay

_MOST_STEPS = 1 << 62
_MOST_ECHOED = 100  # a longer `step` shows only its last instructions
_MOST_ELEMENTS = 65_536
_MOST_WATCHED = MIB
_CORNER = 8  # the rows and columns of a tile that are shown unasked


class Session:
    """`write` takes a line of text, and `on_output` what the program prints. No command runs over `max_steps`.

    `report` comes from the check of a trace, and `replay` makes the machine repeat the run of that check.
    """

    def __init__(
        self,
        machine: Machine,
        write: Callable[[str], object],
        on_output: Callable[[bytes], object],
        max_steps: int,
        report: Report | None = None,
        replay: "Replay | None" = None,
    ) -> None:
        self.machine = machine
        self.timeline = Timeline(machine, on_output, replay)
        self._report, self._calls = report, calls.CallStack(self.timeline)
        self.has_quit = False
        self._stops = stops.Stops(self.timeline)
        self._write = write
        self._max_steps = max_steps

    def execute(self, line: str) -> None:
        """Raises a PtorefError for a command that cannot be obeyed. The session can go on after it."""
        if words := split_line(line):
            chosen = find_command(words[0])
            try:
                inspect.signature(chosen.method).bind(self, *words[1:])
            except TypeError:
                raise InputError(f"usage: {chosen.usage}") from None
            self.timeline.interrupted, self._stops.last_pe = False, None
            chosen.method(self, *words[1:])

    @command("step [N]", "s", "si", "stepi", repeats=True)
    def step(self, count: str = "1") -> None:
        """Run N instructions, and show what each did."""
        steps = values.count(count, self.machine, _MOST_STEPS)
        end = self.machine.steps + min(steps, self._max_steps)
        reason = self.timeline.advance(end - _MOST_ECHOED, self._user_stops())
        self._report_stop(
            reason or self._echo_steps(end) or self._pause_message(end if steps > self._max_steps else None)
        )

    @command("next [N]", "n", repeats=True)
    def next(self, count: str = "1") -> None:
        """Run until N blocks have committed.

        A block commits, and its tile operation runs, at a BSTOP or at the next BSTART.
        """
        end = self.machine.steps + self._max_steps
        self._report_stop(
            self._echo_steps(end, values.count(count, self.machine, _MOST_STEPS)) or self._pause_message(end)
        )

    @command("continue", "c", "run", repeats=True)
    def resume(self) -> None:
        """Run to a breakpoint, a watchpoint or the end. Ctrl-C stops it."""
        end = self.machine.steps + self._max_steps
        self._report_stop(self.timeline.advance(end, self._user_stops()) or self._pause_message(end))

    @command("finish", "fin", repeats=True)
    def finish(self) -> None:
        """Run until this function, or this trap's handler, has returned."""
        frame = self._calls.innermost()
        if self.timeline.interrupted:
            return self._report_stop(None)
        if frame is None:
            raise InputError("no call is under way; `continue` runs to the end")
        end = self.machine.steps + self._max_steps
        with self._stops.including(calls.CallWatch(self.machine, frame, leaving=frame)):
            return self._report_stop(self.timeline.advance(end, self._stops) or self._pause_message(end))

    @command("back [N]", "rs", "reverse-step", repeats=True)
    def back(self, count: str = "1") -> None:
        """Undo N instructions."""
        step = self.machine.steps - values.count(count, self.machine, _MOST_STEPS)
        self.timeline.go_to(step)
        self._report_stop(self._start_message() if step < self.timeline.first_step else None)

    @command("previous [N]", "rn", "reverse-next", repeats=True)
    def previous(self, count: str = "1") -> None:
        """Go back by N blocks, to just after an earlier commit."""
        for _ in range(values.count(count, self.machine, _MOST_STEPS)):
            if not self.timeline.search_backwards(stops.BlockCommit(self.machine)):
                return self._report_stop(self._start_message())
        return self._report_stop(None)

    @command("reverse", "rc", "reverse-continue", repeats=True)
    def reverse(self) -> None:
        """Go back to the last stop at a breakpoint or a watchpoint."""
        if not self._stops.numbered:
            raise InputError("there is no breakpoint or watchpoint to go back to; `goto 0` goes to the start")
        self._report_stop(self.timeline.search_backwards(self._stops) or self._start_message())

    @command("goto STEP")
    def goto(self, step: str) -> None:
        """Go to a step, forwards or backwards, past any breakpoints."""
        wanted, end = values.evaluate(step, self.machine), self.machine.steps + self._max_steps
        if wanted > _MOST_STEPS:
            raise InputError(f"there is no step {step}; they count from 0")
        self.timeline.go_to(min(wanted, end))
        self._report_stop(
            self._start_message()
            if wanted < self.timeline.first_step
            else self._pause_message(end if wanted > end else None)
        )

    @command("mismatch")
    def mismatch(self) -> None:
        """Go to the trace's first difference, and show both sides."""
        if self._report is None:
            raise InputError("there is no trace; `ptoref step PROGRAM TRACE` loads one, and `set` unloads it")
        self._write(str(self._report))
        if not self._report.passed:
            self.timeline.go_to(self._failing_step(self._report))
            self._stops.last_pe = self.timeline.replay.pe_at(self.machine.steps) if self.timeline.replay else None
        self._report_stop(None)

    @command("operands")
    def operands(self) -> None:
        """List what the next instruction, or the block that it commits, reads."""
        self._show([f"{each} = {each.shown}" for each in origins.operands(self.timeline)] or ["it has no operand"])

    @command("origin [OPERAND]", "o")
    def origin(self, *words: str) -> None:
        """Go back to the instruction that produced an operand.

        OPERAND is a register such as a0 or t#1, `tile NAME`, or `memory ADDRESS [LENGTH]`. By default it is the
        operand that the trace has wrong, or else the next instruction's only one.
        """
        timeline, now = self.timeline, self.machine.steps
        if words:
            operand = origins.named(words, self.machine)
        else:
            operand = origins.suspect(origins.operands(timeline), self._difference_here())
        if not origins.go_to_producer(timeline, self._stops, operand):
            if not timeline.interrupted:
                timeline.go_to(now)
            return self._report_stop(f"nothing has written {operand} since step {timeline.first_step}")
        if operand.kind == "memory" and timeline.replay and timeline.replay.is_agent_write(self.machine.steps):
            return self._report_stop(
                f"{operand} comes from another agent's write, or from the instruction before this one"
            )
        timeline.go_to(self.machine.steps - 1)
        with timeline.coming_back():
            record = timeline.step()
        return self._report_stop(f"{operand} comes from\n{views.effects(self.machine, record)}" if record else None)

    @command("break ADDRESS|OPERATION [if ...]", "b")
    def add_breakpoint(self, place: str, *condition: str) -> None:
        """Stop before an address, or on entering a block such as TSORT.

        A condition compares signed values, as in `break loop if a0 >= 10 and t#1 != 0`.
        """
        blocks = [
            each
            for each in find(place, self.machine.isa)
            if isinstance(each, TileBlock) and place not in self.machine.symbols
        ]
        if blocks:
            return self._add("break", stops.OperationBreakpoint(self.machine, blocks[0].name), condition)
        return self._add("break", stops.Breakpoint(self.machine, values.evaluate(place, self.machine)), condition)

    @command("watch REGISTER | ADDRESS [LENGTH]", "w")
    def add_watchpoint(self, place: str, *rest: str) -> None:
        """Stop when a register or `flags` changes, or at a store.

        The stores of tile operations count. LENGTH is the size of the symbol, or else 8.
        `watch a0` watches the register, and `watch a0 4` the memory that it points to now.
        A condition may follow, as for `break`.
        """
        length, condition = (rest[0], rest[1:]) if rest and rest[0].lower() != "if" else (None, rest)
        if length is None and values.is_register(place, self.machine):
            return self._add("watch", stops.RegisterWatch(self.machine, place.removeprefix("$").lower()), condition)
        address = values.evaluate(place, self.machine)
        size = values.count(length or str(self._size_of(place) or 8), self.machine, _MOST_WATCHED)
        self.machine.memory.require_range("watch", address, size)
        return self._add("watch", stops.MemoryWatch(self.machine, address, size), condition)

    @command("stops")
    def list_stops(self) -> None:
        """List the breakpoints and watchpoints."""
        lines = [f"#{number} {stop}" for number, stop in self._stops.numbered.items()]
        self._show(lines or ["there are no breakpoints or watchpoints"])

    @command("delete [NUMBER]", "d")
    def delete(self, number: str | None = None) -> None:
        """Remove a breakpoint or a watchpoint, or all of them."""
        if number is None:
            self._stops.numbered.clear()
        else:
            self._stops.remove(values.evaluate(number.removeprefix("#"), self.machine))

    @command("where")
    def where(self) -> None:
        """Show the next instruction, or how the run has ended."""
        machine, failure = self.machine, self.timeline.failure
        place = machine.place(machine.pc)
        if isinstance(failure, Fault):
            text = f"{failure.name} fault: {failure.message}"
        elif failure:
            text = f"cannot go on: {failure}"
        elif machine.exit_status is not None:
            text = f"exited with status {machine.exit_status}"
        elif machine.stream_has_finished:
            text = f"ended at {place}"
        else:
            upcoming = views.decoded(machine, machine.pc, 1)
            text = f"=> {place}: {views.instruction_text(machine, upcoming[0]) if upcoming else 'not mapped'}"
        for pe, number in self.timeline.interrupts.items():
            self._write(f"interrupt {number} is taken{self._on_pe(pe)}")
        self._write(f"[step {machine.steps}{f', PE {machine.focus}' * (machine.pes > 1)}] {text}")
        if source := machine.source_of(failure) if isinstance(failure, Fault) else machine.source_line(machine.pc):
            self._write(f"   {source}")

    @command("pe [N]")
    def focus(self, number: str | None = None) -> None:
        """With --pes 4, look at another PE, or list them all."""
        if number is None:
            return self._show(views.streams(self.machine))
        self.machine.focus = values.evaluate(number, self.machine)
        return self.where()

    @command("backtrace", "bt")
    def backtrace(self) -> None:
        """List the calls and traps that have yet to return."""
        self._show(calls.backtrace(self.machine, self._calls.innermost()))

    @command("registers", "r", "regs")
    def registers(self) -> None:
        """Show the registers, the queues t and u, and the flags."""
        self._show(views.registers(self.machine))

    @command("system")
    def system(self) -> None:
        """Show the system registers that are not zero."""
        self._show(views.system_registers(self.machine))

    @command("block")
    def block(self) -> None:
        """Show the open block: its target, and its header so far."""
        self._show(views.open_block(self.machine))

    @command("list [ADDRESS [N]]", "l", "disasm")
    def disassemble(self, place: str = "$pc", count: str = "10") -> None:
        """Disassemble N instructions, from the pc or from an address."""
        address, wanted = values.evaluate(place, self.machine), values.count(count, self.machine, _MOST_ELEMENTS)
        self.machine.memory.require_range("list", address, 1)
        self._show(views.listing(self.machine, views.decoded(self.machine, address, wanted)))

    @command("memory ADDRESS [N] [TYPE]", "x", "m")
    def memory(self, place: str, count: str | None = None, dtype: str | None = None) -> None:
        """Show N bytes, or N values of a data type such as FP16 or U32."""
        address = values.evaluate(place, self.machine)
        if count and not dtype and not count[0].isdigit() and not values.is_register(count, self.machine):
            count, dtype = (None, count) if numeric.formats.find(count, self.machine.isa) else (count, None)
        wanted = values.count(count or ("16" if dtype else "64"), self.machine, _MOST_ELEMENTS)
        if dtype:
            self._show(data_views.memory_values(self.machine, address, wanted, dtype))
        else:
            self._show(data_views.memory_bytes(self.machine, address, wanted))

    @command("tiles")
    def tiles(self) -> None:
        """List the tiles that have been written."""
        names = data_views.written_tiles(self.machine)
        lines = [f"{name:<5} {data_views.summary(self.machine.tile(name))}" for name in names]
        self._show(lines or ["no tile has been written"])

    @command("tile [NAME [ROWS [COLUMNS]]] [hex]", "t")
    def tile(self, *words: str) -> None:
        """Show a tile's values, or with `hex` its bits.

        NAME is t#1 (the default) to n#16, or S0 to S255. ROWS and COLUMNS are as in Python: 3, 2:6, or : for all.
        A ? is an element that was never written, or follows bits that are no value of the type.
        """
        name, *spans = [word for word in words if word.lower() != "hex"] or ["t#1"]
        if len(spans) > 2:
            raise InputError(f"usage: {COMMANDS['tile'].usage}")
        tile = self.machine.tile(name)
        row_text, column_text = (*spans, f":{_CORNER}", f":{_CORNER}")[:2]
        rows, columns = values.span(row_text, tile.rows, "row"), values.span(column_text, tile.columns, "column")
        self._write(f"{name}: {data_views.summary(tile)}")
        self._show(data_views.tile_grid(tile, rows, columns, as_hex="hex" in map(str.lower, words)))
        if len(spans) < 2 and (len(columns) < tile.columns or (not spans and len(rows) < tile.rows)):
            self._write(f"(a part of it; `tile {name} : :` shows all)")

    @command("save TILE FILE")
    def save(self, name: str, path: str) -> None:
        """Write a tile's valid region to a .npy file."""
        self._write(data_views.save_tile(self.machine.tile(name), path))

    @command("print VALUE", "p")
    def print(self, text: str) -> None:
        """Show a value, such as a0, t#1, pc or table+8."""
        value = values.evaluate(text, self.machine)
        self._write(f"{text} = {self.machine.place(value)} = {values.signed(value)}")

    @command("set REGISTER VALUE")
    def set(self, name: str, text: str) -> None:
        """Change a register, `pc` or `flags`, and forget the past."""
        value, name = values.evaluate(text, self.machine), name.removeprefix("$").lower()
        stream = self.machine.pe(self.machine.focus) if self.machine.pes > 1 else self.machine
        if name == "pc":
            stream.pc = value
        elif name == "flags":
            self.machine.flags = value
        else:
            stream.gpr[name] = value
        self.timeline.forget_past()
        self._report, self._calls = None, calls.CallStack(self.timeline)

    @command("explain NAME")
    def explain(self, name: str) -> None:
        """Explain an instruction or a data type."""
        self._write(explain(name, self.machine.isa))

    @command("help [COMMAND]", "h", "?")
    def help(self, name: str | None = None) -> None:
        """List the commands, or describe one."""
        if name:
            chosen = find_command(name)
            aliases = f"    (also {', '.join(chosen.aliases)})" if chosen.aliases else ""
            return self._show([chosen.usage + aliases, chosen.help])
        for chosen in COMMANDS.values():
            self._write(f"{chosen.usage:<35}{''.join(chosen.aliases[:1]):<4}{chosen.help.splitlines()[0]}")
        return self._show(["", "An address or a value is a number, a symbol or a register, or a sum such as table+8."])

    @command("quit", "q", "exit")
    def quit(self) -> None:
        """Leave the debugger."""
        self.has_quit = True

    def _on_pe(self, pe: int) -> str:
        return f" on PE {pe}" if self.machine.pes > 1 else ""

    def _echo_steps(self, end: int, blocks: int | None = None) -> str | None:
        """Shows each step up to `end`, or until so many blocks have committed. Gives any reason to stop sooner."""
        commit = stops.BlockCommit(self.machine)
        self._stops.begin()
        while self.machine.steps < end and blocks != 0 and not self.timeline.interrupted:
            interrupts, record = self.timeline.interrupts, self.timeline.step()
            if record is None:
                break
            for pe, number in interrupts.items():
                self._write(f"   (interrupt {number}{self._on_pe(pe)})")
            self._write(views.effects(self.machine, record))
            if reason := self._stops.hit():
                return reason
            if blocks and commit.hit():
                blocks -= 1
        return None

    @staticmethod
    def _failing_step(report: Report) -> int:
        """How many instructions come before the one that differs, or else how many matched."""
        instruction = report.difference and report.difference.instruction
        return instruction.step - 1 if instruction else report.steps

    def _difference_here(self) -> Difference | None:
        report = self._report
        return report.difference if report is not None and self.machine.steps == self._failing_step(report) else None

    def _user_stops(self) -> stops.Stops | None:
        return self._stops if self._stops.numbered else None

    def _pause_message(self, end: int | None) -> str | None:
        is_cut_short = self.machine.steps == end and not self.timeline.ended
        return f"paused after {self._max_steps:,} steps, the limit of --max-steps" if is_cut_short else None

    def _start_message(self) -> str:
        return "this is where the state was last set" if self.timeline.first_step else "this is the start"

    def _report_stop(self, reason: str | None) -> None:
        if self._stops.last_pe is not None:
            self.machine.focus = self._stops.last_pe
        if reason or self.timeline.interrupted:
            self._write("interrupted" if self.timeline.interrupted else reason or "")
        self.where()

    def _add(self, name: str, stop: stops.Stop, condition: Sequence[str]) -> None:
        if condition and condition[0].lower() != "if":
            raise InputError(f"usage: {COMMANDS[name].usage}")
        stop = stops.Conditional(stop, condition[1:]) if condition else stop
        self._write(f"#{self._stops.add(stop)} {stop}")

    def _size_of(self, symbol: str) -> int | None:
        return self.machine.image.symbol_sizes.get(symbol) if self.machine.image else None

    def _show(self, lines: Iterable[str]) -> None:
        for line in lines:
            if self.timeline.interrupted:
                return
            self._write(line)
