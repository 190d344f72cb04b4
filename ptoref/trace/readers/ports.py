"""Finds the commits in a record: none in an event or an idle slot, and several in a row with several slots."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress

from ptoref.errors import InputError
from ptoref.trace.commit import KEPT, AgentWrite, Commit, LateRecord, Record
from ptoref.trace.readers.fields import Fields, read_agent_write, read_commit, read_late_record
from ptoref.trace.readers.messages import SimulatorError, require_harmless
from ptoref.trace.readers.names import DIALECTS, FIELDS, LINX_MODEL, LISTS, Names
from ptoref.trace.readers.table import Row
from ptoref.trace.waivers import listed_words

_MOST_LAYOUTS = 1024
_GUARDED = {"mem_valid": ("mem_addr", "mem_wdata", "mem_rdata"), "trap_valid": ("trap_cause",)}
# The other records that count, by their type, each with its reader and the fields that it may have.
_EVENTS: dict[str, tuple[Callable[[Fields, int], LateRecord | AgentWrite], Sequence[str]]] = {
    "late": (read_late_record, ("ptoref", "pe", "block_tag", "tiles", "stores", "flags")),
    "agent_write": (read_agent_write, ("ptoref", "pe", "stores", "seq")),
}


class Reader:
    """Finds the ports of each record. Records with the same keys share them, so that each name is examined once."""

    def __init__(
        self,
        name: str,
        entry: int,
        *,
        dialect: str | None = None,
        columns: str | Iterable[str] | Mapping[str, str] = (),
        radix: int = 10,
        decimal: str | Iterable[str] = (),
        needs_seq: bool = False,
    ) -> None:
        """`entry` is the pc of the first instruction."""
        if dialect not in (None, *DIALECTS):
            raise InputError(f"the dialect is {dialect!r}; it must be one of {', '.join(DIALECTS)}")
        if radix not in (10, 16):
            raise InputError(f"the radix is {radix!r}; it must be 10 or 16")
        self.name, self.entry, self.dialect, self.radix = name, entry, dialect, radix
        self.names, self.needs_seq = Names(columns), needs_seq
        self.decimal = frozenset(listed_words(decimal))
        if unknown := sorted(self.decimal.difference(FIELDS)):
            raise InputError(f"--decimal {unknown[0]}: it must be one of ptoref's fields, such as wb_rd")
        self.origin: int | None = None  # the address from which the trace's pcs count; the first commit shows it
        self._type_key = "" if "type" in self.names.mapped else "type"
        self._layouts: dict[tuple[str, ...], list[Port]] = {}

    def ports(self, line: int, record: Record) -> Sequence["Port"]:
        """A record that is not a commit has no ports, and must then go to `event`."""
        if record.get(self._type_key, "commit") != "commit":
            return ()
        return self._layouts.get(tuple(record)) or self._learn(line, record)

    def event(self, line: int, record: Record) -> LateRecord | AgentWrite | None:
        """Reads a record that is not a commit. None if it has no bearing on the check."""
        read, known = _EVENTS.get(str(record.get(self._type_key)), (None, ()))
        ours = {name: column.field for name in record if (column := self.names.column(name)) and column.field in known}
        require_harmless({name: value for name, value in record.items() if name not in ours}, self.name, line)
        return read(self.fields(line, {ours[name]: record[name] for name in ours}), line) if read else None

    def fields(self, line: int | None, record: Record) -> Fields:
        return Fields(record, f"{self.name}:{line}: ", self.radix, self.decimal)

    def _learn(self, line: int, record: Record) -> list["Port"]:
        columns = filter(None, map(self.names.column, record))
        if not any(column.field == "pc" for column in columns):
            return []
        if self.dialect is None and self.origin is None and "dst0_valid" in record and "wb_valid" not in record:
            self.dialect = None if self.names.mapped.keys() & {"dst0_valid"} else LINX_MODEL
        slots = self.names.slots(record, self.dialect == LINX_MODEL, f"{self.name}:{line}: ")
        if len(self._layouts) > _MOST_LAYOUTS:
            self._layouts.clear()
        ports = self._layouts[tuple(record)] = [Port(self, *slot, line, record) for slot in enumerate(slots)]
        return ports


class Port:
    """The fields in which records of one layout show one retiring slot."""

    def __init__(self, reader: Reader, slot: int, names: dict[str, str], line: int, sample: Record) -> None:
        self._reader = reader
        self.names = names  # the trace's name for each field
        self.is_bare_slot = slot > 0 and not names.keys() & {"wb_valid", "wb_rd", "writes"}
        self.may_precede_step = bool(names.keys() & {"interrupt", "interrupt_valid", "interrupts_raised", "block_tag"})
        self._valid = names.get("valid")
        self._is_later_slot = slot > 0
        # Where the sample has a string or nothing, others may have strings. Radix 0 refuses what is ambiguous.
        self._spelled = [
            (field, 16 if reader.radix == 16 and field not in reader.decimal else 0)
            for field, name in names.items()
            if isinstance(sample[name], str | None) and field not in LISTS
        ]
        self.infers_write = isinstance(sample, Row) and "wb_rd" in names and "wb_valid" not in names
        for flag, guarded in _GUARDED.items():
            if isinstance(sample, Row) and flag not in names and names.keys() & guarded:
                raise reader.fields(line, sample).refuse(flag, "has no column, so the fields under it mean nothing")
        is_ours = all(field == name for field, name in names.items()) and not reader.names.mapped
        # Most records need no `select`.
        self.is_plain = is_ours and not (
            self._valid or self._spelled or self.infers_write or reader.dialect == LINX_MODEL
        )

    def select(self, line: int, record: Record) -> Record | None:
        """This slot's fields under our names, with plain numeric strings made integers. None if the slot is idle."""
        reader = self._reader
        own = {field: record[name] for field, name in self.names.items()}
        for field, radix in self._spelled:
            try:  # noqa: SIM105 (`suppress` is slow.)
                own[field] = int(own[field], radix)
            except (ValueError, TypeError):
                pass
        if self._valid and own["valid"] != 1 and self._is_idle(line, own):
            return None
        if self._is_later_slot and all(value is None for value in own.values()):
            return None
        if self.infers_write:
            number = own["wb_rd"] if type(own["wb_rd"]) is int else reader.fields(line, own).optional("wb_rd")
            own["wb_valid"] = number in KEPT
        if reader.origin is None:
            self._find_origin(line, record, reader.fields(line, own))
        if reader.origin:
            fields = reader.fields(line, own)
            own |= {key: fields.number(key) + reader.origin for key in ("pc", "next_pc") if fields.has(key)}
        return own

    def commit(self, line: int, record: Record) -> Commit | None:
        """Reads the fields that `select` gave. None for a row of zeros, which simulators emit when idle."""
        commit = read_commit(fields := self._reader.fields(line, record), line)
        origin = self._reader.origin or 0
        if commit.insn == 0 and commit.pc == commit.next_pc == origin and not commit.has_effect and not commit.flags:
            return None
        self._reader.origin = origin
        commit.is_bare_slot = self.is_bare_slot
        commit.seq = fields.number("seq") if self._reader.needs_seq else None
        return commit

    def _is_idle(self, line: int, own: Record) -> bool:
        if own.get("trap_valid") == 1 and own["valid"] == 0:
            raise SimulatorError(line, "trap_valid is set in a record that is not valid; a trap belongs in its commit")
        return own["valid"] == 0 or not self._reader.fields(line, own).flag("valid")

    def _find_origin(self, line: int, record: Record, fields: Fields) -> None:
        """In linx-model's dialect, QEMU subtracts the first pc from every pc."""
        reader, pc = self._reader, fields.number("pc")
        if reader.dialect == LINX_MODEL and pc == 0 and fields.optional("next_pc"):
            reader.origin = reader.entry
        spelled = record[self.names["pc"]]
        if reader.radix == 10 and pc != reader.entry and isinstance(spelled, str):
            is_hex = False
            with suppress(ValueError):
                is_hex = int(spelled, 16) == reader.entry
            if is_hex:
                raise fields.refuse("pc", f"is {spelled!r}, which is the entry point in hex without 0x; say --radix 16")
