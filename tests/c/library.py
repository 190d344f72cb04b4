"""ptoref.h through ctypes. The fields are read from the header, so the tests hold the model's layout to it."""

import ctypes
import re
from contextlib import contextmanager
from ctypes import c_char_p, c_uint64, c_void_p

from ptoref.c import build
from ptoref.isa import load as load_isa

HEADER = re.sub(r"/\*.*?\*/", "", (build.INCLUDE / "ptoref.h").read_text(), flags=re.S)
CODES = {name: each.code for name, each in load_isa().data_types.items()}


def _structure(name):
    body = re.search(rf"struct ptoref_{name} {{(.*?)}}", HEADER, re.S)[1]
    return type(name, (ctypes.Structure,), {"_fields_": [(each, c_uint64) for each in re.findall(r"(\w+)[,;]", body)]})


Commit, Tile = _structure("commit"), _structure("tile")
LISTS = {
    "writes": ("write_count", _structure("write")),
    "accesses": ("access_count", _structure("access")),
    "tiles": ("tile_count", Tile),
    "stores": ("store_count", _structure("store")),
}


def load():
    library = ctypes.CDLL(str(build.library(is_shared=True)))
    for result, name, parameters in re.findall(r"^(\S.*?)(ptoref_\w+)\((.*?)\);", HEADER, re.S | re.M):
        function, result = getattr(library, name), result.rpartition("\n")[2]
        function.argtypes = [c_void_p if "*" in each else c_uint64 for each in parameters.split(",")]
        function.restype = c_char_p if "char" in result else c_void_p if "*" in result else ctypes.c_int
    return library


def try_open(c, *words):
    return c.ptoref_open(len(words), (c_char_p * len(words))(*(str(word).encode() for word in words)))


@contextmanager
def opened(c, *words):
    model = try_open(c, *words)
    assert model, report(c, None)
    try:
        yield model
    finally:
        c.ptoref_close(model)


def report(c, model):
    return c.ptoref_report(model).decode()


def entry_of(kind, entry, keep):
    if isinstance(entry["data"], str):
        keep.append(data := ctypes.create_string_buffer(bytes.fromhex(entry["data"])))
        entry = {"length": len(data) - 1} | entry | {"data": ctypes.addressof(data)}
    return kind(
        **entry
        | ({"dtype": CODES[entry["dtype"]], "pes": sum(1 << pe for pe in entry["pes"])} if "dtype" in entry else {})
    )


def commit_of(record):
    """A trace record as a ptoref_commit."""
    flags = {"interrupt_valid": "interrupt" in record, "block_tag_valid": "block_tag" in record}
    commit = Commit(**{key: value for key, value in (flags | record).items() if isinstance(value, int)})
    commit.keep = []
    for name, (count, kind) in LISTS.items():
        if isinstance(entries := record.get(name), list):
            commit.keep.append(array := (kind * len(entries))(*(entry_of(kind, each, commit.keep) for each in entries)))
            setattr(commit, name, ctypes.addressof(array))
            setattr(commit, count, record.get(count, len(entries)))
    return commit


def contents(commit):
    """A structure's fields, with the data that its pointers lead to, so that two can be compared."""
    found = {name: getattr(commit, name) for name, _ in commit._fields_}
    if "length" in found:
        found["data"] = ctypes.string_at(commit.data, commit.length)
    for name, (count, kind) in LISTS.items() if isinstance(commit, Commit) else ():
        found[name] = (
            [contents(each) for each in (kind * found[count]).from_address(found[name])] if found[count] else []
        )
    return found


def check(c, model, record):
    return c.ptoref_check(model, ctypes.byref(commit_of(record)))
