"""Builds the catalogs of tile operations, data types, layouts and registers."""

from tools.import_catalogs.published import Published, Row

_REGISTER_NAMES = "zero sp a0 a1 a2 a3 a4 a5 a6 a7 ra s0 s1 s2 s3 s4 s5 s6 s7 s8 x0 x1 x2 x3"
REGISTERS = {name: number for number, name in enumerate(_REGISTER_NAMES.split())}

# The published JSON has the codes of the layouts, but only the official ASL has their names.
_LAYOUTS = {
    "NORM": 0,
    "ND2DN": 1,
    "ND2ZN": 3,
    "ND2NZ": 4,
    "DN2ND": 6,
    "DN2ZN": 8,
    "DN2NZ": 9,
    "ZN2ND": 17,
    "ZN2DN": 18,
    "ZN2NZ": 20,
    "ND2M32": 21,
    "ND2M16": 22,
    "ND2N8": 23,
    "M322ND": 24,
    "M162ND": 25,
    "N82ND": 26,
    "NZ2ND": 27,
    "NZ2DN": 28,
    "NZ2ZN": 30,
}

_IDENTITY_KEYS = ("encoding_abi", "encoding_projection_sha256", "release")

# Some published roles are whole descriptions. Each is shortened to the role of the first key here that it contains.
_ROLE_WORDS = {
    "ByteId": "byte-id",
    "row-group": "sort-width",
    "ascending": "direction",
    "orientation": "orientation",
    "diagonal": "diagonal",
    "zero point": "zero-point",
    "multiplier": "multiplier",
    "sequence start": "start",
    "posK": "position-k",
    "posM": "position-m",
    "comparison": "comparison",
    "saturation": "rounding-and-saturation",
    "selected by one": "source-true",
    "selected by zero": "source-false",
    "scalar": "scalar",
    "mask": "mask",
    "filter": "filter",
    "index destination": "index-destination",
    "old destination": "background",
    "destination": "destination",
    "index source": "indices",
    "broadcast": "broadcast",
    "left": "source-left",
    "right": "source-right",
    "source": "source",
}


def identity(published: Published) -> Row:
    """What the ISA note of an ELF file for the executed release says."""
    source = published.read_executed("pto-isa-0583-abi-vectors")
    return {key: source[key] for key in _IDENTITY_KEYS}


def _role(role: str) -> str:
    return role if " " not in role else next(short for words, short in _ROLE_WORDS.items() if words in role)


def tile_operations(published: Published) -> Row:
    return {
        row["name"]: {
            "family": row["family"],
            "engine": row["engine"],
            "mode": row.get("mode", 0),
            "function": row["function"],
            "group": row["classification"],
            "operands": {operand["field"]: _role(operand["role"]) for operand in row["operands"]},
            "attributes": row["datr_contract"]["allowed_nonzero_fields"],
            "pad_field": row["datr_contract"]["pad_union"],
        }
        for row in published.read("tile-operations")["operations"]
    }


def data_types(published: Published) -> Row:
    return {
        row["name"]: {
            "code": row["code"],
            "kind": row["class"].removeprefix("packed-"),
            "bits": row["storage_bits"],
            "lanes": row["lanes_per_storage"],
        }
        for row in published.read_executed("hardware-conformance-profile")["data_types"]
    }


def layouts(published: Published) -> dict[str, int]:
    names = {code: name for name, code in _LAYOUTS.items()}
    return {names[code]: code for code in published.allowed("B.DATR", "Layout")}


def system_registers(published: Published) -> Row:
    catalog = published.read_executed("system-registers")
    behaviours = {name: group["id"] for group in catalog["behavior_classes"] for name in group["registers"]}
    return {
        row["name"]: {
            "address": f"{int(row.get('address') or row['low_index'], 16):#05x}",
            "access": row["access"],
            "banked": row["scope"] != "base",
            "ring": row.get("fixed_context"),
            "behaviour": behaviours[row["name"]],
        }
        for row in catalog["registers"]
    }
