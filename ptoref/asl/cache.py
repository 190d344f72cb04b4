"""Translations on disk. Nothing here is an error: a cache that fails is just empty.

Entries are code, so none is used that another user could have written.
"""

from __future__ import annotations

import hashlib
import os
import stat
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ptoref.asl.source import Source
from ptoref.files import replacing

MAX_ENTRIES = 64
_SUFFIX = ".aslc"


class Subfolder(NamedTuple):
    """A folder in the cache, with a limit of its own."""

    name: str
    capacity: int


def folder() -> Path:
    """In a folder that others can write to, each user has a private one."""
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    chosen = Path(os.environ.get("PTOREF_CACHE") or Path(caches, "ptoref"))
    with suppress(OSError):
        if not _is_trusted(chosen.stat()):
            return chosen / f"user-{os.geteuid()}"
    return chosen


def _is_trusted(status: os.stat_result) -> bool:
    """Root could change ptoref itself, and may have filled the cache of an image."""
    return status.st_uid in (os.geteuid(), 0) and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


@contextmanager
def _open_trusted(name: str | Path, parent: int | None = None) -> Iterator[int]:
    """Checks what it has opened, since a name could lead elsewhere a moment later."""
    descriptor = os.open(name, os.O_RDONLY | os.O_NONBLOCK, dir_fd=parent)
    try:
        if not _is_trusted(os.fstat(descriptor)):
            raise PermissionError(name)
        yield descriptor
    finally:
        os.close(descriptor)


@cache
def digest_of_files(root: Path) -> bytes:
    """A hash of all the files in a folder and below it."""
    digest = hashlib.sha256()
    for parent, folders, files in os.walk(root):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        for name in sorted(files):
            with suppress(OSError), open(f"{parent}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
                digest.update(file.read())
    return digest.digest()


def key(sources: Iterable[Source], *options: object) -> str:
    """A name for what this translator, on this Python, makes of the sources."""
    digest = hashlib.sha256(sys.version.encode() + digest_of_files(Path(__file__).parent))
    for part in (repr(options), *(source.text for source in sources)):
        data = part.encode(errors="surrogatepass")
        digest.update(len(data).to_bytes(8) + data)
    return digest.hexdigest()[:40]


def load(name: str, subfolder: Subfolder | None = None) -> bytes | None:
    try:
        with (
            _open_trusted(folder()) as top,
            _open_trusted(subfolder.name if subfolder else ".", top) as place,
            _open_trusted(name + _SUFFIX, place) as entry,
            open(entry, "rb", buffering=0, closefd=False) as file,
        ):
            checksum, data = file.read(4), file.read()
            with suppress(OSError):
                os.utime(entry)  # The entries that were used longest ago go first.
    except OSError:
        return None
    return data if checksum == _checksum(name, data) else None


def store(name: str, data: bytes, subfolder: Subfolder | None = None) -> None:
    top = folder()
    place, capacity = (top / subfolder.name, subfolder.capacity) if subfolder else (top, MAX_ENTRIES)
    with suppress(OSError):
        top.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not _is_trusted(top.stat()):
            return
        place.mkdir(mode=0o755, exist_ok=True)
        if not _is_trusted(place.stat()):  # Earlier releases left its mode to the umask.
            place.chmod(0o755)
        with replacing(place / (name + _SUFFIX), permissions=0o644) as file:
            file.write(_checksum(name, data) + data)
        # Finding the oldest is slow in a large folder, so several go at once.
        if len(os.listdir(place)) > capacity:  # noqa: PTH208
            for path in sorted(place.glob(f"*{_SUFFIX}"), key=os.path.getmtime)[: capacity // 8 - capacity]:
                path.unlink(missing_ok=True)


def _checksum(name: str, data: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(name.encode())).to_bytes(4)
