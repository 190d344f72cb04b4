"""Tells the kinds of file apart, by name and by content."""

import re
from pathlib import Path

from ptoref.files import StrPath
from ptoref.image.model import TEXT_KINDS, Kind

_SUFFIXES: dict[Kind, tuple[str, ...]] = {
    "raw": (".bin", ".raw"),
    "elf": (".elf", ".o"),
    "readmemh": (".memh", ".hex", ".mem", ".vmem", ".vh"),
    "ihex": (".ihex", ".ihx"),
    "srec": (".srec", ".s19", ".s28", ".s37", ".mot"),
}
_BYTE_ORDER_MARK = rb"(?:\xef\xbb\xbf)?"
_COMMENTS = rb"(?:\s|(?://|\#)[^\r\n]*|/\*(?s:.*?)\*/)*+"
_LISTING_LINE = rb"(?:Disassembly of section |[0-9a-f]{8,16} <[^\r\n]+>:)"
_SIGNATURES: dict[Kind, re.Pattern[bytes]] = {
    "elf": re.compile(rb"\x7fELF"),
    "objdump": re.compile(rb"(?:[^\r\n\0]{0,4096}(?:\r\n?|\n)){0,8}?" + _BYTE_ORDER_MARK + _LISTING_LINE),
    "ihex": re.compile(_BYTE_ORDER_MARK + _COMMENTS + rb":[0-9a-fA-F]{10}"),
    "srec": re.compile(_BYTE_ORDER_MARK + _COMMENTS + rb"[sS][0-9][0-9a-fA-F]{8}"),
    "readmemh": re.compile(_BYTE_ORDER_MARK + _COMMENTS + rb"@(0x)?[0-9a-fA-F_]+\s++\S"),
}
_HEX_WORD = rb"@?(?:0[xX])?[0-9a-fA-FxXzZ_]++"
# Prose seldom starts with four hex words, and has more than three words.
_HEX_WORDS = re.compile(rb"%b(?:%b%b(?:[\s,;]|(?=/)|\Z)){1,4}+%b" % (_BYTE_ORDER_MARK, _COMMENTS, _HEX_WORD, _COMMENTS))
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x19\x1b-\x1f\x7f]")
# A few instructions can be printable by chance.
_TEXT_START = re.compile(_BYTE_ORDER_MARK + rb"([\t-\r -~]{8}|//|/\*|[0-9a-fA-F@\s]+\n\Z)")
_UTF_16_START = re.compile(rb"(\xff\xfe|\xfe\xff\0)([\t-\r -~]\0){4}")


def kind_of_name(path: StrPath) -> Kind | None:
    """The kind of file that a suffix announces."""
    suffix = Path(path).suffix.lower()
    return next((kind for kind, suffixes in _SUFFIXES.items() if suffix in suffixes), None)


def kind_of_content(data: bytes) -> Kind | None:
    """The kind of a file, if its first bytes leave no doubt."""
    kind = next((kind for kind, signature in _SIGNATURES.items() if signature.match(data)), None)
    return kind if kind in (None, "elf", "objdump") or not _CONTROL_BYTE.search(data) else None


def is_text(data: bytes) -> bool:
    if _UTF_16_START.match(data):  # PowerShell writes UTF-16. The reader of text then says what is wrong.
        return True
    return bool(_TEXT_START.match(data)) and not _CONTROL_BYTE.search(data)


def may_be_image(data: bytes) -> bool:
    """Whether this is text that looks like a list of hex words."""
    if _UTF_16_START.match(data):
        data = data.decode("utf-16", "replace").encode()
    words = _HEX_WORDS.match(data)
    is_list = words and (words.end() == len(data) or len(words[0].split()) >= 4) and re.search(rb"\s", data)
    return kind_of_content(data) in TEXT_KINDS or bool(is_list and is_text(data))
