"""The layout of commit records in binary, and of the effects from which compiled code writes and matches them."""

from collections.abc import Sequence
from typing import Any

from ptoref.asl import Source

ASL_FILES = ("effects.asl", "block_effects.asl", "commits.asl", "block_commits.asl", "costs.asl")

STAND_INS = {
    "NoteRegisterRead": "KeepRegisterRead",
    "NoteRegisterWrite": "KeepRegisterWrite",
    "NoteAccess": "KeepAccess",
    "NoteOperation": "KeepOperation",
    "NoteSource": "KeepSource",
    "NoteTile": "KeepTile",
    "NoteTileStore": "KeepTileStore",
    "NoteScatteredLane": "KeepScatteredLane",
    "NoteSwapLane": "KeepSwapLane",
    "NoteFence": "IgnoreFence",
    "NoteMeeting": "IgnoreMeeting",
    "LaneInTurn": "LaneInTurnIfRacing",
    "SampleLoad": "SampleIfVolatile",
    "BeforeTileRead": "CountTileRead",
}
"""For each hook of observer.asl, the function of those files that compiled code calls instead."""

SHOWN_FIELDS = (
    *("pc", "insn", "len", "next_pc", "flags", "wb_valid", "wb_rd", "wb_data"),
    *("mem_valid", "mem_is_store", "mem_addr", "mem_size", "mem_wdata", "mem_rdata", "mem_is_load", "pe"),
    *(f"{operand}_{part}" for operand in ("src0", "src1", "dst") for part in ("valid", "reg", "data")),
)
"""The numbers of a trace's record, by their names there. One that a record does not show must be 0."""

LISTS = {"writes": ("rd", "data"), "accesses": ("is_store", "addr", "size", "data")}
"""The fields of these names count the entries, which follow the record in this order."""

BLOCK_LISTS = {"tiles": ("dtype", "rows", "columns", "data", "pes"), "stores": ("addr", "data")}
"""The entries of these lists, and their data, lie in buffers of their own, as block_commits.asl describes."""

# `shown` has a bit for each field that the record shows; of `block_tag`, only that bit is used.
# `place` and `seq` are for whoever made the record. `is_whole` and `is_bare_slot` are as in a Commit.
_OTHER_FIELDS = ("block_tag", "shown", "place", "seq", "is_whole", "is_bare_slot")
FIELDS = {name: word for word, name in enumerate((*SHOWN_FIELDS, *LISTS, *BLOCK_LISTS, *_OTHER_FIELDS))}

MOST_LISTED = 32
_WRITE_WORDS, _ACCESS_WORDS = len(LISTS["writes"]), len(LISTS["accesses"])
LONGEST_RECORD = len(FIELDS) + MOST_LISTED * sum(map(len, LISTS.values()))
BUFFER_WORDS = 1 << 19
CAPACITY = 1 << 17  # as much of the buffer as goes to or from text at once, so that both stay in the processor's cache
SLOTS, SLOT_WORDS = 8, 16 * MOST_LISTED  # for the effects of the latest steps

ENTRY_WORDS = max(map(len, BLOCK_LISTS.values()))
RACING_LANE_WORDS = 6
_MOST_BLOCK_TILES = 8  # sources, and likewise results
_MOST_TILE_STORES = 1 << 15  # and likewise lanes
_MOST_STORED_BYTES = 1 << 19
ENTRIES_CAPACITY = 2 * ENTRY_WORDS * _MOST_TILE_STORES  # in words
DATA_CAPACITY = 1 << 21  # in bytes

GAPS = (
    *("insn", "next_pc", "direction", "memory", "registers", "queues"),
    *("slot_registers", "slot_queues", "frame_writes", "slot_frame_writes", "frame_accesses", "tiles", "stores"),
)
"""What a record that matches may have left out."""

COUNTERS = ("writes", "accesses", "sources", "tiles", "stored_bytes", "repeats")
"""What else the matcher counts. In the array of counts, these follow the gaps."""

COSTS = (
    *("pc", "pe", "starts_block", "loaded", "stored", "writes_sp", "reads_sp", "sp"),
    *("operation", "operation_loaded", "operation_stored"),
)
"""The words that costs.asl writes for a step. Those after `writes_sp` or `operation` are valid only if that is set."""

_MOST_OPERATIONS = 256


def layout_asl(slots: int = SLOTS, capacity: int = BUFFER_WORDS) -> Source:
    constants = {
        **{f"Field_{name}": word for name, word in FIELDS.items()},
        **{f"{name.title()}_{key}": word for name, keys in BLOCK_LISTS.items() for word, key in enumerate(keys)},
        **{f"Gap_{name}": bit for bit, name in enumerate(GAPS)},
        **{f"Counter_{name}": word for word, name in enumerate(COUNTERS, len(GAPS))},
        **{f"Cost_{name}": word for word, name in enumerate(COSTS)},
        "CostWords": len(COSTS),
        "MostOperations": _MOST_OPERATIONS,
        "GapKinds": len(GAPS),
        "CounterKinds": len(GAPS) + len(COUNTERS),
        "CommitWords": len(FIELDS),
        "LongestCommit": LONGEST_RECORD,
        "CommitsCapacity": capacity,
        "EffectSlots": slots,
        "MostEffects": MOST_LISTED,
        "EntryWords": ENTRY_WORDS,
        "EntriesCapacity": ENTRIES_CAPACITY,
        "DataCapacity": DATA_CAPACITY,
        "RacingLaneWords": RACING_LANE_WORDS,
        "MostBlockTiles": _MOST_BLOCK_TILES,
        "MostTileStores": _MOST_TILE_STORES,
        "MostStoredBytes": _MOST_STORED_BYTES,
    }
    return Source.of_constants("<commit layout>", constants)


def record_words(words: Sequence[int], at: int) -> int:
    return len(FIELDS) + _WRITE_WORDS * words[at + FIELDS["writes"]] + _ACCESS_WORDS * words[at + FIELDS["accesses"]]


def record_at(words: Sequence[int], at: int) -> dict[str, Any]:
    """The record that starts at this word, as JSON has it, but for its tiles and stores."""
    shown = words[at + FIELDS["shown"]]
    record: dict[str, Any] = {name: words[at + n] for n, name in enumerate(SHOWN_FIELDS) if shown >> n & 1}
    entries = iter(words[at + len(FIELDS) : at + LONGEST_RECORD])
    for name, keys in LISTS.items():
        if count := words[at + FIELDS[name]]:
            record[name] = [{key: next(entries) for key in keys} for _ in range(count)]
    return record


def run_of(word: int) -> tuple[int, int]:
    """Where a run of entries or of bytes starts, and how many it has."""
    return divmod(word, 1 << 32)
