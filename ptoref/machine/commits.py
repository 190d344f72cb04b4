"""The layout of a commit record in binary, which commits.asl writes and matches."""

from collections.abc import Sequence
from typing import Any

from ptoref.asl import Source

SHOWN_FIELDS = (
    *("pc", "insn", "len", "next_pc", "flags", "wb_valid", "wb_rd", "wb_data"),
    *("mem_valid", "mem_is_store", "mem_addr", "mem_size", "mem_wdata", "mem_rdata", "mem_is_load"),
    *(f"{operand}_{part}" for operand in ("src0", "src1", "dst") for part in ("valid", "reg", "data")),
)
"""Those of a trace, by their names there. One that a record does not show must be 0."""

LISTS = {"writes": ("rd", "data"), "accesses": ("is_store", "addr", "size", "data")}
"""The fields of these names count the entries, which follow the record in this order."""

MOST_LISTED = 32

# `shown` has a bit for each field that the record shows, and `place` is for whoever made the record.
# `is_whole` says that its instruction has no other row, and `is_bare_slot` is as in a Commit.
FIELDS = {name: word for word, name in enumerate((*SHOWN_FIELDS, *LISTS, "shown", "place", "is_whole", "is_bare_slot"))}

LONGEST_RECORD = len(FIELDS) + MOST_LISTED * sum(map(len, LISTS.values()))
BUFFER_WORDS = 1 << 19
CAPACITY = 1 << 17  # as much of it as goes to or from text at once, so that both stay in the processor's cache
SLOTS, SLOT_WORDS = 8, 16 * MOST_LISTED  # for the effects of the latest steps

FRAME_COMMANDS = ("FENTRY", "FEXIT", "FRET")

GAPS = (
    *("insn", "next_pc", "direction", "memory", "registers", "queues"),
    *("slot_registers", "slot_queues", "frame_writes", "slot_frame_writes", "frame_accesses"),
)
"""What a record that matches may have left out."""

COUNTED = (*GAPS, "register writes", "memory accesses", "source values", "repeats")


def layout_asl(slots: int = SLOTS, capacity: int = BUFFER_WORDS) -> Source:
    constants = {f"Field_{name}": word for name, word in FIELDS.items()}
    constants |= {f"Gap_{name}": bit for bit, name in enumerate(GAPS)}
    constants |= {"CommitWords": len(FIELDS), "CommitsCapacity": capacity, "EffectSlots": slots, "GapKinds": len(GAPS)}
    constants |= {"MostEffects": MOST_LISTED, "LongestCommit": LONGEST_RECORD}
    return Source("<commit layout>", "".join(f"constant {name} = {value};\n" for name, value in constants.items()))


def record_words(words: Sequence[int], at: int) -> int:
    return len(FIELDS) + sum(len(keys) * words[at + FIELDS[name]] for name, keys in LISTS.items())


def record_at(words: Sequence[int], at: int) -> dict[str, Any]:
    """The record that starts at this word, as JSON has it."""
    shown = words[at + FIELDS["shown"]]
    record: dict[str, Any] = {name: words[at + n] for n, name in enumerate(SHOWN_FIELDS) if shown >> n & 1}
    entries = iter(words[at + len(FIELDS) : at + LONGEST_RECORD])
    for name, keys in LISTS.items():
        if count := words[at + FIELDS[name]]:
            record[name] = [{key: next(entries) for key in keys} for _ in range(count)]
    return record
