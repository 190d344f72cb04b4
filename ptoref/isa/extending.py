"""Enters what extensions declare in the tables of a release, and refuses what overlaps."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NoReturn

from ptoref.errors import InputError
from ptoref.extension import AddedFormat, AddedInstruction, AddedOperation, Extension
from ptoref.isa.forms import ranges_text
from ptoref.isa.replacing import Table, replace_encodings
from ptoref.isa.tables import REGISTER_SLOTS

ADDED_FAMILY = "EXT"
_START = "BSTART.TEPL"
_ENGINE_SPELLINGS = {"VEC": "vector_operation", "SFU": "special_function"}
_MOST_REGISTERS = 3
_TABLES = ("commands", "scalars", "lengths", "spellings", "data-types", "tile-operations")


def extended_tables(read: Callable[[str], Table], extensions: Sequence[Extension]) -> dict[str, Table]:
    """`read` gives a fresh copy of one of the target's tables."""
    merger = _Merger({name: read(name) for name in _TABLES})
    for extension in extensions:
        replace_encodings(merger.tables, extension)
        merger.add(extension)
    return merger.tables


def _key(name: str) -> str:
    """The assembler ignores case, and ASL and `explain` do not tell a dot from an underscore."""
    return name.upper().replace("_", ".")


class _Merger:
    def __init__(self, tables: dict[str, Table]) -> None:
        self.tables = tables
        self._own_operations = dict(tables["tile-operations"])
        self._owners = {_key(name): owner for name, owner in self._names()}
        self._manifests: dict[str, str] = {}  # of each name that was added
        self._manifest = self._place = ""

    def _names(self) -> Iterator[tuple[str, str]]:
        for name, row in self._forms().items():
            yield from ((each, name) for each in (name, row.get("mnemonic", name), name.removeprefix("BSTART.")))
            for template in row["syntax"]:
                stem, kind = re.findall(r"([\w.]+)(?:\{[\w,]+:(\w+))?", template)[0]
                suffixes = "|".join(self.tables["spellings"].get(kind, {}).values()).split("|")
                yield from ((stem + suffix, name) for suffix in ("", *suffixes))
        yield from ((name, name) for name in (*self._own_operations, *self.tables["spellings"]["data_type"].values()))
        yield from ((name.removesuffix("X2"), name) for name in self.tables["data-types"])

    def _forms(self) -> Table:
        return self.tables["commands"] | self.tables["scalars"]

    def add(self, extension: Extension) -> None:
        self._manifest = extension.manifest
        for added in extension.formats:
            self._claim("formats", added.name)
            self._add_format(added)
        for operation in extension.operations:
            self._claim("tile_operations", operation.name)
            self._add_operation(operation)
        for instruction in extension.instructions:
            self._claim("instructions", instruction.name)
            self._add_instruction(instruction)

    def _refuse(self, cause: str) -> NoReturn:
        raise InputError(f"{self._manifest}: {self._place}: {cause}")

    def _whose(self, name: str) -> str:
        return f"{name} ({self._manifests[name]})" if name in self._manifests else f"the ISA's {name}"

    def _claim(self, section: str, name: str) -> None:
        self._place = f"{section}.{name}"
        if _key(name) in self._owners:
            self._refuse(f"the name {name} is taken by {self._whose(self._owners[_key(name)])}")
        self._owners[_key(name)], self._manifests[name] = name, self._manifest

    def _add_format(self, added: AddedFormat) -> None:
        spelling = self.tables["spellings"]["data_type"]
        if other := spelling.get(str(added.code)):
            free = ranges_text(code for code in range(32) if str(code) not in spelling) or "none"
            self._refuse(f"type code {added.code} is taken by {self._whose(other)}; the free codes are {free}")
        spelling[str(added.code)] = added.name
        row = {"code": added.code, "kind": "floating", "bits": added.bits, "lanes": 1, "added": added}
        self.tables["data-types"][added.name] = row
        for command in self.tables["commands"].values():
            if "DataType" in command.get("constraints", {}):
                command["constraints"]["DataType"] += f", {added.code}"

    def _add_operation(self, added: AddedOperation) -> None:
        operations, start = self.tables["tile-operations"], self.tables["commands"][_START]
        taken = {(row["mode"], row["function"]): name for name, row in operations.items() if row["family"] == "TEPL"}
        if other := taken.get((added.mode, added.function)):
            free = ranges_text(n for n in range(32) if (added.mode, n) not in taken) or "none"
            self._refuse(
                f"mode {added.mode}, function {added.function} is taken by {self._whose(other)}; "
                f"the free functions of that mode are {free}"
            )
        model = self._own_operations.get(added.like)
        if model is None or model["family"] != "TEPL":
            self._refuse(f"it is like {added.like}; it must be like one of the ISA's own VEC or SFU operations")

        operands = _with_more(model["operands"], "source", added.more_sources)
        operands = _with_more(operands, "scalar", added.more_registers)
        if (registers := sum(slot.startswith(REGISTER_SLOTS) for slot in operands)) > _MOST_REGISTERS:
            self._refuse(f"with those of {added.like} it takes {registers} registers; B.IOR has {_MOST_REGISTERS}")
        gains_pad = "PadValueOrByteId" in set(added.more_attributes) - set(model["attributes"])
        operations[added.name] = model | {
            "mode": added.mode,
            "function": added.function,
            "like": added.like,
            "operands": operands,
            "attributes": list(dict.fromkeys([*model["attributes"], *added.more_attributes])),
            "pad_field": "pad-value" if gains_pad else model["pad_field"],
        }
        selector = added.mode << 5 | added.function
        start["constraints"][start["selector"]] += f", {selector}"
        self.tables["spellings"][_ENGINE_SPELLINGS[model["engine"]]][str(selector)] = added.name

    def _add_instruction(self, added: AddedInstruction) -> None:
        length_mask = int(self.tables["lengths"]["mask"], 16)
        if added.field_bits & length_mask:
            self._refuse(f"bits {length_mask.bit_length() - 1}:0 give the length, so no field may lie there")
        length = self.tables["lengths"]["bytes"][added.match & length_mask]
        if (highest := (added.match | added.field_bits).bit_length() - 1) >= 8 * length:
            self._refuse(f"the low bits of match make it {8 * length} bits long, but it uses bit {highest}")
        mask = (1 << 8 * length) - 1 & ~added.field_bits
        for name, row in self._forms().items():
            match = int(row["match"], 16)
            if not (match ^ added.match) & mask & int(row["mask"], 16):
                self._refuse(f"its encoding overlaps that of {self._whose(name)}: {match | added.match:#x} is both")
        self.tables["scalars"][added.name] = {
            "family": ADDED_FAMILY,
            "length": length,
            "mask": hex(mask),
            "match": hex(added.match),
            "fields": dict(added.fields),
            "syntax": [added.syntax],
        }


def _with_more(operands: dict[str, str], kind: str, count: int) -> dict[str, str]:
    first = sum(slot.startswith(kind) for slot in operands)
    return operands | {f"{kind}{n}": f"{kind}-{n}" for n in range(first, first + count)}
