"""A plain decoder over the published catalogs, with bitstring for the fields. It shares nothing with ours."""

import json
import re
from functools import cache

from bitstring import Bits


def _pattern(encoding):
    return tuple(sum(int(part[key], 16) << 32 * part["index"] for part in encoding) for key in ("mask", "match"))


class Published:
    def __init__(self, shared, release):
        def read(name):
            return json.loads((shared / "reference" / release / f"{name}.json").read_text())

        self.release = release
        self.operations = read("tile-operations")["operations"]
        self.patterns = [
            (*_pattern(variant["encoding"]), row)
            for kind in ("command", "scalar")
            for row in read(f"{kind}-forms")["forms"]
            for variant in (row, *row.get("encoding_variants", ()))
        ]

    @cache  # noqa: B019
    def _of_length(self, length):
        rows = [pattern for pattern in self.patterns if pattern[2]["length_bits"] == 8 * length]
        return sorted(rows, key=lambda pattern: -pattern[0].bit_count())

    def decode(self, data):
        """The catalog's row for exactly these bytes, their fields, and whether they are legal."""
        word = int.from_bytes(data, "little")
        row = next((row for mask, match, row in self._of_length(len(data)) if word & mask == match), None)
        if row is None:
            return None, {}, False
        fields = {field["name"]: _extract(Bits.from_bytes(data[::-1]), field) for field in row["fields"]}
        return row, {re.sub(r"\W", "_", name): value for name, value in fields.items()}, self._legal(row, fields)

    def _legal(self, row, fields):
        for rule in row["constraints"]:
            value = fields[rule["field"]]
            if value not in rule["values"] if rule["operator"] == "one-of" else value == rule["value"]:
                return False
        if row["mnemonic"] == "BSTART.TEPL":
            return any(
                (op.get("mode"), op["function"]) == (fields["Mode"], fields["Function"]) for op in self.operations
            )
        if self.release != "0.58.3":
            return True
        # The official ASL adds these rules.
        if row["mnemonic"] == "HL.QMT":
            return not (fields["s"] and fields["r"])
        return row["mnemonic"] not in ("ESAVE", "ERCOV", "XB")


def _extract(word, field):
    digits = ["0"] * field["width"]
    for piece in field["pieces"]:
        end, value_end = len(word) - piece["instruction_lsb"], field["width"] - piece["value_lsb"]
        digits[value_end - piece["width"] : value_end] = word[end - piece["width"] : end].bin
    value = Bits("0b" + "".join(digits))
    return value.int if field["signedness"] == "signed" else value.uint
