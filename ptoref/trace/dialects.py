"""The fields in which each simulator reports a commit."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ptoref.errors import InputError
from ptoref.machine.records import RegisterUse, Span
from ptoref.trace.rows import Record, Row, SeenAccess, SeenTile
from ptoref.trace.values import BadValue, bytes_of, shown, word_of


class Dialect(NamedTuple):
    name: str
    write: tuple[str, str, str] = ("wb_valid", "wb_rd", "wb_data")
    length_unit: int = 1  # of `len`, in a byte
    has_queues: bool = False  # it always reports writes to T and U
    has_sources: bool = True  # it gives source registers with their values
    omits_markers: bool = False  # a BSTART or BSTOP that has no effect may have no row


DIALECTS = {
    each.name: each
    for each in (
        Dialect("qemu"),
        Dialect("linxcore", omits_markers=True),
        Dialect("pycircuit"),
        Dialect("linx-model", ("dst0_valid", "dst0_value", "dst0_data"), 8, has_queues=True, has_sources=False),
    )
}
REGISTER_KIND = 1  # of linx-model's operands


def detect(record: Record) -> Dialect:
    if "dst0_valid" in record and "wb_valid" not in record:
        return DIALECTS["linx-model"]
    if record.keys() & {"seq", "slot", "uop_uid"}:
        return DIALECTS["linxcore"]
    return DIALECTS["qemu" if record.keys() & {"len", "mem_is_store", "dst_valid"} else "pycircuit"]


class Fields:
    """Reads the values of one JSON object. It never looks at a field whose valid flag is clear."""

    def __init__(self, record: Record, where: str, radix: int) -> None:
        self.record = record
        self.where = where
        self.radix = radix

    def refuse(self, key: str, cause: object) -> InputError:
        return InputError(f"{self.where}{key} {cause}")

    def value(self, key: str) -> Any:
        if key not in self.record:
            raise self.refuse(key, "is missing from this record")
        return self.record[key]

    def number(self, key: str) -> int:
        try:
            return word_of(self.value(key), self.radix)
        except BadValue as cause:
            raise self.refuse(key, cause) from None

    def optional(self, key: str) -> int | None:
        return self.number(key) if key in self.record else None

    def flag(self, key: str) -> bool:
        """One that is missing is clear, so the effect that it should have announced is missed."""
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

    def has_list(self, key: str) -> bool:
        return self.record.get(key) is not None

    def entries(self, key: str) -> Iterator["Fields"]:
        entries = self.record[key]
        if not isinstance(entries, list | tuple) or not all(isinstance(entry, dict) for entry in entries):
            raise self.refuse(key, f"is {shown(entries)}; it must be a list of objects")
        return (Fields(entry, f"{self.where}{key}[{n}].", self.radix) for n, entry in enumerate(entries))


def is_commit(fields: Fields) -> bool:
    """LinxCore mixes in other events and empty slots, and simulators emit rows of zeros."""
    if fields.record.get("type", "commit") != "commit" or ("valid" in fields.record and not fields.flag("valid")):
        return False
    if fields.number("pc") or fields.number("insn") or fields.number("next_pc") or fields.record.get("tiles"):
        return True
    return any(map(fields.flag, ("wb_valid", "dst0_valid", "mem_valid", "trap_valid")))


def read_row(fields: Fields, line: int, dialect: Dialect) -> Row:
    row = Row(line, fields.number("pc"), fields.number("insn"), fields.number("next_pc"), fields.optional("len"))
    row.write = fields.register(*dialect.write)
    if row.write and fields.optional("dst0_kind") not in (None, REGISTER_KIND):
        raise fields.refuse("dst0_kind", f"is not {REGISTER_KIND}, a register; ptoref knows no other kind")
    if fields.flag("mem_valid"):
        row.has_direction = "mem_is_store" in fields.record
        row.access = _access(fields, row.has_direction)
    if fields.flag("trap_valid"):
        row.trap_cause, row.trap_argument = fields.number("trap_cause"), fields.optional("traparg0")
    row.flags = fields.optional("flags")
    if dialect.has_sources:
        row.destination = fields.register("dst_valid", "dst_reg", "dst_data")
        sources = ((name, fields.register(f"{name}_valid", f"{name}_reg", f"{name}_data")) for name in ("src0", "src1"))
        row.sources = tuple((name, source) for name, source in sources if source)

    if fields.has_list("writes"):
        row.writes = [RegisterUse(entry.number("rd"), entry.number("data")) for entry in fields.entries("writes")]
    if fields.has_list("accesses"):
        row.accesses = list(map(_listed_access, fields.entries("accesses")))
    if fields.has_list("tiles"):
        row.tiles = list(map(_tile, fields.entries("tiles")))
    if fields.has_list("stores"):
        row.stores = list(map(_span, fields.entries("stores")))
    return row


def _access(fields: Fields, has_direction: bool) -> SeenAccess:
    address, size = fields.number("mem_addr"), fields.number("mem_size")
    if not has_direction:
        return SeenAccess(address, size, *_either_data(fields))
    is_store = fields.flag("mem_is_store")
    is_load = fields.flag("mem_is_load") if "mem_is_load" in fields.record else not is_store
    stored = fields.number("mem_wdata") if is_store else None
    return SeenAccess(address, size, stored, fields.number("mem_rdata") if is_load else None)


def _either_data(fields: Fields) -> tuple[int | None, int | None]:
    """Only one of the two means anything, so the other may be missing or x."""
    values: list[int | None] = []
    for key in ("mem_wdata", "mem_rdata"):
        try:
            values.append(fields.number(key))
        except InputError:
            values.append(None)
    return values[0], values[1]


def _listed_access(entry: Fields) -> SeenAccess:
    data = entry.number("data")
    stored, loaded = (data, None) if entry.flag("is_store") else (None, data)
    return SeenAccess(entry.number("addr"), entry.number("size"), stored, loaded)


def _tile(entry: Fields) -> SeenTile:
    dtype = entry.value("dtype")
    if not isinstance(dtype, str):
        raise entry.refuse("dtype", f"is {shown(dtype)}; it must be a name, such as FP16")
    return SeenTile(dtype.strip(), entry.number("rows"), entry.number("columns"), *entry.data())


def _span(entry: Fields) -> Span:
    data, unknown = entry.data()
    if unknown:
        raise entry.refuse("data", f"has x or z digits, first in byte {unknown[0] // 2}")
    return Span(entry.number("addr"), data)
