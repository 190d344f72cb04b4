"""The listing of a whole image. The assembler reads it back."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

from ptoref.image import Image
from ptoref.isa.disassembler import Instruction, instructions
from ptoref.isa.release import Isa

SYMBOL = re.compile(r"(?!\.(?![\w.$]))[A-Za-z_.$][\w.$]*", re.ASCII)


def image_instructions(image: Image, isa: Isa) -> Iterator[Instruction]:
    """Decoding starts afresh at each symbol, so that data before a function cannot swallow its first bytes."""
    places = sorted(image.labels)
    for address, data, *_ in image.code:
        end = address + len(data)
        for start, stop in pairwise(
            [address, *places[bisect_right(places, address) : bisect_right(places, end - 1)], end]
        ):
            yield from instructions(data[start - address : stop - address], start, isa)


def text_lines(image: Image, isa: Isa) -> Iterator[str]:
    labels, relocations = image.labels, image.relocations
    defined: set[str] = set()
    expected = None
    for each in image_instructions(image, isa):
        address, data = each.address, each.bytes
        if expected not in (address, None):
            yield f"\n.org {address:#x}\n"
        expected = address + len(data)
        for name in labels.get(address, ()):
            # Local symbols can share a name, and any symbol can have one that the assembler cannot read.
            yield f"{name}:\n" if SYMBOL.fullmatch(name) and name not in defined else f"# {name!r}:\n"
            defined.add(name)
        note = _note(image, each) if labels or relocations else each.reason
        yield f"{address:8x}:  {data.hex(' '):<23}  {each.text}" + (f"  # {note}\n" if note else "\n")


def json_lines(image: Image, isa: Isa) -> Iterator[str]:
    for each in image_instructions(image, isa):
        row: dict[str, object] = {
            "address": each.address,
            "bytes": each.bytes.hex(),
            "text": each.text,
            "legal": each.legal,
        }
        optional = {
            "form": each.form and each.form.name,
            "reason": each.reason,
            "target": each.target,
            "symbols": image.labels.get(each.address),
            "relocations": _relocations(image, each) or None,
        }
        yield json.dumps(row | {key: value for key, value in optional.items() if value is not None}) + "\n"


def _relocations(image: Image, each: Instruction) -> list[str]:
    inside = range(each.address, each.address + len(each.bytes)) if image.relocations else ()
    return [image.relocations[address] for address in inside if address in image.relocations]


def _note(image: Image, each: Instruction) -> str | None:
    if each.reason:
        return each.reason
    if missing := _relocations(image, each):
        return "to be linked to " + ", ".join(map(_printable, missing))
    names = image.labels.get(each.target) if each.target is not None else None
    return _printable(names[0]) if names else None


def _printable(name: str) -> str:
    return name if name.isprintable() else repr(name)
