"""Splits ASL text into tokens."""

import re
from typing import NamedTuple

from ptoref.asl.errors import Problem

_WORDS = """
    accessor AND ARBITRARY array as assert begin bit bits boolean case catch collection config constant DIV DIVRM do
    downto else elsif end enumeration exception FALSE for func getter if impdef implementation IN integer let
    looplimit MOD noreturn NOT of OR otherwise pass pragma print println pure readonly real record recurselimit repeat
    return setter string then throw to TRUE try type unreachable until var when where while XOR
"""
KEYWORDS = frozenset(_WORDS.split())

# The kinds of token that are not their own text.
NAME, INTEGER, REAL, STRING, BITS, END = "a name", "an integer", "a real", "a string", "a bit vector", "the end"

_TOKEN = re.compile(
    r"""(?:\s++|//[^\n]*+|/\*.*?\*/)*+
    (?: ([A-Za-z_]\w*)
      | (==>|<=>|\[\[|\]\]|\.\.|[=!<>]=|=>|<<|>>|&&|\|\||\+\+|::|\+:|/(?!\*)|[-+*^!,;:.=<>()\[\]{}])
      | (\d[\d_]*+\.\d[\d_]*+)(?![A-Za-z])
      | (0x[0-9A-Fa-f][0-9A-Fa-f_]*+(?![G-Zg-z])|(?!0x)\d[\d_]*+(?!\.(?!\.)))
      | ("(?:[ !\#-\[\]-~\n]|\\[nt"\\])*+")
      | ('(?:[01x ]|\([01 ]+\))*+')
      | (\Z)
      | (.)
    )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_KINDS = (None, NAME, None, REAL, INTEGER, STRING, BITS, END)
_COMPLAINTS = {
    '"': r"this string is not closed, or has something other than printable ASCII, \n, \t, \" and \\",
    "'": "this bit vector is not closed, or has something other than 0, 1, x and spaces",
    "/": "this comment is not closed",
}


class Tokens(NamedTuple):
    kinds: list[str]
    texts: list[str]
    positions: list[int]


def tokenize(text: str, origin: int) -> Tokens:
    """`origin` is the position of the text's first character."""
    tokens = kinds, texts, positions = Tokens([], [], [])
    for match in _TOKEN.finditer(text):
        group = match.lastindex or 0
        word, pos = match[group], origin + match.start(group)
        if group == len(_KINDS):
            unknown = "this number is malformed" if word in "0123456789" else f"unexpected character {word!a}"
            raise Problem(pos, _COMPLAINTS.get(word, unknown))
        if word.startswith("__"):
            raise Problem(pos, "names that start with two underscores are reserved")
        kinds.append(word if word in KEYWORDS else _KINDS[group] or word)
        texts.append(word)
        positions.append(pos)
    for _ in range(3):  # The parser looks a little way ahead.
        kinds.append(END)
        texts.append("")
        positions.append(positions[-1])
    return tokens
