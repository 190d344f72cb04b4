"""Reads a record that is a JSON object, as a simulator may print it."""

import json
import re
from typing import Any

import orjson

from ptoref.errors import InputError
from ptoref.trace.commit import Record
from ptoref.trace.readers.names import COUNTERS, FIELDS

OBJECT_START = re.compile(r'\{\s*["}]')
# A string, which stays as it is, or a value that a simulator printed without quotes: 0x1f, 0012, x, 64'hzz.
_BARE_VALUE = re.compile(r"""("(?:[^"\\]++|\\.)*+"?)|(?<=:)\s*+([0-9xXzZ][\w']*+)(?=\s*[,}])""")
_COMPARED_KEYS = (*FIELDS, *COUNTERS, "rd", "addr", "data", "index", "offset")


def read_usual_object(line: str) -> Record | None:
    """The quick way, for a line that is strict JSON. None unless it is sure that no key comes twice."""
    try:
        record = orjson.loads(line)
        spare_colons = line.count(":") - len(record)  # A key that comes twice leaves a colon over.
        is_usual = (not spare_colons or spare_colons == 2 * len(record["writes"])) and type(record) is dict
    except (ValueError, KeyError, TypeError):
        return None
    return record if is_usual else None


def read_object(text: str, where: str) -> Record:
    def once_each(pairs: list[tuple[str, Any]]) -> Record:
        record = dict(pairs)
        if len(record) < len(pairs):
            keys = [key for key, _ in pairs]
            if twice := [key for key in _COMPARED_KEYS if keys.count(key) > 1]:
                raise InputError(f"{where}: the record has {twice[0]} twice, so one of them would not be compared")
        return record

    try:
        try:
            record: Record = json.loads(text, object_pairs_hook=once_each)
        except json.JSONDecodeError:
            record = json.loads(_BARE_VALUE.sub(_quoted, text), object_pairs_hook=once_each)
    except json.JSONDecodeError as error:
        cause = "is cut short" if text.count("{") > text.count("}") else f"is not JSON: {error.msg.lower()}"
        raise InputError(f"{where}: the record {cause}, at column {min(error.colno, len(text))}") from None
    except InputError:
        raise
    except (ValueError, RecursionError):
        raise InputError(f"{where}: the record has a number that is too long, or is nested too deeply") from None
    return record


def _quoted(match: re.Match[str]) -> str:
    return match[0] if match[1] or re.fullmatch(r"0|[1-9][0-9]*", match[2]) else f'"{match[2]}"'
