"""Reading commands at a terminal, with history and completion."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import click
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History, InMemoryHistory

from ptoref.debugger import data_views, values
from ptoref.debugger.commands import COMMANDS, find_command, split_line
from ptoref.errors import InputError
from ptoref.explain.subjects import tile_blocks
from ptoref.machine.machine import Machine

PROMPT = "(ptoref) "


class CommandCompleter(Completer):
    def __init__(self, machine: Machine) -> None:
        self._machine = machine

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        *before, word = document.text_before_cursor.lstrip().split(" ")
        choices = self._arguments(before[0], any(before[1:])) if before else COMMANDS
        in_any_case = [choice for choice in choices if choice.lower().startswith(word.lower())]
        for choice in [choice for choice in in_any_case if choice.startswith(word)] or in_any_case:
            hint = "" if before else COMMANDS[choice].help.splitlines()[0]
            yield Completion(choice, -len(word), display_meta=hint)

    def _arguments(self, command: str, is_later: bool) -> Iterable[str]:
        machine = self._machine
        try:
            name = find_command(command).usage.split()[0]
        except InputError:
            return ()
        operations = [block.name for block in tile_blocks(machine.isa)]
        places = [*filter(str.isprintable, machine.symbols), *values.register_names(machine)]
        match name:
            case "help":
                return COMMANDS
            case "explain":
                return [*operations, *machine.isa.forms, *machine.isa.data_types]
            case "tile" | "save":
                return ["hex"] if is_later else data_views.written_tiles(machine)
            case "memory" if is_later:
                return machine.isa.data_types
            case "break":
                return [*places, *operations]
            case "watch" | "list" | "memory" | "print" | "set" | "origin":
                return places
        return ()


def _history() -> History:
    path = Path(click.get_app_dir("ptoref")) / "step-history"
    with suppress(OSError):  # The home folder may be read-only.
        path.parent.mkdir(parents=True, exist_ok=True)
        path.open("a").close()
        return FileHistory(path)
    return InMemoryHistory()


def _repeats(line: str) -> bool:
    with suppress(InputError):
        return any(find_command(word).repeats for word in split_line(line)[:1])
    return False


def typed_lines(machine: Machine) -> Iterator[str]:
    """Until Ctrl-D. An empty line repeats a move."""
    prompt = PromptSession[str](
        PROMPT, history=_history(), completer=CommandCompleter(machine), complete_while_typing=False
    )
    again = ""
    while True:
        try:
            line = prompt.prompt().strip() or again
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
        again = line if _repeats(line) else ""
        yield from line.splitlines()  # A paste may have several.
