"""Finds the reports of errors among a simulator's messages: the lines and the events that are not commits."""

import re

from ptoref.errors import InputError
from ptoref.trace.commit import Record
from ptoref.trace.readers.values import shown

# These patterns are slow to compile and seldom needed, so `re` compiles each at its first use.
_BAD = r"errors?|fatals?|fail(?:s|ed|ures?)?|mismatch(?:es)?|abort(?:ed|ing)?"
# A word that is part of a path or a name reports no error, but UVM's severities do.
_BAD_WORD = (
    rf"(?i)(?<![\w/.=-])(?:uvm_|ovm_)?(?:{_BAD}|segmentation fault|core dumped|traceback)(?![\w/]|\.\w)"
    r"|(?-i:\*[EF],|[a-z]Error\b)"
)
_NONE_COUNTED = (
    rf"(?i)\b(?:uvm_|ovm_)?(?:{_BAD})(?:\(s\))?(?: \w+)?\s*[:=]\s*0(?=\s*(?:$|[,;|)*]|\w+\s*[:=]\s*\d))"
    rf"|(?:^|[,;:(]|\bwith)\s*0 (?:{_BAD})\b|\b(?:no|without) (?:{_BAD})\b"
)
_MILD = r"(?i)(?<![\w/.-])(?:uvm_|ovm_)?(?:info|note|debug|warning)\b|\*[NW],"
_OF_A_SIMULATOR = r"Verilog \$finish|\$finish (?:called|at)|\$finish\s+:|^[# ]*(?:UVM_|VCD info|LinxCore)"
_BAD_EVENT = r"(?<!s)trap|(?<!de)fault|exception|interrupt|(?<![a-z])(?:irq|err|fatal|fail|assert|abort|mism)"

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_EVENT_NAMES = ("type", "event", "level", "severity", "status")
_EFFECTS = ("wb_valid", "dst0_valid", "mem_valid", "writes", "accesses", "tiles", "stores")


class SimulatorError(Exception):
    """The simulator itself says that something went wrong."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)


def error_in(text: str, line: int) -> SimulatorError | None:
    """The error that this line reports, if any. A note or a warning may mention errors, unless it says FAILED."""
    rest = re.sub(_NONE_COUNTED, "", text.lstrip("#*- "))
    bad, mild = re.search(_BAD_WORD, rest), re.search(_MILD, rest)
    if not bad or (mild and mild.start() < bad.start() and not re.search(r"\bFAIL(ED)?\b", rest)):
        return None
    return SimulatorError(line, f"the simulator reports an error: {text[:200]!r}")


def is_from_simulator(text: str) -> bool:
    return bool(re.search(_OF_A_SIMULATOR, text))


def require_harmless(event: Record, name: str, line: int) -> None:
    """A record that is no commit is skipped, so it must have nothing that a commit should have shown."""
    for key, value in event.items():
        if key in ("message", "msg", "text") and (error := error_in(str(value)[:4096], line)):
            raise error
        said = f"{value}" if key in _EVENT_NAMES else key if _is_set(value) else ""
        if re.search(_BAD_EVENT, said.lower()):
            raise SimulatorError(
                line, f"an event that is no commit has {key} {shown(value)}; a trap belongs in its commit"
            )
    if event.keys() >= {"insn", "next_pc"} or any(_is_set(event.get(key)) for key in _EFFECTS):
        cause = f"type is {shown(event['type'])}, not 'commit'" if "pc" in event else "pc is missing from this record"
        raise InputError(f"{name}:{line}: {cause}, yet it has the fields of a commit")


def _is_set(value: object) -> bool:
    return bool(value) and not (isinstance(value, str) and re.fullmatch(r"[0xz\s]+|none|false", value.lower()))
