"""Splits ASL text into tokens."""

import re
from functools import lru_cache
from itertools import accumulate
from operator import add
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

# The groups are what lies before a token, the token, and a character that starts no token.
_TOKEN = re.compile(
    r"""((?:\s++|//[^\n]*+|/\*.*?\*/)*+)
    (?: ( (?!__)[A-Za-z_]\w*
        | ==>|<=>|\[\[|\]\]|\.\.|[=!<>]=|=>|<<|>>|&&|\|\||\+\+|::|\+:|/(?!\*)|[-+*^!,;:.=<>()\[\]{}]
        | \d[\d_]*+\.\d[\d_]*+(?![A-Za-z])
        | 0x[0-9A-Fa-f][0-9A-Fa-f_]*+(?![G-Zg-z])|(?!0x)\d[\d_]*+(?!\.(?!\.))
        | "(?:[ !\#-\[\]-~\n]|\\[nt"\\])*+"
        | '(?:[01x ]|\([01 ]+\))*+'
        | \Z )
      | (.).*
    )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_COMPLAINTS = {
    '"': r"this string is not closed, or has something other than printable ASCII, \n, \t, \" and \\",
    "'": "this bit vector is not closed, or has something other than 0, 1, x and spaces",
    "/": "this comment is not closed",
    "_": "names that start with two underscores are reserved",
    **dict.fromkeys("0123456789", "this number is malformed"),
}
_LOOKAHEAD = 3


class Tokens(NamedTuple):
    kinds: list[str]
    texts: list[str]
    positions: list[int]


@lru_cache(maxsize=1 << 14)
def _kind(word: str) -> str:
    first = word[:1]
    if first.isdigit():
        return REAL if "." in word else INTEGER
    if first.isidentifier() and word not in KEYWORDS:
        return NAME
    return {'"': STRING, "'": BITS, "": END}.get(first, word)


def tokenize(text: str, origin: int) -> Tokens:
    """`origin` is the position of the text's first character."""
    parts = _TOKEN.split(text)  # Nothing lies between matches, so each gives an empty string and its three groups.
    gaps, words, strays = parts[1::4], parts[2::4], parts[3::4]
    count = words.index(None) if None in words else len(words)
    positions = list(map(add, accumulate(map(len, gaps)), accumulate(map(len, words[:count]), initial=origin)))
    if count < len(words):
        raise Problem(positions[count], _COMPLAINTS.get(strays[count], f"unexpected character {strays[count]!a}"))
    words += [""] * _LOOKAHEAD
    return Tokens(list(map(_kind, words)), words, positions + positions[-1:] * _LOOKAHEAD)
