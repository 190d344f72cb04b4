"""Compiled code writes and matches the tiles and stores of blocks, and passes nothing that Python would fail."""

import json
import random
from contextlib import suppress

import numpy as np
import pytest

import ptoref
from ptoref.gen import Options, generate
from ptoref.trace.comparison.run import Comparison
from tests.programs import dimensions, tload, tstore
from tests.trace.samples import lines_of, machine_for, trace_of, without
from tests.trace.test_compiled import ON_TIER, on_both_tiers, written

INDICES = {"apart": [12, 0, 4, 20], "colliding": [4, 0, 4, 4]}
BLOCKS = f"""
    C.BSTART.STD; lui 32, ->a1; lui 33, ->a2; lui 34, ->a4; addi zero, 24, ->a3
    {tload("FP32", 2, 4, "a1", "a3", 128)}
    {tstore("FP32", "t#1", "a2", "a3")}
    {tload("S4X2", 3, 5, "a1", "a3", 128)}
    {tload("U64", 2, 2, "a1", "a3", 128)}
    {tload("FP16", 2, 8, "a1", "a3", 128)}
    BSTART.VEC TMUL, FP16; {dimensions(8, 2, 8)} B.IOT t#1, t#1, mask=1100, last, ->u<128B>
    {tload("U32", 1, 4, "a1", "a3", 128)}
    {tload("U32", 1, 4, "a4", "a3", 128)}
    BSTART.MSCATTER U32; C.B.DIMI 4, ->LB0; B.IOR [a2]; B.IOT t#2, t#1, mask=1111, last
    BSTART.MGATHER.CAS U32; C.B.DIMI 4, ->LB0; B.IOR [a2]; B.IOT t#1, t#2, mask=1111
    B.IOT t#1, mask=1111, last, ->u<128B>
    C.BSTART.STD; lwi [a2, 4], ->a6; C.BSTOP
"""


def memory(indices="apart"):
    return {0x20000: random.Random(1).randbytes(128), 0x22000: np.array(INDICES[indices], np.uint32)}


@pytest.fixture(scope="module")
def good():
    return trace_of(machine_for(BLOCKS, memory=memory()))


@pytest.fixture
def in_python(monkeypatch):
    """The lines of the commits that a machine with compiled code has left to the full comparison."""
    lines, take = [], Comparison.take

    def noting(comparison, commit, step=None):
        lines.extend([commit.line] * (comparison.machine.specialise != "never"))
        take(comparison, commit, step)

    monkeypatch.setattr(Comparison, "take", noting)
    return lines


def report_on(tmp_path, lines, indices="apart", **options):
    """The report or the error, which must be the same with compiled code as without."""

    def check(machine):
        try:
            return ptoref.check_trace(machine, tmp_path / "t", **options)
        except ptoref.PtorefError as error:
            return str(error)

    (tmp_path / "t").write_text(lines)
    return on_both_tiers(check, BLOCKS, memory=memory(indices))


def with_entries(records, name, change):
    return [each | {name: change(each[name])} if name in each else each for each in records]


def in_single_bytes(stores):
    data = [(each["addr"], bytes.fromhex(each["data"])) for each in stores]
    return [{"data": f"{byte:02X}", "addr": hex(address + n)} for address, run in data for n, byte in enumerate(run)]


def by_code(tiles):
    return [without(each, "pes") | {"dtype": ptoref.isa.load().data_types[each["dtype"]].code} for each in tiles]


@pytest.mark.parametrize("indices", INDICES)
def test_writing(indices):
    (result,), lines, _ = on_both_tiers(written, BLOCKS, memory=memory(indices))
    assert result.passed and lines.count('"tiles"') == 10


