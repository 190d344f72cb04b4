"""Writes docs/instructions.md from the catalogs, the encodings and the ASL: python -m tools.instruction_reference"""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ptoref import isa
from ptoref.explain import encoding, sources, spelling
from ptoref.explain.page import FAMILIES, attributes
from ptoref.explain.subjects import TileBlock, tile_blocks
from ptoref.isa.extending import ADDED_FAMILY

PAGE = Path(__file__).resolve().parents[1] / "docs" / "instructions.md"
COMMAND = "python -m tools.instruction_reference"

_INTRODUCTION = f"""\
# The instructions of release {isa.DEFAULT_TARGET}

`{COMMAND}` writes this page from the catalogs, the encodings and the ASL. Each name links to
the ASL that defines it. For the whole of one instruction, with its constraints, its header and its ASL:

```sh
ptoref explain TSORT        # a tile operation, a mnemonic, a form or a data type, in any case
ptoref explain --list
```

In syntax, a field is in angle brackets, and what may be left out is in braces; [Assembly](assembly.md) says how to
write operands. An encoding lists the most significant bits first, with each field's width after a colon, and `x` for
a bit that is ignored. The column B.DATR names the fields of that command that may be other than zero.
"""


def reference() -> str:
    return "\n".join([_INTRODUCTION, *_tile_tables(), *_form_tables()])


def _tile_tables() -> Iterator[str]:
    groups: dict[str, list[TileBlock]] = {}
    for block in tile_blocks():
        groups.setdefault(block.operation.group, []).append(block)
    for group, blocks in groups.items():
        rows = (
            [_link(each.name), _code(spelling.block_syntax(each)), _meaning(each), " ".join(attributes(each.operation))]
            for each in blocks
        )
        yield _table(f"Tiles: {group.replace('-', ' ')}", ["Operation", "Starts with", "Meaning", "B.DATR"], rows)


def _form_tables() -> Iterator[str]:
    forms = sorted(isa.load().forms.values(), key=lambda form: form.name)
    for family, title in FAMILIES.items():
        if family == ADDED_FAMILY:
            continue
        rows = (
            [_link(form.name), _code(spelling.syntax(form)[0]), _code(encoding.one_line(form))]
            for form in forms
            if form.family == family
        )
        yield _table(title.capitalize(), ["Form", "Syntax", "Encoding"], rows)


def _meaning(block: TileBlock) -> str:
    """The first paragraph of the comment at the top of the operation's ASL file."""
    paragraph = sources.header_comment(sources.defining_file(block.name)).partition("\n\n")[0]
    text = " ".join(paragraph.removeprefix(f"{block.name}:").split())
    return text.replace("*", r"\*").replace("<", "&lt;")


def _link(name: str) -> str:
    return f"[{name}](../{sources.short_path(sources.defining_file(name))})"


def _code(text: str) -> str:
    return f"`{text}`"


def _table(title: str, headings: list[str], rows: Iterable[list[str]]) -> str:
    lines = (" | ".join(text.replace("|", r"\|") for text in row) for row in [headings, ["---"] * len(headings), *rows])
    return f"## {title}\n\n" + "".join(f"| {line} |\n" for line in lines)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
