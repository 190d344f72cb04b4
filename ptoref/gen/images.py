"""The files that simulators load, for a program that is one run of bytes and starts at the first of them."""

from ptoref.image.elf_writer import format_elf
from ptoref.image.model import Image, Kind, Segment
from ptoref.isa.targets import Target


def bootable(code: bytes, base: int, target: Target, kind: Kind) -> Image:
    segments = (Segment(base, code),)
    return Image("", kind, segments, base, {"_start": base}, identity=target.identity, elf_machine=target.elf_machine)


def image_files(image: Image, with_elf: bool = False) -> dict[str, bytes]:
    """By suffix: the raw bytes, a $readmemh image with one byte to a line, and an ELF file if that is its kind."""
    ((base, code, *_),) = image.segments
    files = {"bin": code, "memh": f"@{base:x}\n{code.hex(chr(10))}\n".encode()}
    return files | ({"elf": format_elf(image)} if with_elf or image.kind == "elf" else {})
