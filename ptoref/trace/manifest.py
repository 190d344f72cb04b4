"""A list of programs with their traces: one JSON object a line."""

import json
import re
import shlex
from collections.abc import Collection
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ptoref.errors import InputError
from ptoref.files import MIB, StrPath, decode_text, read_bytes

MAX_MANIFEST_BYTES = 64 * MIB
_LIKE_OPTIONS = ("options", "opts", "args", "argv", "arguments", "flags", "params", "parameters", "switches", "waivers")


class Pair(NamedTuple):
    where: str  # the manifest and the line
    folder: Path  # what its paths are relative to
    program: str = ""
    trace: str = ""
    options: tuple[str, ...] = ()  # as on the command line of `check`
    error: str | None = None  # why the line cannot be used

    @property
    def name(self) -> str:
        return self.trace or self.where


def read_manifest(path: StrPath, option_names: Collection[str] = ()) -> list[Pair]:
    """A bad line gives a pair that says so, unless no line is any good. No key may be like one of `option_names`."""
    text = decode_text(read_bytes(path, MAX_MANIFEST_BYTES), path)
    folder = Path(path).absolute().parent
    lines = enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1)
    pairs = [
        _pair(line, f"{path}:{n}", folder, (*_LIKE_OPTIONS, *option_names))
        for n, line in lines
        if line and not line.startswith(("#", "//"))
    ]
    if not pairs:
        raise InputError(f"{path}: it lists no program and trace")
    if all(pair.error for pair in pairs):
        raise InputError(pairs[0].error)
    return pairs


def _pair(line: str, where: str, folder: Path, option_like: tuple[str, ...]) -> Pair:
    def refused(cause: str) -> Pair:
        return Pair(where, folder, error=f"{where}: {cause}")

    shape = 'each line must be {"program": PATH, "trace": PATH}'
    try:
        items = json.loads(line, object_pairs_hook=tuple)
    except (ValueError, RecursionError) as error:
        return refused(f"it is not JSON ({getattr(error, 'msg', 'too long or too deep').lower()}); {shape}")
    if not isinstance(items, tuple):
        return refused(shape)
    entry = dict(items)
    if len(entry) < len(items):
        return refused("it has a key twice")
    for key in ("program", "trace"):
        if not isinstance(entry.get(key), str) or not entry[key] or "\0" in entry[key]:
            return refused(f"it has no {key}; {shape}")
    # Other keys are the user's own, but ignoring one of these would change the check.
    for key, value in items:
        if key not in ("program", "trace", "options") and (_is_like(key, option_like) or _has_option(value)):
            return refused(f'{key!r} would be ignored; write "options", as in "options": ["--reg", "a0=1"]')
    options = entry.get("options", [])
    try:
        options = shlex.split(options) if isinstance(options, str) else options
    except ValueError as error:
        return refused(f"options: {str(error).lower()}")
    if not isinstance(options, list) or not all(isinstance(each, str) for each in options):
        return refused('options must be a string or a list of strings, such as ["--base", "0x1000"]')
    return Pair(where, folder, entry["program"], entry["trace"], tuple(options))


@lru_cache(1024)
def _is_like(key: str, names: tuple[str, ...]) -> bool:
    whole = key.lower().replace("_", "-")
    return (
        bool(get_close_matches(whole, names, cutoff=0.85))
        or whole.startswith("-")
        or whole.rpartition("-")[2] in _LIKE_OPTIONS[:5]
    )


def _has_option(value: object) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, str) and bool(re.match(r"\s*--[a-z]", first))
