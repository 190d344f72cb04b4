"""Reading users' files within a limit, and writing files whole or not at all, and never over an input."""

import os
import re
import stat
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from io import BytesIO
from pathlib import Path
from typing import IO, Any, Literal

from ptoref.errors import InputError

MIB = 1 << 20
StrPath = str | os.PathLike[str]

_REPORT_START = re.compile(rb"\s*<(\?xml|testsuite|!doctype html|html)", re.IGNORECASE)
_STANDARD_INPUT, _STANDARD_OUTPUT, _STANDARD_ERROR = range(3)

_roles = ContextVar[dict[Hashable, Literal["input", "output"]] | None]("roles", default=None)
_drafts: set[Path] = set()  # the temporary files that `replacing` is writing


@contextmanager
def guarding_inputs() -> Iterator[None]:
    """Within this block, no file can be both read and written, or be declared as an output twice."""
    token = _roles.set({})
    try:
        yield
    finally:
        _roles.reset(token)


def identity(path: StrPath | int) -> Hashable:
    """What all the names of a file have in common. A pipe or a device has None: writing to it loses nothing."""
    try:
        status = os.stat(path)  # noqa: PTH116 (It may be a descriptor.)
    except OSError:
        return None if isinstance(path, int) else os.path.realpath(path)
    except ValueError:  # No file has a zero byte in its name.
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def declare_input(path: StrPath) -> None:
    """Marks a file as an input, for one that is not opened here with `reading`. `-` is the standard input."""
    roles = _roles.get()
    if roles is None:
        return
    file = identity(_STANDARD_INPUT if path == "-" else path)
    if file and roles.setdefault(file, "input") == "output":
        raise _input_too(path)


def declare_output(path: StrPath) -> None:
    """Refuses, before a run that may be long, a file that could not be written or that has another use."""
    target = Path(path)
    if not target.parent.is_dir():
        raise InputError(f"{path}: there is no folder {target.parent}")
    if target.is_dir():
        raise InputError(f"{path}: it is a folder")
    roles, file = _roles.get(), identity(path)
    if roles is not None and file:
        if file in roles:
            raise _input_too(path) if roles[file] == "input" else InputError(f"{path}: it would be written twice")
        roles[file] = "output"


def _input_too(path: StrPath) -> InputError:
    return InputError(f"{path}: it is an input too, and would be overwritten")


def read_bytes(path: StrPath, limit: int) -> bytes:
    """The content of a file that has between 1 and `limit` bytes."""
    with reading(path, limit) as stream:
        return stream.read()


@contextmanager
def reading(path: StrPath, limit: int) -> Iterator[IO[bytes]]:
    """Opens a file that has between 1 and `limit` bytes, as a stream that can seek."""
    declare_input(path)
    if "\0" in os.fspath(path):
        raise InputError(f"{str(path)!r}: no file can have this name")
    try:
        with open(path, "rb") as file:  # noqa: PTH123 (Starting up reads hundreds of files, and Path is slow.)
            stream, size = _seekable(file, limit)
            if size > limit:
                raise InputError(f"{path}: the file is larger than the limit of {limit // MIB} MiB")
            if not size:
                raise InputError(f"{path}: the file is empty")
            yield stream
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeEncodeError as error:
        raise InputError(f"{str(path)!r}: no file can have this name") from error


def _seekable(file: IO[bytes], limit: int) -> tuple[IO[bytes], int]:
    """The stream and its size. A pipe or a device tells no size, so it is read until it ends or passes the limit."""
    status = os.fstat(file.fileno())
    if stat.S_ISREG(status.st_mode) and status.st_size:
        return file, status.st_size
    copy = BytesIO()
    while copy.tell() <= limit and (chunk := file.read(1 << 16)):
        copy.write(chunk)
    size = copy.tell()
    copy.seek(0)
    return copy, size


def decode_text(data: bytes, name: StrPath) -> str:
    """Bytes that are not UTF-8 pass through, so that a comment in another encoding does no harm."""
    if b"\0" in data:
        raise InputError(f"{name}: this is a binary or UTF-16 file; it must be UTF-8 text")
    return data.decode("utf-8-sig", "surrogateescape")


@contextmanager
def replacing(path: StrPath, mode: str = "wb", permissions: int = 0o666) -> Iterator[IO[Any]]:
    """Opens a file, in mode `wb` or `w`, that takes the place of `path` only if the block ends without an error."""
    encoding = None if "b" in mode else "utf-8"
    target, old = Path(path), identity(path)
    if (_roles.get() or {}).get(old) == "input":
        raise _input_too(path)
    # Neither a pipe nor a device can be replaced, nor the log to which /dev/stdout leads.
    if old is None or (target.is_symlink() and old in (identity(_STANDARD_OUTPUT), identity(_STANDARD_ERROR))):
        with target.open(mode.replace("w", "a"), encoding=encoding) as file:
            yield file
        return

    target = Path(os.path.realpath(target))
    draft = target.with_name(f".ptoref-{os.urandom(6).hex()}")
    _drafts.add(draft)
    try:
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, permissions)
        with os.fdopen(descriptor, mode, encoding=encoding) as file:
            yield file
        with suppress(FileNotFoundError):
            draft.chmod(stat.S_IMODE(target.stat().st_mode) & (permissions | 0o111))
        draft.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, draft, str(draft)):  # A failed write names no file.
            error.filename = str(path)
        raise
    finally:
        _discard(draft)


def _discard(draft: Path) -> None:
    with suppress(OSError):
        draft.unlink()
    _drafts.discard(draft)


def discard_drafts() -> None:
    """Removes the temporary files, for a process that ends without leaving its `replacing` blocks."""
    for draft in list(_drafts):
        _discard(draft)


def write_bytes(path: StrPath, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


def remove_report(path: StrPath) -> None:
    """Removes a file only if it is XML or HTML. Any other may turn out to be an input that a manifest names."""
    target = Path(os.path.realpath(path))
    if target.is_file():
        with target.open("rb") as file:
            is_report = _REPORT_START.match(file.read(256))
        if is_report:
            target.unlink(missing_ok=True)
