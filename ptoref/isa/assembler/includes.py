"""Finds and reads the files that `.include` and `.incbin` name."""

import os
from collections.abc import Sequence
from pathlib import Path

from ptoref.errors import InputError
from ptoref.files import MIB, StrPath, read_bytes
from ptoref.isa.assembler.cursor import Cursor
from ptoref.isa.assembler.expression_parser import parse_string
from ptoref.isa.assembler.source import Mistake

_MAX_BYTES = 256 * MIB  # of all the files together


class Includes:
    def __init__(self, folders: Sequence[StrPath]) -> None:
        self._folders = [Path(), *map(Path, folders)]
        self._contents: dict[str, bytes] = {}
        self._size = 0

    def read(self, cursor: Cursor) -> tuple[str, bytes]:
        """The path and the content of the file whose name comes next."""
        place, name = cursor.place, os.fsdecode(parse_string(cursor))
        paths = (str(folder / name) for folder in [*self._folders, Path(cursor.statement.file.name).parent])
        if not (path := next(filter(os.path.isfile, paths), None)):
            raise Mistake(place, f"there is no file {name[:200]!r} here, in a folder of -I, or beside this source")
        if path not in self._contents:
            try:
                self._contents[path] = read_bytes(path, _MAX_BYTES) if Path(path).stat().st_size else b""
            except InputError as error:
                raise Mistake(place, str(error)) from None
            self._size += len(self._contents[path])
            if self._size > _MAX_BYTES:
                raise InputError(f"{place}: the included files pass the limit of {_MAX_BYTES // MIB} MiB")
        return path, self._contents[path]
