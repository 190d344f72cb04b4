"""The listing of a whole image. The assembler reads it back."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise

from ptoref.image import Image
from ptoref.isa.disassembler import scan
from ptoref.isa.forms import Form
from ptoref.isa.release import Isa

SYMBOL = re.compile(r"(?!\.(?![\w.$]))[A-Za-z_.$][\w.$]*", re.ASCII)


def _runs(image: Image) -> Iterator[tuple[int, bytes]]:
    """Decoding starts afresh at each symbol, so that data before a function cannot swallow its first bytes."""
    places = sorted(image.labels)
    for address, data, *_ in image.code:
        end = address + len(data)
        for start, stop in pairwise([address, *places[bisect_right(places, address) : bisect_left(places, end)], end]):
            yield start, data[start - address : stop - address]


def text_lines(image: Image, isa: Isa) -> Iterator[str]:
    labels, relocations = image.labels, image.relocations

    def describe(data: bytes, text: str, form: Form | None, reason: str | None, target: int | None) -> str:
        note = printable(labels[target][0]) if target is not None and target in labels else reason
        return (
            f":  {data.hex(' ').ljust(23)}  {text}  # {note}\n" if note else f":  {data.hex(' ').ljust(23)}  {text}\n"
        )

    defined: set[str] = set()
    reached = None
    for start, code in _runs(image):
        if reached not in (start, None):
            yield f"\n.org {start:#x}\n"
        reached = start + len(code)
        for name in labels.get(start, ()):
            # Local symbols can share a name, and any symbol can have one that the assembler cannot read.
            yield f"{name}:\n" if SYMBOL.fullmatch(name) and name not in defined else f"# {name!r}:\n"
            defined.add(name)
        for address, length, line in scan(code, start, isa, describe):
            if relocations and (missing := _relocations(image, address, length)):
                line = f"{line.partition('  # ')[0].rstrip()}  # to be linked to {printable(', '.join(missing))}\n"
            yield hex(address)[2:].rjust(8) + line  # Twice as fast as a format.


def json_lines(image: Image, isa: Isa) -> Iterator[str]:
    def describe(data: bytes, text: str, form: Form | None, reason: str | None, target: int | None) -> str:
        row = {"bytes": data.hex(), "text": text, "legal": reason is None}
        optional = {"form": form and form.name, "reason": reason, "target": target}
        return json.dumps(row | {key: value for key, value in optional.items() if value is not None})[1:-1]

    for start, code in _runs(image):
        for address, length, members in scan(code, start, isa, describe):
            if address in image.labels:
                members += f', "symbols": {json.dumps(image.labels[address])}'
            if image.relocations and (missing := _relocations(image, address, length)):
                members += f', "relocations": {json.dumps(missing)}'
            yield f'{{"address": {address}, {members}}}\n'


def _relocations(image: Image, address: int, length: int) -> list[str]:
    return [image.relocations[place] for place in range(address, address + length) if place in image.relocations]


def place_text(image: Image, address: int) -> str:
    """An address, with the nearest symbol at or before it: `0x10008 <main+0x8>`."""
    labels = image.labels if image.segment_at(address) else {}
    nearest = max((each for each in labels if each <= address), default=None)
    if nearest is None:
        return f"{address:#x}"
    offset = f"+{address - nearest:#x}" if address > nearest else ""
    return f"{address:#x} <{printable(labels[nearest][0])}{offset}>"


def printable(name: str) -> str:
    return name if name.isprintable() else repr(name)
