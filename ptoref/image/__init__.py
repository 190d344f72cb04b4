"""Programs in files: raw binaries, ELF files and $readmemh images."""

import re
from pathlib import Path

from ptoref.errors import InputError
from ptoref.files import StrPath, decode_text, read_bytes
from ptoref.image.model import MAX_IMAGE_BYTES, Image, Kind, Segment
from ptoref.image.readmemh import format_readmemh, parse_readmemh

__all__ = ["Image", "Kind", "Segment", "format_readmemh", "kind_of_name", "parse_image", "parse_readmemh", "read_image"]

_SUFFIXES: dict[Kind, tuple[str, ...]] = {
    "raw": (".bin", ".raw"),
    "elf": (".elf", ".o"),
    "readmemh": (".memh", ".hex", ".mem", ".vmem", ".vh"),
}
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f\x7f]")
# A few instructions can be printable by chance.
_TEXT_START = re.compile(rb"(\xef\xbb\xbf)?([\t-\r -~]{8}|//|/\*|[0-9a-fA-F@\s]+\n\Z)")
_UTF_16_START = re.compile(rb"(\xff\xfe|\xfe\xff\0)([\t-\r -~]\0){4}")


def kind_of_name(path: StrPath) -> Kind | None:
    """The kind of file that a suffix announces."""
    suffix = Path(path).suffix.lower()
    return next((kind for kind, suffixes in _SUFFIXES.items() if suffix in suffixes), None)


def read_image(path: StrPath, base: int = 0) -> Image:
    """Reads a program. `base` is where a raw binary or an object goes, and where a $readmemh image counts from."""
    return parse_image(read_bytes(path, MAX_IMAGE_BYTES), str(path), base)


def parse_image(data: bytes, name: str, base: int = 0) -> Image:
    if data.startswith(b"\x7fELF"):
        from ptoref.image.elf_reader import parse_elf

        return parse_elf(data, name, base)

    kind = kind_of_name(name)
    if kind == "elf":
        raise InputError(f"{name}: it is named as an ELF file, but does not start as one")
    if Path(name).suffix.lower() in (".s", ".asm"):
        raise InputError(f"{name}: this is assembly source; make a program of it with `ptoref asm`")
    if kind == "readmemh" or (kind is None and _is_text(data)):
        try:
            segments = parse_readmemh(decode_text(data, name), name, base)
        except InputError as error:
            if kind:
                raise
            raise InputError(f"{error} (text is read as a $readmemh image; a raw binary should end in .bin)") from None
        return Image(name, "readmemh", segments, entry=segments[0].address)
    return Image(name, "raw", (Segment(base, data),), entry=base)


def _is_text(data: bytes) -> bool:
    if _UTF_16_START.match(data):  # As PowerShell redirects it. Reading it as text then names the cause.
        return True
    return bool(_TEXT_START.match(data)) and not _CONTROL_BYTE.search(data)
