"""Translations on disk. Nothing here is an error: a cache that fails is just empty."""

from __future__ import annotations

import hashlib
import os
import sys
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ptoref.asl.source import Source

MAX_ENTRIES = 64
_SUFFIX = ".aslc"


class Shelf(NamedTuple):
    """A folder in the cache, with a limit of its own."""

    name: str
    capacity: int


def folder() -> Path:
    if chosen := os.environ.get("PTOREF_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "ptoref"  # noqa: PTH111


@cache
def _translator() -> bytes:
    digest = hashlib.sha256(sys.version.encode())
    for parent, folders, files in os.walk(Path(__file__).parent):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        for name in sorted(files):
            with open(f"{parent}/{name}", "rb") as file:  # noqa: PTH123
                digest.update(file.read())
    return digest.digest()


def key(sources: Iterable[Source], *options: object) -> str:
    """A name for what this translator, on this Python, makes of the sources."""
    digest = hashlib.sha256(_translator())
    for part in (repr(options), *(source.text for source in sources)):
        data = part.encode(errors="surrogatepass")
        digest.update(len(data).to_bytes(8) + data)
    return digest.hexdigest()[:40]


def load(name: str, shelf: Shelf | None = None) -> bytes | None:
    path = folder() / (shelf.name if shelf else "") / (name + _SUFFIX)
    try:
        data = path.read_bytes()
    except OSError:
        return None
    with suppress(OSError):
        os.utime(path)  # The entries that were used longest ago go first.
    return data[4:] if data[:4] == _checksum(name, data[4:]) else None


def store(name: str, data: bytes, shelf: Shelf | None = None) -> None:
    place, capacity = (folder() / shelf.name, shelf.capacity) if shelf else (folder(), MAX_ENTRIES)
    temporary = place / f"{name}.{os.urandom(6).hex()}{_SUFFIX}"
    try:
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        place.mkdir(exist_ok=True)
        temporary.write_bytes(_checksum(name, data) + data)
        temporary.replace(place / (name + _SUFFIX))
        for path in sorted(place.glob(f"*{_SUFFIX}"), key=os.path.getmtime)[:-capacity]:
            path.unlink(missing_ok=True)
    except OSError:
        with suppress(OSError):
            temporary.unlink()


def _checksum(name: str, data: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(name.encode())).to_bytes(4)
