"""Reads the values of a record that has our names for its fields, and makes a Commit or an event of them."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from ptoref.errors import InputError
from ptoref.machine.records import RegisterUse, Span
from ptoref.trace.commit import (
    FORMAT_VERSION,
    AgentWrite,
    Commit,
    LateRecord,
    Record,
    SeenAccess,
    SeenInterrupt,
    SeenTile,
    SeenTrap,
    TilePart,
)
from ptoref.trace.readers.values import BadValue, bytes_of, shown, word_of

REGISTER_KIND = 1  # of linx-model's operands


class Fields:
    """The fields of one record, read on demand. A null counts as a missing field."""

    def __init__(self, record: Record, where: str, radix: int, decimal: Collection[str] = ()) -> None:
        self.record = record
        self.where = where
        self._radix, self._decimal = radix, decimal

    def refuse(self, key: str, cause: object) -> InputError:
        return InputError(f"{self.where}{key} {cause}")

    def has(self, key: str) -> bool:
        return self.record.get(key) is not None

    def value(self, key: str) -> Any:
        if not self.has(key):
            raise self.refuse(key, "is missing from this record")
        return self.record[key]

    def number(self, key: str) -> int:
        try:
            return word_of(self.value(key), 10 if key in self._decimal else self._radix)
        except BadValue as cause:
            raise self.refuse(key, cause) from None

    def numbers(self, key: str) -> list[int]:
        values = self.value(key)
        if isinstance(values, list | tuple):
            with suppress(BadValue):
                return [word_of(each, self._radix) for each in values]
        raise self.refuse(key, f"is {shown(values)}; it must be a list of numbers")

    def optional(self, key: str) -> int | None:
        return None if self.record.get(key) is None else self.number(key)

    def readable(self, key: str) -> int | None:
        """As `optional`, but None for a value such as x. It is for a field that may have no meaning in this record."""
        with suppress(InputError):
            return self.optional(key)
        return None

    def flag(self, key: str) -> bool:
        """A missing flag is clear, so the effect that it should have announced counts as not shown."""
        value = self.optional(key) or 0
        if value > 1:
            raise self.refuse(key, f"is {value}; it must be 0 or 1")
        return value == 1

    def register(self, valid: str, number: str, data: str) -> RegisterUse | None:
        return RegisterUse(self.number(number), self.number(data)) if self.flag(valid) else None

    def data(self) -> tuple[bytes, tuple[int, ...]]:
        try:
            return bytes_of(self.value("data"))
        except BadValue as cause:
            raise self.refuse("data", cause) from None

    def entries(self, key: str) -> Iterator["Fields"]:
        entries = self.record[key] if self.has(key) else ()
        if not isinstance(entries, list | tuple) or not all(isinstance(entry, dict) for entry in entries):
            raise self.refuse(key, f"is {shown(entries)}; it must be a list of objects")
        return (Fields(entry, f"{self.where}{key}[{n}].", self._radix) for n, entry in enumerate(entries))


def _require_known_version(fields: Fields) -> None:
    if (version := fields.optional("ptoref") or 1) > FORMAT_VERSION:
        raise fields.refuse("ptoref", f"is {version}; this ptoref reads the format up to version {FORMAT_VERSION}")


def read_commit(fields: Fields, line: int | None) -> Commit:
    """It never looks at a field whose valid flag is clear."""
    _require_known_version(fields)
    commit = Commit(
        line, fields.number("pc"), fields.optional("insn"), fields.optional("len"), fields.optional("next_pc")
    )
    if (bits := fields.optional("len_bits")) is not None:
        commit.length = bits / 8 if bits % 8 else bits // 8
    commit.pe, commit.flags = fields.optional("pe"), fields.optional("flags")
    commit.write = fields.register("wb_valid", "wb_rd", "wb_data")
    if commit.write and fields.optional("wb_kind") not in (None, REGISTER_KIND):
        raise fields.refuse("dst0_kind", f"is not {REGISTER_KIND}, a register; ptoref knows no other kind")
    commit.destination = fields.register("dst_valid", "dst_reg", "dst_data")
    # linx-model has no field src0_reg, and leaves the values of its sources 0.
    sources = (name for name in ("src0", "src1") if f"{name}_reg" in fields.record)
    reads = ((name, fields.register(f"{name}_valid", f"{name}_reg", f"{name}_data")) for name in sources)
    commit.sources = [(name, read) for name, read in reads if read]
    if fields.flag("mem_valid"):
        commit.access = _accesses(fields)
    if fields.flag("trap_valid"):
        commit.trap = SeenTrap(fields.optional("trap_cause"), fields.optional("traparg0"))
    if fields.flag("interrupt_valid") if fields.has("interrupt_valid") else fields.has("interrupt"):
        commit.interrupt = SeenInterrupt(fields.number("interrupt"), fields.optional("interrupt_cause") or 0)
    commit.raised = fields.optional("interrupts_raised") or 0
    commit.block_tag = fields.readable("block_tag")

    if fields.has("writes"):
        commit.writes = [RegisterUse(entry.number("rd"), entry.number("data")) for entry in fields.entries("writes")]
    if fields.has("accesses"):
        commit.accesses = list(map(_listed_access, fields.entries("accesses")))
    if fields.has("tiles"):
        commit.tiles = list(map(_tile, fields.entries("tiles")))
    if fields.has("stores"):
        commit.stores = list(map(_span, fields.entries("stores")))
    return commit


def read_late_record(fields: Fields, line: int | None) -> LateRecord:
    _require_known_version(fields)
    parts = [
        TilePart(entry.optional("index") or 0, entry.optional("offset") or 0, _tile(entry))
        for entry in fields.entries("tiles")
    ]
    stores = list(map(_span, fields.entries("stores")))
    if not any(part.tile.data for part in parts) and not any(span.data for span in stores):
        raise fields.refuse("tiles", "and stores are both missing or empty; a late record must have some data")
    return LateRecord(line, fields.number("block_tag"), parts, stores, fields.optional("flags") or 0)


def read_agent_write(fields: Fields, line: int | None) -> AgentWrite:
    _require_known_version(fields)
    fields.value("stores")
    return AgentWrite(line, list(map(_span, fields.entries("stores"))), fields.optional("seq"))


def _accesses(fields: Fields) -> list[SeenAccess]:
    place = fields.optional("mem_addr"), fields.optional("mem_size")
    if not fields.has("mem_is_store"):
        return [SeenAccess(None, *place, fields.readable("mem_wdata"), fields.readable("mem_rdata"))]
    is_store = fields.flag("mem_is_store")
    is_load = fields.flag("mem_is_load") if fields.has("mem_is_load") else not is_store
    load = [SeenAccess(False, *place, None, fields.optional("mem_rdata"))] if is_load else []
    store = [SeenAccess(True, *place, fields.optional("mem_wdata"), None)] if is_store else []
    if not load and not store:
        raise fields.refuse("mem_valid", "is set, but neither mem_is_load nor mem_is_store is")
    return load + store


def _listed_access(entry: Fields) -> SeenAccess:
    data, is_store = entry.number("data"), entry.flag("is_store")
    stored, loaded = (data, None) if is_store else (None, data)
    return SeenAccess(is_store, entry.number("addr"), entry.number("size"), stored, loaded)


def _tile(entry: Fields) -> SeenTile:
    dtype = entry.value("dtype")
    is_name = isinstance(dtype, str) and not dtype.strip()[:1].isdigit()
    shape = dtype.strip() if is_name else entry.number("dtype"), entry.number("rows"), entry.number("columns")
    return SeenTile(*shape, *entry.data(), tuple(sorted(entry.numbers("pes"))) if entry.has("pes") else None)


def _span(entry: Fields) -> Span:
    data, unknown = entry.data()
    if unknown:
        raise entry.refuse("data", f"has x or z digits, first in byte {unknown[0] // 2}")
    return Span(entry.number("addr"), data)
