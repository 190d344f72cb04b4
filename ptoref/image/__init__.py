"""Programs in files: raw binaries, ELF files, listings, and text images: $readmemh, Intel HEX and S-records."""

from io import BytesIO
from pathlib import Path

from ptoref.errors import InputError
from ptoref.files import StrPath, decode_text, reading
from ptoref.image.kinds import is_text, kind_of_content, kind_of_name, may_be_image
from ptoref.image.model import MAX_IMAGE_BYTES, Image, Kind, Segment
from ptoref.image.placement import merged, shift_for
from ptoref.image.readmemh import format_readmemh, parse_readmemh

__all__ = ["Image", "Kind", "Segment", "format_image", "format_readmemh", "kind_of_name", "parse_image", "read_image"]

_SHORTEST_SUSPECT_TEXT = 16  # A shorter raw binary may look like text by chance.
_ELF_SIGNATURE_BYTES = 4


def read_image(path: StrPath, base: int = 0, word_bytes: int | None = None) -> Image:
    """Reads a program. `base` is where it goes, unless it says so itself. `word_bytes` is for $readmemh."""
    with reading(path, MAX_IMAGE_BYTES) as stream:
        if kind_of_content(stream.read(_ELF_SIGNATURE_BYTES)) == "elf":  # Its segments are then copied only once.
            from ptoref.image.elf_reader import parse_elf

            return parse_elf(stream, str(path), base)
        stream.seek(0)
        data = stream.read()
    return parse_image(data, str(path), base, word_bytes)


def parse_image(data: bytes, name: str, base: int = 0, word_bytes: int | None = None) -> Image:
    named, shown = kind_of_name(name), kind_of_content(data)
    if shown == "elf":
        from ptoref.image.elf_reader import parse_elf

        return parse_elf(BytesIO(data), name, base)
    if named == "elf":
        raise InputError(f"{name}: it is named as an ELF file, but does not start as one")
    if Path(name).suffix.lower() in (".s", ".asm"):
        raise InputError(f"{name}: this is assembly source; make a program of it with `ptoref asm`")
    if shown == "objdump" and named != "raw":
        from ptoref.image.objdump import parse_objdump

        return parse_objdump(decode_text(data, name), name, base)
    if named != "raw" and (kind := shown or named):
        return _text_image(decode_text(data, name), kind, name, base, word_bytes)
    if named is None and is_text(data):
        try:
            return _text_image(decode_text(data, name), "readmemh", name, base, word_bytes)
        except InputError as error:
            raise InputError(f"{error} (text is read as a $readmemh image; a raw binary should end in .bin)") from None
    return raw_image(data, name, base)


def raw_image(data: bytes, name: str, base: int) -> Image:
    """The bytes as they are, unless they seem to be an image under the wrong name."""
    is_suspect = len(data) >= _SHORTEST_SUSPECT_TEXT or kind_of_name(name) is None
    if Path(name).suffix.lower() != ".raw" and is_suspect and may_be_image(data):
        raise InputError(
            f"{name}: it looks like a text image; name it .hex to load its values, or .raw to load its characters"
        )
    return Image(name, "raw", (Segment(base, data),), entry=base)


def _text_image(text: str, kind: Kind, name: str, base: int, word_bytes: int | None) -> Image:
    if kind == "readmemh":
        runs, entry = parse_readmemh(text, name, word_bytes), None
    else:
        from ptoref.image.hex_records import parse_ihex, parse_srec

        runs, entry = (parse_ihex if kind == "ihex" else parse_srec)(text, name)
    if not runs:
        raise InputError(f"{name}: the image holds no data")
    segments = merged(runs)
    shift = shift_for(base, segments, name)
    start = entry or segments[0].address  # Tools write 0 where they know of no entry point.
    return Image(name, kind, tuple(each._replace(address=each.address + shift) for each in segments), start + shift)


def format_image(image: Image, kind: Kind | None, start: int, word_bytes: int | None = None) -> bytes:
    """The content of a file of this kind. A raw binary, which is the default, begins at `start`."""
    if kind == "elf":
        from ptoref.image.elf_writer import format_elf

        return format_elf(image)
    if kind in ("ihex", "srec"):
        from ptoref.image.hex_records import format_records

        return format_records(image, kind).encode()
    return format_readmemh(image.segments, word_bytes or 1).encode() if kind == "readmemh" else image.flatten(start)
