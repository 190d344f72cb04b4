"""The words that stand for the values of fields. `a|b` prints as `a`, and either is accepted."""

from collections.abc import Iterable
from itertools import product

from tools.import_catalogs import catalogs
from tools.import_catalogs.published import Published

Table = dict[int, str]

_FLOATS = {0: "fd", 1: "fs"}
_FLOAT_SOURCES = {**_FLOATS, 2: "fh", 3: "fb"}
_UNSIGNED = {0: "ud", 1: "uw", 2: "uh", 3: "ub"}
_SIGNED = {0: "sd", 1: "sw", 2: "sh", 3: "sb"}
_INTEGERS = {**_UNSIGNED, **{code + 8: name for code, name in _SIGNED.items()}}


def _numbered(*words: str) -> Table:
    return dict(enumerate(words))


def _letters(*flags: str) -> Table:
    """The suffix for each combination of some one-bit fields, such as `.aqrl`."""
    joined = ("".join(chosen) for chosen in product(*(("", flag) for flag in flags)))
    return _numbered(*(letters and f".{letters}" for letters in joined))


def _conversions(sources: Table, destinations: Table) -> Table:
    return {
        source << 5 | code: f".{name}2{destinations.get(code, f'dt{code}')}"
        for source, name in sources.items()
        for code in range(32)
    }


def _sizes(codes: Iterable[int]) -> Table:
    return {code: f"{64 << code}B" if code < 4 else f"{64 << code >> 10}KB|{64 << code}B" for code in codes}


def _registers() -> dict[str, Table]:
    absolute = {number: f"{name}|r{number}" for name, number in catalogs.REGISTERS.items()}
    sources = absolute | {24 + n: f"{'tu'[n // 4]}#{n % 4 + 1}" for n in range(8)}
    return {"source_register": sources, "destination_register": sources | {30: "u", 31: "t"}}


def _modifiers(published: Published) -> dict[str, Table]:
    def arithmetic(last: str) -> Table:
        return _numbered(".sw", ".uw", last, "") if published.executed else _numbered("", ".sw", ".uw", last)

    return {
        "add_modifier": arithmetic(".neg"),
        "logic_modifier": arithmetic(".not"),
        "address_modifier": _numbered("", ".sw", ".uw", ".neg"),
        "test_modifier": _numbered("", ".sw", ".uw", ".not"),
        "compare_modifier": _numbered("", ".sw", ".uw", ""),
        "select_modifier": _numbered("", "", "", ".neg"),
    }


def _scalar_words(published: Published) -> dict[str, Table]:
    queue_moves = _letters("i", "e", "s", "r")
    return {
        "ordering": _letters("aq", "rl", "f"),
        "near_ordering": _letters("aq", "rl"),
        "store_ordering": _letters("rl", "f"),
        "float_type": {code: f".{name}" for code, name in _FLOAT_SOURCES.items()},
        "float_conversion": _conversions(_FLOAT_SOURCES, _FLOATS),
        "conversion_to_integer": _conversions(_FLOAT_SOURCES, _INTEGERS),
        "signed_conversion": _conversions(_SIGNED, _FLOATS),
        "unsigned_conversion": _conversions(_UNSIGNED, _FLOATS),
        "cache_level": {code: f".l{code + 1}" if code < 3 else f".m{code}" for code in range(32)},
        "queue_setup": {code: text for code, text in queue_moves.items() if "i" in text},
        "queue_control": {code: text for code, text in queue_moves.items() if "i" not in text},
        "queue_push": _letters("h", "e", "r"),
        "queue_pop": _letters("e", "r"),
        "system_register": {
            (row["ring"] or 0) << 12 | int(row["address"], 16): name
            for name, row in catalogs.system_registers(published).items()
        },
    }


def _block_words(published: Published) -> dict[str, Table]:
    operations = catalogs.tile_operations(published)
    masks = ["0000", "1000", "0100", "0010", "0001", "1100", "1110", "1111"]
    attributes = product(("", "trap"), ("", "atomic"), ("", "rl", "aq", "aqrl"), ("", "far"), ("", "dr"))

    def on_engine(engine: str) -> Table:
        return {row["mode"] << 5 | row["function"]: name for name, row in operations.items() if row["engine"] == engine}

    return {
        "transfer": {1: "|FALL", 2: "DIRECT", 3: "COND", 4: "CALL", 5: "IND", 6: "ICALL", 7: "RET"},
        "vector_operation": on_engine("VEC"),
        "special_function": on_engine("SFU"),
        "vector_size": _numbered("VS8", "VS16"),
        "data_type": {row["code"]: name for name, row in catalogs.data_types(published).items()} | {31: "DTYPE_NONE"},
        "layout": {code: name for name, code in catalogs.layouts(published).items()},
        "pad_value": _numbered("Zero|byte0", "Max|byte1", "Min|byte2", "Null|byte3"),
        "saturation": _numbered("", ", sat"),
        "canonicalization": _numbered("", ", canonicalize"),
        "control_attribute": _numbered(*(", ".join(filter(None, chosen)) for chosen in attributes)),
        "dimension": _numbered("lb0", "lb1", "lb2"),
        "source_tile": _numbered(*(f"{hand}#{age}" for hand in "tumn" for age in range(1, 17))),
        "hand": _numbered(*"tumn"),
        "last": _numbered("", ", last"),
        "PE_mask": _numbered(*(masks if published.executed else (f"{mask:04b}" for mask in range(16)))),
        "tile_size": _sizes(range(1, 11 if published.executed else 8)),
        "shared_tile_size": _sizes(range(1, 13 if published.executed else 8)),
        "branch_hint": _numbered("", "", "BR.unlikely, ", "BR.likely, "),
        "temperature": _numbered("TEMP.none", "TEMP.cool", "TEMP.warm", "TEMP.hot"),
        "trace_boundary": _numbered("TRACE.begin", "TRACE.end"),
    }


def spellings(published: Published) -> dict[str, Table]:
    return _registers() | _modifiers(published) | _scalar_words(published) | _block_words(published)
