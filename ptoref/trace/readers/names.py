"""Which of our fields each of a trace's names stands for. A name that is nearly ours is never just ignored."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ptoref.errors import InputError
from ptoref.trace.waivers import listed_words

LISTS = ("writes", "accesses", "tiles", "stores")
FIELDS = (
    *("ptoref", "pe", "valid", "pc", "insn", "len", "next_pc", "flags", "wb_valid", "wb_rd", "wb_data"),
    *("mem_valid", "mem_is_store", "mem_is_load", "mem_addr", "mem_size", "mem_wdata", "mem_rdata"),
    *("trap_valid", "trap_cause", "traparg0"),
    *(f"{operand}_{part}" for operand in ("src0", "src1", "dst") for part in ("valid", "reg", "data")),
    *LISTS,
    *("interrupt_valid", "interrupt", "interrupt_cause", "interrupts_raised", "block_tag", "seq"),
)
COUNTERS = ("type", "cycle", "slot", "time", "numerics")  # known, but not compared
IGNORED = "-"

# A dialect changes only the names of fields, and waives nothing. All but linx-model use our names.
LINX_MODEL = "linx-model"
DIALECTS = ("qemu", "linxcore", "pycircuit", LINX_MODEL)
_LINX_MODEL_NAMES = {
    "dst0_valid": "wb_valid",
    "dst0_kind": "wb_kind",
    "dst0_value": "wb_rd",
    "dst0_data": "wb_data",
    "len": "len_bits",
}

# `re` compiles each of these patterns at its first use, since most checks need none.
_IN_SLOT = rf"({'|'.join(FIELDS)})(?:[._]?([0-9][0-9]?)|\[([0-9][0-9]?)\])"
_OF_OTHER_TOOLS = r"\w+_hex|(?:rob|block|src[0-9])_\w+|tile_(?:meta|ref_\w+)"
# A name made only of these words, with one of the first kind, tells of an effect: wb1_data, dst2, t_valid, exception.
_EFFECT = "wb|dst|dest|rd|regdst|wr|writes?|writeback|results?|mem|stores?|access(?:es)?|tiles?|queues?|[tu](?=_)"
_EFFECT += "|traps?|exc|excp|exception|fault|irq|interrupt|error|[fc]?flags?"
_DETAIL = "valid|vld|en|we|reg|gpr|data|val|value|[wr]data|addr|size|cause|kind|is|load|second|extra|other|hi|lo|[ab]"
_OF_AN_EFFECT = rf"(?:(?:{_DETAIL})_)*(?:{_EFFECT})(?:_?(?:{_EFFECT}|{_DETAIL}))*_?"


class Column(NamedTuple):
    field: str
    slot: int = 0


class Names:
    def __init__(self, columns: str | Iterable[str] | Mapping[str, str] = ()) -> None:
        """`columns` maps the user's names onto ours, as THEIRS=OURS."""
        pairs = [f"{theirs}={ours}" for theirs, ours in columns.items()] if isinstance(columns, Mapping) else columns
        self.mapped: dict[str, Column | None] = {}
        for pair in listed_words(pairs):
            theirs, _, ours = map(str.strip, pair.partition("="))
            if not theirs or not (ours == IGNORED or _ours(ours)):
                raise InputError(f"--columns {pair}: it must be YOURS=FIELD, or YOURS=-; the fields are {_FIELDS_TEXT}")
            if self.mapped.setdefault(theirs, _ours(ours)) != _ours(ours):
                raise InputError(f"--columns {pair}: {theirs} is mapped twice")

    def column(self, name: str) -> Column | None:
        return self.mapped[name] if name in self.mapped else _ours(name)

    def slots(self, names: Iterable[str], is_linx_model: bool, where: str) -> list[dict[str, str]]:
        """For each retiring slot, oldest first, our fields with the trace's names for them."""
        slots: dict[int, dict[str, str]] = {}
        for name in names:
            column = self.column(name)
            if is_linx_model and name in _LINX_MODEL_NAMES and name not in self.mapped:
                column = Column(_LINX_MODEL_NAMES[name])
            if not column:
                self._require_unlike_ours(name, where)
            elif (other := slots.setdefault(column.slot, {}).setdefault(column.field, name)) != name:
                raise InputError(f"{where}{other} and {name} both stand for {column.field}")
        for slot, fields in slots.items():
            if "pc" not in fields:
                raise _unknown(next(iter(fields.values())), f"is of slot {slot}, which has no pc", where)
        return [slots[slot] for slot in sorted(slots)]

    def _require_unlike_ours(self, name: str, where: str) -> None:
        if name in self.mapped or name in COUNTERS or re.fullmatch(_OF_OTHER_TOOLS, name):
            return
        from difflib import get_close_matches

        words = re.sub(r"[^a-z]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name[:100]).lower())
        letters = words.replace("_", "")
        spelled = {re.sub(r"[^a-z]", "", field): field for field in (*FIELDS, "type") if field != "seq"}
        shuffled = [each for each in spelled if sorted(each) == sorted(letters)]
        if close := get_close_matches(letters, spelled, 1, cutoff=0.8) or shuffled:
            raise _unknown(name, f"is nearly {spelled[close[0]]}", where)
        if re.fullmatch(_OF_AN_EFFECT, words.lstrip("_")):
            raise _unknown(name, "looks like an effect", where)


_FIELDS_TEXT = f"{' '.join(FIELDS[2:])}, with .1 added for the second slot of a row, and so on"


def _ours(name: str) -> Column | None:
    if name in FIELDS:
        return Column(name)
    match = re.fullmatch(_IN_SLOT, name)
    return Column(match[1], int(match[2] or match[3])) if match else None


def _unknown(name: str, cause: str, where: str) -> InputError:
    remedy = f"rename it, or map it with --columns {name}=FIELD, or skip it with --columns {name}={IGNORED}"
    return InputError(f"{where}{name} {cause}, and would not be compared; {remedy}")
