"""Enters what extensions declare in the tables of a release, and refuses what overlaps."""

import re
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from typing import NoReturn

from ptoref.errors import InputError
from ptoref.extension import AddedFormat, AddedInstruction, AddedOperation, Extension
from ptoref.extension.model import MX_SCALE
from ptoref.isa.forms import name_key, ranges_text
from ptoref.isa.replacing import Table, replace_encodings
from ptoref.isa.tables import REGISTER_SLOTS

ADDED_FAMILY = "EXT"
_START = "BSTART.TEPL"
_ENGINE_SPELLINGS = {"VEC": "vector_operation", "SFU": "special_function"}
_MOST_REGISTERS = 3
_FUNCTION_SHIFT = 20  # in the BSTART of a TLSU or CUBE operation
_SCALED_EXPONENTS = range(-63, 64)  # FP32 holds any product of two such elements as a normal number.
_START_KEYS = ("family", "length", "mask", "fields", "constraints")
_TABLES = ("commands", "scalars", "lengths", "spellings", "data-types", "tile-operations")


def extended_tables(read: Callable[[str], Table], extensions: Sequence[Extension]) -> dict[str, Table]:
    """`read` gives a fresh copy of one of the target's tables."""
    merger = _Merger({name: read(name) for name in _TABLES})
    for extension in extensions:
        replace_encodings(merger.tables, extension)
        merger.add(extension)
    return merger.tables


