"""Reads and checks a numerics file."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NoReturn

from ptoref.errors import InputError
from ptoref.files import MIB, StrPath, decode_text, read_bytes
from ptoref.isa import DataType, Isa, load
from ptoref.numeric.choices import NAMES, POINTS, Point, Setting, Value, toml_value

_KEYS = list(dict.fromkeys(key.partition(".")[0] for key in POINTS))

Place = tuple[str, ...]  # the tables and the key under which something is written


def read_numerics(source: StrPath | Mapping[str, Any], isa: Isa | None) -> tuple[tuple[Setting, ...], str, str | None]:
    """Gives the settings, a name for them, and the path of the user's file if they come from one."""
    if isinstance(source, Mapping):
        return _Reader("numerics", "", isa).settings(source), "as given", None
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"numerics must be a name, a file or a dictionary, not {source!r}")
    if source == "default":
        return (), "default", None
    if source in NAMES:
        text = Path(__file__).with_name(f"{source}.toml").read_text("utf-8")
        return _parse(str(source), text, isa), str(source), None
    if not os.path.exists(source):  # noqa: PTH110 (Path.exists raises on some names.)
        raise InputError(f"{source}: there are no such numerics; give a TOML file, or {' or '.join(NAMES)}")
    path = str(source)
    return _parse(path, decode_text(read_bytes(path, MIB), path), isa), path, path


def _parse(name: str, text: str, isa: Isa | None) -> tuple[Setting, ...]:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        form = 'each line is like `sums = "unfused"`, with any word in quotes, or a type such as `[FP16]`'
        raise InputError(f"{name}: it is not TOML: {error}; {form}") from None
    return _Reader(name, text, isa).settings(document)


def _kind(dtype: DataType) -> str:
    return "integer" if dtype.kind.endswith("integer") else "float"


def _shown(value: object) -> str:
    return ascii(toml_value(value))[1:-1][:60]


class _Reader:
    def __init__(self, name: str, text: str, isa: Isa | None) -> None:
        self._name, self._text = name, text
        added = [each for each in isa.data_types.values() if each.added] if isa else []
        self._types = [*load().data_types.values(), *added]
        self._values: dict[tuple[str, DataType | None], Value] = {}
        self._places: dict[tuple[str, DataType | None], Place] = {}  # of those that this file states

    def settings(self, document: Mapping[str, Any]) -> tuple[Setting, ...]:
        for name, content in document.items():
            if dtype := self._type_named(str(name)):
                if not isinstance(content, Mapping):
                    self._refuse((name,), f"a type has a table of its own: write [{name}] above its keys")
                for key, value in content.items():
                    self._set((name, key), dtype, value)
            elif name != "base":
                self._set((name,), None, content)

        base = document.get("base", "default")
        if base not in NAMES:
            self._refuse(("base",), f"it is {_shown(base)}; it must be {' or '.join(map(toml_value, NAMES))}")
        for key, dtype, value in read_numerics(base, None)[0]:
            if (key, None) not in self._places:
                self._values.setdefault((key, dtype), value)

        order = list(POINTS)
        settings = sorted(
            (Setting(key, dtype, value) for (key, dtype), value in self._values.items()),
            key=lambda each: (order.index(each.key), each.dtype.code if each.dtype else -1),
        )
        self._require_consistent(settings)
        return tuple(settings)

    def _type_named(self, name: str) -> DataType | None:
        return next((each for each in self._types if each.name.upper() in (name.upper(), name.upper() + "X2")), None)

    def _set(self, place: Place, dtype: DataType | None, content: Any) -> None:
        written = ".".join(map(str, place[bool(dtype) :]))
        keys = [key for key in POINTS if written.lower() in (key.lower(), key.partition(".")[0])]
        if not keys:
            self._refuse(place, self._unknown(written, may_be_type=len(place) == 1))
        if len(keys) > 1 and isinstance(content, Mapping):
            for member, value in content.items():
                self._set((*place, member), dtype, value)
            return
        point = POINTS[keys[0]]
        if dtype and _kind(dtype) not in point.kinds:
            others = dict.fromkeys(key.partition(".")[0] for key in POINTS if _kind(dtype) in POINTS[key].kinds)
            self._refuse(place, f"it is only for {point.kinds[0]} types; {dtype.name} takes {', '.join(others)}")
        for key in keys:
            if earlier := self._places.get((key, dtype)):
                self._refuse(place, f"it is set twice, also as {'.'.join(earlier)}; state each key once for a type")
            self._values[key, dtype], self._places[key, dtype] = self._checked(place, point, content), place

    def _checked(self, place: Place, point: Point, value: Any) -> Value:
        if isinstance(point.values, tuple) and isinstance(value, str):
            value = next((each for each in point.values if toml_value(each).lower() == f'"{value.lower()}"'), value)
        if type(value) is not type(point.default) or value not in point.values:
            self._refuse(place, f"it is {_shown(value)}; it must be {point.allowed()}")
        checked: Value = value
        return checked

    def _unknown(self, written: str, may_be_type: bool) -> str:
        stem = written.partition(".")[0].lower()
        if members := [key for key in POINTS if key.startswith(f"{stem}.")]:
            return f"there is no such key; there are {stem}, {', '.join(members)}"
        types = [each.name for each in self._types] * may_be_type
        advice = "".join(f" (did you mean {each}?)" for each in get_close_matches(written, _KEYS + types, 1))
        keys = ", ".join(["base"] * may_be_type + _KEYS)
        return (
            f"there is no such key{advice}; the keys are {keys}" + f"; the types are {', '.join(types)}" * may_be_type
        )

    def _require_consistent(self, settings: list[Setting]) -> None:
        scopes = dict.fromkeys([None, *(each.dtype for each in settings)])
        general = self._values.get(("sums", None), POINTS["sums"].default)
        methods = {dtype: self._values.get(("sums", dtype), general) for dtype in scopes}
        for (key, dtype), place in self._places.items():
            users = [methods[dtype]] if dtype else list(methods.values())
            if (wanted := POINTS[key].methods) and not any(method in wanted for method in users):
                allowed = " or ".join(map(toml_value, wanted))
                self._refuse(place, f"it means nothing with sums = {toml_value(users[0])}; sums must be {allowed}")
        for dtype, method in methods.items():
            for key, point in POINTS.items():
                is_stated = (key, dtype) in self._values or (key, None) in self._values
                if point.is_required and method in point.methods and not is_stated:
                    place = self._places.get(("sums", dtype)) or self._places["sums", None]
                    self._refuse(place, f"{method} sums need {key} too, which is {point.allowed()}")

    def _refuse(self, place: Place, cause: str) -> NoReturn:
        line = next((f":{number}" for number in self._lines_with(place)), "")
        raise InputError(f"{self._name}{line}: {ascii('.'.join(map(str, place)))[1:-1][:80]}: {cause}")

    def _lines_with(self, place: Place) -> Iterator[int]:
        """tomllib keeps no positions, so this tries the file as far as each line that might be the one."""
        lines = self._text.split("\n")
        for number, line in enumerate(lines, 1):
            if self._text and place[-1] in line.partition("#")[0]:
                try:
                    found: Any = tomllib.loads("\n".join(lines[:number]))
                    for key in place:
                        found = found[key]
                except KeyError:
                    continue
                except tomllib.TOMLDecodeError:  # Its value goes on over more lines.
                    pass
                yield number
