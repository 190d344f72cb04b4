"""The table of commands, and how a typed line finds its own."""

import inspect
import re
from collections.abc import Callable
from difflib import get_close_matches
from typing import NamedTuple, TypeVar

from ptoref.errors import InputError

_Method = TypeVar("_Method", bound=Callable[..., None])


class Command(NamedTuple):
    usage: str
    aliases: tuple[str, ...]
    method: Callable[..., None]
    repeats: bool  # whether an empty line at a terminal runs it again

    @property
    def help(self) -> str:
        return inspect.getdoc(self.method) or ""


COMMANDS: dict[str, Command] = {}


def command(usage: str, *aliases: str, repeats: bool = False) -> Callable[[_Method], _Method]:
    def register(method: _Method) -> _Method:
        COMMANDS[usage.split()[0]] = Command(usage, aliases, method, repeats)
        return method

    return register


def find_command(word: str) -> Command:
    """Finds a command by its name, by an alias, or by a prefix of its name.

    A prefix may fit several names only if one of them starts all the others, as `tile` does `tiles`.
    """
    word = word.lower()
    exact = [each for name, each in COMMANDS.items() if word in (name, *each.aliases)]
    starts = [name for name in COMMANDS if name.startswith(word)]
    if exact or (starts and all(name.startswith(min(starts)) for name in starts)):
        return exact[0] if exact else COMMANDS[min(starts)]
    close = starts or get_close_matches(word, COMMANDS)
    advice = f"did you mean {' or '.join(close)}?" if close else "`help` lists them"
    raise InputError(f"there is no command {word!r}; {advice}")


def split_line(line: str) -> list[str]:
    """Splits a line into words. `table + 8` is one word, and so is `<=`. A # that starts a word starts a comment."""
    text = re.sub(r"\s+([-+])\s+", r"\1", re.sub(r"(^|\s)#(?!\d).*", "", line))
    return re.findall(r"[=!<>]=|[<>]|(?:[^\s=!<>]|!(?!=))+", text)