def test_more_data_than_the_buffers_hold(tmp_path, in_python):
    def machine():
        return machine_for(text, memory={0x20000: matrix}, **ON_TIER["routines"])

    copy = tload("U8", 256, 256, "a1", "a3", 65536) + tstore("U8", "t#1", "a2", "a3")
    text = "C.BSTART.STD; lui 32, ->a1; lui 64, ->a2; addi zero, 300, ->a3\n" + 20 * copy
    matrix = np.random.default_rng(2).integers(256, size=(256, 300), dtype=np.uint8)
    stores = [{"addr": 0x40000 + 300 * n, "data": row[:256].tobytes().hex()} for n, row in enumerate(matrix)]
    assert ptoref.write_trace(machine(), tmp_path / "t").passed
    records = list(map(json.loads, (tmp_path / "t").read_text().splitlines()))
    assert [each["stores"] for each in records if "stores" in each] == 20 * [stores]
    assert [tile["data"] for each in records for tile in each.get("tiles", ())] == 20 * [
        matrix[:, :256].tobytes().hex()
    ]
    assert ptoref.check_trace(machine(), tmp_path / "t").compared["bytes stored from tiles"] == 20 * 65536
    assert in_python == [1]


SPELLINGS = {
    "ours": lines_of,
    "with spaces": lambda good: "".join(json.dumps(each) + "\n" for each in good),
    "sorted keys": lambda good: "".join(json.dumps(each, sort_keys=True) + "\n" for each in good),
    "single bytes": lambda good: lines_of(with_entries(good, "stores", in_single_bytes)),
    "type codes": lambda good: lines_of(with_entries(good, "tiles", by_code)),
    "empty lists": lambda good: lines_of({"tiles": [], "stores": []} | each for each in good),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_only_the_first_record_is_left_to_python(spelling, good, tmp_path, in_python):
    assert report_on(tmp_path, SPELLINGS[spelling](good)).compared["tiles"] == 8
    assert in_python == [1]


@pytest.mark.parametrize("lists", ["tiles", "stores", "tiles,stores"])
def test_lists_that_are_left_out(lists, good, tmp_path, in_python):
    lines = lines_of(without(each, *lists.split(",")) for each in good)
    assert report_on(tmp_path, lines, unchecked=lists)
    assert len(in_python) == 1 + len(lists.split(","))
    assert sorted(report_on(tmp_path, lines).missing) == sorted(lists.split(","))


@pytest.mark.parametrize("spell", [str, float, hex])
def test_pes_may_be_spelt_as_any_number(spell, good, tmp_path):
    def spelt(tiles):
        return [tile | {"pes": list(map(spell, tile["pes"]))} for tile in tiles]

    assert report_on(tmp_path, lines_of(with_entries(good, "tiles", spelt))).compared["tiles"] == 8


def test_colliding_lanes_follow_the_trace(tmp_path):
    records = trace_of(machine_for(BLOCKS, memory=memory("colliding")))
    assert report_on(tmp_path, lines_of(records), "colliding").followed
    assert report_on(tmp_path, lines_of(without(each, "stores") for each in records), "colliding", unchecked="stores")


def flipped(data, bit):
    return f"{int(data, 16) ^ 1 << bit % (4 * len(data)):0{len(data)}x}"


def spoilt_entries(entry):
    """Wrong copies of a tile or a store. Only bit 0 of a byte is flipped, as a 4-bit row's spare nibble may differ."""
    data = entry["data"]
    yield from (entry | {"data": flipped(data, bit)} for bit in (0, -8, 8 * (len(data) // 4)))
    yield from (entry | {"data": each} for each in (data[:-2], data + "00", data[:-1], "", "x" + data[1:]))
    yield from (entry | {key: entry[key] + 1} for key in ("rows", "columns", "addr") if key in entry)
    yield from (without(entry, key) for key in entry if key != "pes")
    if "dtype" in entry:
        yield from (entry | {"dtype": each} for each in ("S32", 31, 32 + by_code([entry])[0]["dtype"], "nothing"))
        yield from (entry | {"pes": each} for each in ([], entry["pes"][1:], [*entry["pes"], 3]))
        yield entry | {"rows": entry["columns"] * entry["rows"], "columns": 1}


def spoilt_lists(entries):
    yield from ([], entries[1:], entries[:-1], [*entries, entries[0] | {"data": flipped(entries[0]["data"], 0)}])
    for n in {0, len(entries) - 1}:
        yield from ([*entries[:n], each, *entries[n + 1 :]] for each in spoilt_entries(entries[n]))


def spoilt_traces(good):
    for n, record in enumerate(good):
        for name in ("tiles", "stores"):
            others = [each[name] for each in good if each.get(name) and each[name] != record.get(name)]
            lists = [*spoilt_lists(record[name]), others[0]] if record.get(name) else [others[0]] * (n % 3 == 0)
            yield from (((n, name, each), [*good[:n], record | {name: each}, *good[n + 1 :]]) for each in lists)


def test_no_changed_tile_or_store_passes(good, tmp_path):
    for case, records in spoilt_traces(good):
        (tmp_path / "t").write_text(lines_of(records))
        machine = machine_for(BLOCKS, memory=memory(), **ON_TIER["routines"])
        with suppress(ptoref.InputError):
            assert not ptoref.check_trace(machine, tmp_path / "t"), case


@pytest.mark.parametrize("count", [30, pytest.param(None, marks=pytest.mark.slow)])
def test_any_changed_tile_or_store_fails_as_in_python(count, good, tmp_path):
    cases = list(spoilt_traces(good))
    random.Random(3).shuffle(cases)
    for case, records in cases[:count]:
        report = report_on(tmp_path, lines_of(records))
        assert isinstance(report, str) or report.status == 1, case


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"tiles": [', '"tiles": [], "tiles": ['),
        ('"rows": ', '"data": "00", "rows": '),
        ('"trap_valid": 0', '"trap_valid": 1, "trap_valid": 0'),
        ("]}]", "]},]"),
        ("]}]", "]}"),
        ('"}, {"addr"', '"} {"addr"'),
    ],
)
def test_damaged_lists_are_refused(old, new, good, tmp_path):
    first, rest = SPELLINGS["with spaces"](good).split("\n", 1)
    assert old in rest and isinstance(report_on(tmp_path, f"{first}\n{rest.replace(old, new)}"), str)


def test_a_tag_that_is_used_again_is_noticed(good, tmp_path):
    """The second block shows all its results, so it would match if its tag went unseen."""
    first, second, *_ = (n for n, each in enumerate(good) if "tiles" in each)
    records = list(good)
    records[first] = without(good[first], "tiles") | {"block_tag": 7}
    records[second] = good[second] | {"block_tag": 7}
    records.insert(second + 1, {"type": "late", "block_tag": 7, "tiles": good[first]["tiles"]})
    assert "used again" in report_on(tmp_path, lines_of(records)).difference.detail


def test_templates_are_not_shared_by_checks_that_read_differently(good, tmp_path):
    lines = lines_of(each | {"extra": 1} if n else each for n, each in enumerate(good))
    assert report_on(tmp_path, lines)
    assert report_on(tmp_path, lines, columns="extra=trap_valid") != report_on(tmp_path, lines)


@pytest.mark.parametrize("count", [3, pytest.param(40, marks=pytest.mark.slow)])
def test_a_changed_bit_in_a_generated_program(count, tmp_path):
    def machine(options):
        fresh = ptoref.Machine(**options)
        fresh.load(program.code)
        return fresh

    chance = random.Random(4)
    for index in range(count):
        program = generate(5, Options(length=4), index=index)
        records = trace_of(machine(ON_TIER["never"]))
        entries = [entry for each in records for name in ("tiles", "stores") for entry in each.get(name, ())]
        for entry in chance.sample(entries, min(len(entries), 3)):
            right, entry["data"] = entry["data"], flipped(entry["data"], 8 * chance.randrange(1 << 16))
            (tmp_path / "t").write_text(lines_of(records))
            plain, compiled = (ptoref.check_trace(machine(options), tmp_path / "t") for options in ON_TIER.values())
            assert compiled == plain, index
            entry["data"] = right
