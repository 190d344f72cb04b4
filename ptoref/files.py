"""Reading users' files within a limit, and writing files whole or not at all."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from ptoref.errors import InputError

MIB = 1 << 20
StrPath = str | os.PathLike[str]


def read_bytes(path: StrPath, limit: int) -> bytes:
    """The content of a file that has between 1 and `limit` bytes."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(limit + 1) if os.fstat(file.fileno()).st_size <= limit else None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if data is None or len(data) > limit:
        raise InputError(f"{path}: the file is larger than the limit of {limit // MIB} MiB")
    if not data:
        raise InputError(f"{path}: the file is empty")
    return data


def decode_text(data: bytes, name: StrPath) -> str:
    """Bytes that are not UTF-8 pass through, so that a comment in another encoding does no harm."""
    if b"\0" in data:
        raise InputError(f"{name}: this is a binary or UTF-16 file; it must be UTF-8 text")
    return data.decode("utf-8-sig", "surrogateescape")


@contextmanager
def replacing(path: StrPath, mode: str = "wb") -> Iterator[IO[Any]]:
    """Opens a file, in mode `wb` or `w`, that takes the place of `path` only if the block ends without an error."""
    encoding = None if "b" in mode else "utf-8"
    target = Path(path)
    if target.exists() and not target.is_file():  # A pipe or a device cannot be replaced.
        with target.open(mode, encoding=encoding) as file:
            yield file
        return

    target = target.resolve()
    draft = target.with_name(f".ptoref-{os.urandom(6).hex()}")
    try:
        with draft.open(mode.replace("w", "x"), encoding=encoding) as file:
            yield file
        if target.exists():
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        draft.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):  # A failed write names no file.
            error.filename = str(path)
        raise
    finally:
        if draft.exists():
            draft.unlink()


def write_bytes(path: StrPath, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


def require_output(path: str | None, *inputs: str) -> None:
    """Refuses, before a run that may be long, a file that could not be written or that would replace an input."""
    if path is None:
        return
    target = Path(path)
    if not target.parent.is_dir():
        raise InputError(f"{path}: there is no folder {target.parent}")
    if target.is_dir():
        raise InputError(f"{path}: it is a folder")
    if target.is_file() and any(Path(each).is_file() and target.samefile(each) for each in inputs):
        raise InputError(f"{path}: it is an input too, and would be overwritten")
