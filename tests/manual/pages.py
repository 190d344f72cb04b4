"""The pages of the manual, and the blocks of code in them."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted(
    str(path.relative_to(ROOT)) for glob in ("*.md", "docs/*.md", "examples/*/*.md") for path in ROOT.glob(glob)
)
_FENCE = re.compile(r"^```(.*)\n((?s:.*?))^```$", re.MULTILINE)


class Block(NamedTuple):
    """`marks` are the words after the language in the opening fence, which readers do not see.

    file=NAME   The block is saved as that file, for later blocks to use.
    needs=A,B   It runs only where these programs, Python packages or other people's files are at hand.
    status=N    Its last command exits with N.
    slow        It runs only in `make sweep`.
    """

    language: str
    marks: dict[str, str]
    text: str


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def prose_of(page):
    return _FENCE.sub("", text_of(page))


def blocks_of(page):
    blocks = []
    for fence, text in _FENCE.findall(text_of(page)):
        language, *marks = fence.split() or [""]
        blocks.append(Block(language, dict(mark.partition("=")[::2] for mark in marks), text))
    return blocks