class _Merger:
    def __init__(self, tables: dict[str, Table]) -> None:
        self.tables = tables
        self._own_operations = dict(tables["tile-operations"])
        self._owners = {name_key(name): owner for name, owner in self._names()}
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
        for added in extension.formats:
            self._place = f"formats.{added.name}"
            self._require_exact_scaling(added)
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
        if name_key(name) in self._owners:
            self._refuse(f"the name {name} is taken by {self._whose(self._owners[name_key(name)])}")
        self._owners[name_key(name)], self._manifests[name] = name, self._manifest

    def _add_format(self, added: AddedFormat) -> None:
        spelling = self.tables["spellings"]["data_type"]
        if other := spelling.get(str(added.code)):
            free = ranges_text(code for code in range(32) if str(code) not in spelling) or "none"
            self._refuse(f"type code {added.code} is taken by {self._whose(other)}; the free codes are {free}")
        spelling[str(added.code)] = added.name
        row = {
            "code": added.code,
            "kind": "floating",
            "bits": max(added.bits, 8),
            "lanes": 1 + added.packed,
            "added": added,
        }
        self.tables["data-types"][added.name] = row
        for command in self.tables["commands"].values():
            if "DataType" in command.get("constraints", {}):
                command["constraints"]["DataType"] += f", {added.code}"

    def _require_exact_scaling(self, added: AddedFormat) -> None:
        """The ASL multiplies a factor by its scales in FP32, unless they are E8M0."""
        if added.scale == MX_SCALE:
            return
        scale = self.tables["data-types"].get(added.scale, {})
        if (scale.get("kind"), scale.get("bits"), scale.get("lanes")) != ("floating", 8, 1):
            self._refuse(f"its scales are {added.scale}; they must be {MX_SCALE} or an 8-bit float")
        for each in filter(None, (added, scale.get("added"))):
            if each.bits > 8 or not set(each.exponents) <= set(_SCALED_EXPONENTS):
                self._refuse(f"with such scales, {each.name} must have at most 8 bits, that weigh 2^-63 to 2^63")

    def _add_operation(self, added: AddedOperation) -> None:
        operations, model = self.tables["tile-operations"], self._own_operations.get(added.like)
        if model is None:
            self._refuse(f"it is like {added.like}; it must be like one of the ISA's own tile operations")
        if model["family"] == "TEPL":
            self._add_selector(added, model["engine"])
        else:
            self._add_start(added, model["family"])

        operands = _with_more(model["operands"], "source", added.more_sources)
        operands = _with_more(operands, "scalar", added.more_registers)
        if (registers := sum(slot.startswith(REGISTER_SLOTS) for slot in operands)) > _MOST_REGISTERS:
            self._refuse(f"with those of {added.like} it takes {registers} registers; B.IOR has {_MOST_REGISTERS}")
        gains_pad = "PadValueOrByteId" in set(added.more_attributes) - set(model["attributes"])
        operations[added.name] = model | {
            "mode": added.mode or 0,
            "function": added.function,
            "like": added.like,
            "operands": operands,
            "attributes": list(dict.fromkeys([*model["attributes"], *added.more_attributes])),
            "pad_field": "pad-value" if gains_pad else model["pad_field"],
        }

    def _add_selector(self, added: AddedOperation, engine: str) -> None:
        if added.mode is None:
            self._refuse(f'it is like {added.like}, so it needs a "mode"')
        operations, start = self.tables["tile-operations"], self.tables["commands"][_START]
        taken = {(row["mode"], row["function"]): name for name, row in operations.items() if row["family"] == "TEPL"}
        if other := taken.get((added.mode, added.function)):
            free = ranges_text(n for n in range(32) if (added.mode, n) not in taken) or "none"
            self._refuse(
                f"mode {added.mode}, function {added.function} is taken by {self._whose(other)}; "
                f"the free functions of that mode are {free}"
            )
        selector = added.mode << 5 | added.function
        start["constraints"][start["selector"]] += f", {selector}"
        self.tables["spellings"][_ENGINE_SPELLINGS[engine]][str(selector)] = added.name

    def _add_start(self, added: AddedOperation, family: str) -> None:
        """A TLSU or CUBE operation has a BSTART of its own."""
        model = next((row for row in self.tables["commands"].values() if row.get("starts") == added.like), None)
        if model is None or int(model["match"], 16) >> _FUNCTION_SHIFT & 31 != model["function"]:
            self._refuse(f"this target has no BSTART for {added.like} that another function could follow")
        if added.mode:
            self._refuse(f'it is like {added.like}, and a {family} operation has no "mode"')
        blank, mask = int(model["match"], 16) & ~(31 << _FUNCTION_SHIFT), int(model["mask"], 16)
        owners = [self._overlap(blank | n << _FUNCTION_SHIFT, mask) for n in range(32)]
        if other := owners[added.function]:
            free = ranges_text(n for n in range(32) if not owners[n]) or "none"
            self._refuse(
                f"function {added.function} is taken by {self._whose(other.removeprefix('BSTART.'))}; "
                f"the free functions of {family} are {free}"
            )
        name = f"BSTART.{added.name}"
        self.tables["commands"][name] = {key: copy(model[key]) for key in _START_KEYS if key in model} | {
            "match": hex(blank | added.function << _FUNCTION_SHIFT),
            "starts": added.name,
            "function": added.function,
            "syntax": [f"{name} {model['syntax'][0].partition(' ')[2]}"],
        }
        self._owners[name_key(name)] = added.name

    def _overlap(self, match: int, mask: int) -> str | None:
        """A form that has some of these words."""
        forms = self._forms().items()
        return next(
            (name for name, row in forms if not (int(row["match"], 16) ^ match) & mask & int(row["mask"], 16)), None
        )

    def _add_instruction(self, added: AddedInstruction) -> None:
        length_mask = int(self.tables["lengths"]["mask"], 16)
        if added.field_bits & length_mask:
            self._refuse(f"bits {length_mask.bit_length() - 1}:0 give the length, so no field may lie there")
        length = self.tables["lengths"]["bytes"][added.match & length_mask]
        if (highest := (added.match | added.field_bits).bit_length() - 1) >= 8 * length:
            self._refuse(f"the low bits of match make it {8 * length} bits long, but it uses bit {highest}")
        mask = (1 << 8 * length) - 1 & ~added.field_bits
        if name := self._overlap(added.match, mask):
            both = int(self._forms()[name]["match"], 16) | added.match
            self._refuse(f"its encoding overlaps that of {self._whose(name)}: {both:#x} is both")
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
