"""Verilog's $readmemh format: hex words, and `@` before the index of the word that comes next.

Words wider than a byte are little-endian.
"""

import re
from collections.abc import Iterable, Iterator

from ptoref.errors import InputError
from ptoref.image.model import MAX_IMAGE_BYTES, Segment
from ptoref.image.placement import merged

WORD_BYTES = (1, 2, 4, 8, 16, 32, 64)

_COMMENT = re.compile(r"//[^\r\n]*|/\*.*?(?:\*/|(?P<unclosed>\Z))", re.DOTALL)
_FOREIGN = re.compile(r"[^0-9a-f_x@\s]|@(?![0-9a-f][0-9a-f_]*+(?!x))|_(?<![0-9a-f_x]_)", re.IGNORECASE)
_PREFIXED = re.compile(r"x(?<=0x)(?<![0-9a-f_x]0x)", re.IGNORECASE)
_ADDRESS = re.compile(r"@([0-9a-f]+)")
_WORD = re.compile(r"\S+")
_WIDE_WORD = re.compile(r"(?<![@0-9a-fx])[0-9a-fx]{3}")
_KNOWN_BYTES = re.compile(r"[0-9a-f]+")


def format_readmemh(segments: Iterable[Segment], word_bytes: int = 1) -> str:
    """One word to a line. Zeros fill a word that a segment only partly covers."""
    filled = [segment for segment in segments if segment.bytes]
    if word_bytes == 1:
        return "".join(f"@{address:08x}\n" + data.hex("\n") + "\n" for address, data, *_ in filled)
    edges = (edge for each in filled for edge in (each.address, each.address + len(each.bytes) - 1))
    zeros = [Segment(edge - edge % word_bytes, bytes(word_bytes)) for edge in edges]
    lines = []
    for address, data, *_ in merged(zeros + [Segment(each.address, each.bytes) for each in filled]):
        lines += [f"@{address // word_bytes:08x}", *reversed(data[::-1].hex(" ", word_bytes).split())]
    return "\n".join([*lines, ""])


def parse_readmemh(text: str, name: str, word_bytes: int | None = None) -> list[Segment]:
    """The runs of bytes, in the order of the file. Without `word_bytes`, the words must show their width."""
    if word_bytes not in (None, *WORD_BYTES):
        raise InputError(f"{name}: a word must have 1, 2, 4, ... or 64 bytes, not {word_bytes}")
    return _Reader(text, name).runs(word_bytes)


class _Reader:
    def __init__(self, text: str, name: str) -> None:
        self.name = name
        self.text = text
        self.text = _COMMENT.sub(self._blank, text)
        self._refuse_foreign_text()
        self.text = self.text.replace("_", "").lower()
        self.size = 0

    def error(self, position: int, message: str) -> InputError:
        breaks = (self.text.count(each, 0, position) for each in ("\n", "\r", "\r\n"))
        return InputError(f"{self.name}:{1 + next(breaks) + next(breaks) - next(breaks)}: {message}")

    def _blank(self, comment: re.Match[str]) -> str:
        if comment["unclosed"] is not None:
            raise self.error(comment.start(), "this comment is never closed")
        return " " + re.sub(r"[^\r\n]+", " ", comment[0])

    def _refuse_foreign_text(self) -> None:
        if not (foreign := _FOREIGN.search(self.text) or _PREFIXED.search(self.text)):
            return
        at = foreign.start()
        word = re.split(r"\s", self.text[max(at - 20, 0) : at])[-1] + re.split(r"\s", self.text[at : at + 20])[0]
        if re.match("@?0[xX]", word):
            cause = f"{word!r} starts with 0x, which $readmemh reads as an unknown digit; leave it out"
        elif re.fullmatch(r"[0-9a-fA-FxXzZ_]+", word):
            cause = f"{word!r} has high-impedance (z) bits"
        else:
            cause = f"{word!r} is neither a hex word nor an @address"
        raise self.error(at, cause)

    def _spans(self) -> Iterator[tuple[int, int, int]]:
        """The index of each run's first word, and where its text starts and ends."""
        index = start = 0
        for address in _ADDRESS.finditer(self.text):
            yield index, start, address.start()
            index, start = int(address[1], 16), address.end()
        yield index, start, len(self.text)

    def runs(self, word_bytes: int | None) -> list[Segment]:
        width = word_bytes or self._shown_width()
        is_bytes = width == 1 and not (word_bytes and _WIDE_WORD.search(self.text))
        runs = []
        for index, start, end in self._spans():
            if is_bytes and (data := self._plain_bytes(start, end)) is not None:
                runs.append(Segment(index, data))
                continue
            digits = self._digits(start, end, width, is_padded=word_bytes is None and width > 1)
            for known in _KNOWN_BYTES.finditer(digits):
                runs.append(Segment(index * width + known.start() // 2, bytes.fromhex(known[0][::-1])[::-1]))
        return [run for run in runs if run.bytes]

    def _shown_width(self) -> int:
        if not _WIDE_WORD.search(self.text):
            return 1
        words = (word for _, *span in self._spans() for word in _WORD.finditer(self.text, *span))
        widest = max(words, key=lambda word: len(word[0]))
        if len(widest[0]) / 2 not in WORD_BYTES:
            raise self._unclear_width(widest, "and a word must have 1, 2, 4, ... or 64 bytes")
        return len(widest[0]) // 2

    def _unclear_width(self, word: re.Match[str], contrast: str) -> InputError:
        cause = f"{word[0][:20]!r} has {len(word[0])} digits {contrast}, so the width of the memory is unclear"
        return self.error(word.start(), f"{cause}; state it with --word-bytes")

    def _plain_bytes(self, start: int, end: int) -> bytes | None:
        try:
            return bytes.fromhex(self.text[start:end])
        except ValueError:
            return None

    def _digits(self, start: int, end: int, width: int, is_padded: bool) -> str:
        """The digits of a run, least significant first, with x for each byte that was never written."""
        digits, size = bytearray(), 2 * width
        for word in _WORD.finditer(self.text, start, end):
            text = word[0]
            if len(text) > size:
                raise self.error(word.start(), f"{text[:20]!r} has {len(text)} digits, and a word has {size}")
            if len(text) < size:
                if not is_padded or not text.strip("x"):
                    text = text.rjust(size, "x" if text[0] == "x" else "0")
                elif len(text) % 2 or _WORD.search(self.text, word.end(), end):  # objcopy leaves the last word short.
                    raise self._unclear_width(word, f"and other words have {size}")
            if "x" in text and any((text[at] == "x") != (text[at + 1] == "x") for at in range(0, len(text), 2)):
                raise self.error(word.start(), f"{word[0][:20]!r} has unknown (x) bits in only a part of a byte")
            digits += text[::-1].encode()
            self.size += width
            if self.size > MAX_IMAGE_BYTES:
                raise self.error(word.start(), f"the image passes the limit of {MAX_IMAGE_BYTES:,} bytes")
        return digits.decode()
