"""Verilog's $readmemh format: hex words, and `@` before the index of the word that comes next."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from ptoref.errors import InputError
from ptoref.image.model import Segment

_COMMENT = re.compile(r"//[^\r\n]*|/\*.*?(?:\*/|(?P<unclosed>\Z))", re.DOTALL)
_FOREIGN = re.compile(r"[^0-9a-fA-F_@\s]|@(?![0-9a-fA-F])|(?<![0-9a-fA-F_])_")
_ADDRESS = re.compile(r"@([0-9a-fA-F_]+)")
_WORD = re.compile(r"\S+")
_WIDE_WORD = re.compile(r"(?<![@0-9a-fA-F])[0-9a-fA-F]{3}")


def format_readmemh(segments: Iterable[Segment]) -> str:
    """One byte to a line, for a memory that is an array of bytes."""
    return "".join(f"@{address:08x}\n" + data.hex("\n") + "\n" for address, data, *_ in segments if data)


def parse_readmemh(text: str, name: str, base: int = 0) -> tuple[Segment, ...]:
    """The runs of bytes, by address. Words wider than a byte are little-endian, and `@` then counts words."""
    return _Reader(text, name).segments(base)


class _Reader:
    def __init__(self, text: str, name: str) -> None:
        self.name = name
        self.text = text
        self.text = _COMMENT.sub(self._blank, text)
        self._refuse_foreign_text()
        self.text = self.text.replace("_", "")

    def error(self, position: int, message: str) -> InputError:
        line = len(re.findall(r"\r\n?|\n", self.text[:position])) + 1
        return InputError(f"{self.name}:{line}: {message}")

    def _blank(self, comment: re.Match[str]) -> str:
        if comment["unclosed"] is not None:
            raise self.error(comment.start(), "this comment is never closed")
        return " " + re.sub(r"[^\r\n]+", " ", comment[0])

    def _refuse_foreign_text(self) -> None:
        if not (foreign := _FOREIGN.search(self.text)):
            return
        at = foreign.start()
        word = re.split(r"\s", self.text[max(at - 20, 0) : at])[-1] + re.split(r"\s", self.text[at : at + 20])[0]
        if re.fullmatch(r":[0-9A-Fa-f]{10,}", word):
            cause = "this is Intel HEX, not a $readmemh image; `objcopy -I ihex -O verilog` converts it"
        elif re.match("@?0[xX][0-9a-fA-F]", word):
            cause = f"{word!r} starts with 0x, which $readmemh reads as an unknown digit; leave it out"
        elif re.fullmatch(r"[0-9a-fA-FxXzZ_]+", word):
            cause = f"{word!r} has unknown (x or z) bits"
        else:
            cause = f"{word!r} is neither a hex word nor an @address"
        raise self.error(at, cause)

    def _runs(self) -> Iterator[tuple[int, int, int]]:
        """The index of each run's first word, and where its text starts and ends."""
        index = start = 0
        for address in _ADDRESS.finditer(self.text):
            yield index, start, address.start()
            index, start = int(address[1], 16), address.end()
        yield index, start, len(self.text)

    def segments(self, base: int) -> tuple[Segment, ...]:
        if _WIDE_WORD.search(self.text):
            digits = max(len(word[0]) for _, *span in self._runs() for word in _WORD.finditer(self.text, *span))
            runs = [(index * digits // 2, self._words(start, end, digits)) for index, start, end in self._runs()]
        else:
            runs = [(index, self._bytes(start, end)) for index, start, end in self._runs()]
        if not (filled := [Segment(base + address, data) for address, data in runs if data]):
            raise InputError(f"{self.name}: the image holds no data")
        return _merged(filled)

    def _bytes(self, start: int, end: int) -> bytes:
        try:
            return bytes.fromhex(self.text[start:end])
        except ValueError:  # `%x` writes no leading zero.
            return bytes(int(word[0], 16) for word in _WORD.finditer(self.text, start, end))

    def _words(self, start: int, end: int, digits: int) -> bytes:
        data = bytearray()
        for word in _WORD.finditer(self.text, start, end):
            size = len(word[0])
            # objcopy leaves the last word of a run short.
            is_tail = size < digits and size % 2 == 0 and not _WORD.search(self.text, word.end(), end)
            if size != digits and not is_tail:
                raise self.error(
                    word.start(),
                    f"{word[0][:20]!r} has {size} digits and other words have {digits}, so the width of the memory "
                    "is unclear; pad every word with zeros to that width",
                )
            if size == digits and digits not in (4, 8, 16, 32, 64, 128):
                raise self.error(word.start(), f"a word has {digits} digits; words must be 1, 2, 4, ... or 64 bytes")
            data += bytes.fromhex(word[0])[::-1]
        return bytes(data)


def _merged(runs: list[Segment]) -> tuple[Segment, ...]:
    """Joins runs that touch. Where they overlap the later one wins, as in a simulator."""
    starts, ends = list[int](), list[int]()
    for run in sorted(runs, key=lambda run: run.address):
        if ends and run.address <= ends[-1]:
            ends[-1] = max(ends[-1], run.end)
        else:
            starts.append(run.address)
            ends.append(run.end)
    contents = [bytearray(end - start) for start, end in zip(starts, ends, strict=True)]
    for run in runs:
        which = bisect_right(starts, run.address) - 1
        contents[which][run.address - starts[which] : run.end - starts[which]] = run.bytes
    return tuple(Segment(start, bytes(content)) for start, content in zip(starts, contents, strict=True))
