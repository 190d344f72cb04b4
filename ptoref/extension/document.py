"""A JSON value that knows its place in its file, so that an error can name that place."""

import json
import re
from collections.abc import Collection
from typing import Any, NamedTuple, NoReturn

from ptoref.errors import InputError

_MOST_SHOWN = 60


class _Members(tuple[tuple[str, Any], ...]):
    """The members of an object as they were written, so that a repeated key can be refused."""


def shown(value: object) -> str:
    if isinstance(value, _Members | list):
        return "a list" if isinstance(value, list) else "an object"
    text = json.dumps(value)
    return text if len(text) <= _MOST_SHOWN else f"{text[:_MOST_SHOWN]}..."


class Node(NamedTuple):
    file: str
    path: str  # such as formats.E3M4.bias
    value: Any

    @staticmethod
    def parse(text: str, file: str) -> "Node":
        try:
            return Node(file, "", json.loads(text, object_pairs_hook=_Members))
        except json.JSONDecodeError as error:
            raise InputError(f"{file}:{error.lineno}:{error.colno}: it is not JSON: {error.msg}") from None
        except (ValueError, RecursionError):
            raise InputError(f"{file}: it has a number that is too long, or is nested too deeply") from None

    def refuse(self, cause: str) -> NoReturn:
        raise InputError(": ".join(filter(None, (self.file, self.path, cause))))

    def must_be(self, wanted: str) -> NoReturn:
        self.refuse(f"it is {shown(self.value)}; it must be {wanted}")

    def members(self) -> dict[str, "Node"]:
        if not isinstance(self.value, _Members):
            self.must_be("an object")
        found: dict[str, Node] = {}
        for key, value in self.value:
            if key in found:
                self.refuse(f"it has {shown(key)} twice")
            step = key if re.fullmatch(r"[\w.]{1,40}", key, re.ASCII) else shown(key)
            found[key] = Node(self.file, f"{self.path}.{step}" if self.path else step, value)
        return found

    def items(self) -> list["Node"]:
        if not isinstance(self.value, list):
            self.must_be("a list")
        return [Node(self.file, f"{self.path}[{n}]", item) for n, item in enumerate(self.value)]

    def record(self, required: Collection[str], optional: Collection[str] = ()) -> dict[str, "Node"]:
        """The members of an object with fixed keys. The key `comment` is always allowed."""
        members, known = self.members(), [*required, *optional, "comment"]
        for key in members:
            if key not in known:
                from difflib import get_close_matches

                close = get_close_matches(key[:_MOST_SHOWN].lower(), known, 1)
                advice = f"did you mean {shown(close[0])}?" if close else f"the keys are {', '.join(known)}"
                self.refuse(f"there is no key {shown(key)}; {advice}")
        for key in required:
            if key not in members:
                self.refuse(f"it has no {shown(key)}")
        return members

    def integer(self, low: int, high: int) -> int:
        """JSON has no hex, so a number may be a string too."""
        number = self.value
        if isinstance(number, str) and re.fullmatch(r"0[xX](_?[0-9a-fA-F]){1,16}|0[bB](_?[01]){1,64}", number):
            number = int(number, 0)
        if type(number) is not int or not low <= number <= high:
            self.must_be(f'a whole number from {low} to {high if high < 1024 else hex(high)}, plain or as "0x..."')
        return number

    def boolean(self) -> bool:
        if not isinstance(self.value, bool):
            self.must_be("true or false")
        return self.value

    def text(self, pattern: str, wanted: str) -> str:
        if not isinstance(self.value, str) or not re.fullmatch(pattern, self.value, re.ASCII):
            self.must_be(wanted)
        return self.value

    def choice(self, choices: Collection[str]) -> str:
        """Letters may be upper or lower case."""
        if not isinstance(self.value, str) or self.value.lower() not in choices:
            self.must_be(f"one of {', '.join(map(shown, choices))}")
        return self.value.lower()

    def choices(self, choices: Collection[str]) -> tuple[str, ...]:
        """Gives each chosen word once, in the order of `choices`."""
        if not isinstance(self.value, list):
            self.must_be(f"a list of any of {', '.join(map(shown, choices))}")
        chosen = {item.choice(choices) for item in self.items()}
        return tuple(each for each in choices if each in chosen)
