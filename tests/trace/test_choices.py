"""Where the ISA leaves the outcome open, every legal one passes, and no other."""

import random
from contextlib import suppress
from itertools import permutations, product

import numpy as np
import pytest

from ptoref.machine.records import Lane
from ptoref.trace.comparison import swaps
from tests.programs import dimensions, tload, tstore
from tests.trace.samples import WAIVERS, machine_for, trace_of, verdict, without

TARGET = 0x500
GPR = {"a0": 0x100, "a1": 0x200, "a2": 0x300, "a3": TARGET}
LOAD_TARGET = tload("U16", 1, 2, "a3", "zero", 128)
READ = "C.BSTART.STD\n lhui [a3, 0], ->a4\n"
SCATTER = f"""
    {tload("U16", 1, 4, "a0", "zero", 128)} {tload("U16", 1, 4, "a1", "zero", 128)}
    BSTART.MSCATTER U16\n {dimensions(4, 1, 4)} B.IOR [a3]\n B.IOT t#2, t#1, mask=1111, last\n BSTOP
"""
SWAP = f"""
    {"".join(tload("U16", 1, 4, base, "zero", 128) for base in ("a0", "a1", "a2"))}
    BSTART.MGATHER.CAS U16\n {dimensions(4, 1, 4)} B.IOR [a3]
    B.IOT t#3, t#2, mask=1111\n B.IOT t#1, mask=1111, last, ->t<128B>\n BSTOP
"""


def halves(*values):
    return np.array(values, "<u2").tobytes()


def scatter(then):
    memory = {0x100: halves(0x1101, 0x2202, 0x3303, 0x4404), 0x200: halves(0, 0, 2, 0)}
    return machine_for(SCATTER + then, gpr=GPR, memory=memory)


def undecided(machine, dialect="ptoref"):
    """The machine's trace, as release 0.1.0 wrote it: without the outcome of the race."""
    records = trace_of(machine, dialect)
    for record in records:
        with suppress(ValueError):
            record.get("stores", []).remove({"addr": TARGET, "data": "0444"})
    return records


def passes_undecided(machine, records):
    return verdict(machine, records, unchecked="races").passed


def loading(record, value):
    return record | {"mem_rdata": value, "wb_data": value}


@pytest.mark.parametrize("dialect", ["ptoref", "pycircuit"])
@pytest.mark.parametrize("value", [0x1101, 0x2202, 0x4404, 0x3303, 0x1102, 0])
def test_a_scalar_load_shows_who_won_a_scatter(dialect, value):
    *start, last = undecided(scatter(READ), dialect)
    report = verdict(scatter(READ), [*start, loading(last, value)], unchecked=WAIVERS[dialect] + ",races")
    assert report.passed == (value in (0x1101, 0x2202, 0x4404))


def test_two_loads_must_show_the_same_winner():
    then = READ + "lhui [a3, 0], ->a5"
    *start, first, second = undecided(scatter(then))
    assert passes_undecided(scatter(then), [*start, loading(first, 0x2202), loading(second, 0x2202)])
    assert not passes_undecided(scatter(then), [*start, loading(first, 0x2202), loading(second, 0x4404)])


def test_the_bytes_of_one_element_come_from_one_lane():
    then = "C.BSTART.STD\n lbui [a3, 0], ->a4\n lbui [a3, 1], ->a4"
    *start, low, high = undecided(scatter(then))
    assert passes_undecided(scatter(then), [*start, loading(low, 2), loading(high, 0x22)])
    assert not passes_undecided(scatter(then), [*start, loading(low, 2), loading(high, 0x44)])


@pytest.mark.parametrize("store", ["C.BSTART.STD\n shi a0, [a3, 0]\n", tstore("U16", "t#1", "a3", "zero")])
def test_a_later_store_ends_the_race(store):
    *start, last = undecided(scatter(store + READ))
    assert passes_undecided(scatter(store + READ), [*start, last])
    assert not passes_undecided(scatter(store + READ), [*start, loading(last, 0x2202)])


GATHER = f"BSTART.MGATHER U16\n {dimensions(4, 1, 4)} B.IOR [a3]\n B.IOT t#1, mask=1111, last, ->t<128B>\n BSTOP"
SHARED = f"BSTART.TLOAD U16\n {dimensions(2, 1, 2)} B.IOR [a3]\n B.IOS mask=1111, ->S0<128B>\n BSTOP"


@pytest.mark.parametrize("load", [LOAD_TARGET, GATHER, SHARED], ids=["TLOAD", "MGATHER", "shared"])
def test_a_tile_shows_who_won(load):
    def passes(value, header_twice=False):
        *start, last = undecided(scatter(load))
        tile = last["tiles"][0] | {"data": last["tiles"][0]["data"].replace("0444", halves(value).hex())}
        echo = [without(last, "tiles") | {"next_pc": last["pc"]}] * header_twice
        return passes_undecided(scatter(load), [*start, *echo, last | {"tiles": [tile]}])

    assert passes(0x1101) and passes(0x2202, header_twice=True)
    assert not passes(0x3303)


def test_the_scatter_itself_may_show_who_won():
    def passes(stored, loaded):
        *start, block, header, last = undecided(scatter(READ))
        assert verdict(scatter(READ), [*start, block, header, last]).missing == {"races": 1}
        block["stores"] = [{"addr": TARGET, "data": halves(stored, 0x3303).hex()}]
        return verdict(scatter(READ), [*start, block, header, loading(last, loaded)]).passed

    assert passes(0x1101, 0x1101)
    assert not passes(0x1101, 0x2202) and not passes(7, 7)


def outcomes(start, expected, replacement):
    """What each lane finds, and what is left, for every order."""
    results = set()
    for order in permutations(range(len(expected))):
        held, found = start, [0] * len(expected)
        for lane in order:
            found[lane], held = held, replacement[lane] if held == expected[lane] else held
        results.add((tuple(found), held))
    return results


def test_the_possible_outcomes_of_swaps_are_those_of_all_orders():
    chance, matches = random.Random(5), machine_for().state.call.swap_matches
    for _ in range(150):
        expected, replacement = ([chance.randrange(3) for _ in range(4)] for _ in range(2))
        group = [Lane(n, 0, 1, replacement[n], expected[n]) for n in range(4)]
        legal = outcomes(0, expected, replacement)
        assert swaps.possible_ends(group, 0, matches) == {end for _, end in legal}
        possible = {found for found in product(range(3), repeat=4) if swaps.order_that_finds(group, found, 0, matches)}
        assert possible == {found for found, _ in legal}


def test_the_order_follows_the_rule_that_it_is_given():
    group = [Lane(0, 0, 1, 5, 9), Lane(1, 0, 1, 6, 9)]
    assert swaps.order_that_finds(group, [6, 0], 0, lambda held, expected: held == expected) is None
    assert swaps.order_that_finds(group, [6, 0], 0, lambda held, expected: held < expected) == group[::-1]


def test_swaps_that_share_an_address():
    expected, replacement = (0, 0, 1, 2), (1, 2, 3, 0)
    legal = outcomes(0, expected, replacement)

    def swap():
        return machine_for(SWAP + READ, gpr=GPR, memory={0x200: halves(*expected), 0x300: halves(*replacement)})

    *start, block, header, last = trace_of(swap())

    def passes(found, end):
        tiles = [block["tiles"][0] | {"data": halves(*found).hex()}]
        stores = [{"addr": TARGET, "data": halves(end).hex()}]
        return verdict(swap(), [*start, block | {"tiles": tiles, "stores": stores}, header, loading(last, end)]).passed

    assert len(legal) > 5
    for found, end in legal:
        assert passes(found, end) and not passes(found, end ^ 1)
    assert not passes((0, 0, 0, 0), 1)  # Two lanes both won.
    blind = [without(record, "tiles", "stores") for record in (*start, block, header)]
    ends = {end for end in range(5) if verdict(swap(), [*blind, loading(last, end)], unchecked="tiles,stores").passed}
    assert ends == {end for _, end in legal}


def test_the_time_is_taken_from_the_trace():
    text = "BSTART.SYS\n ssrget TIME, ->a0\n addi a0, 1, ->a1\n ssrget VERSION, ->a2"
    start, time, add, version = trace_of(machine_for(text))
    time |= {"wb_data": 5000}
    report = verdict(machine_for(text), [start, time, add | {"wb_data": 5001}, version])
    assert report.passed and report.followed == {"timer reads": 1}
    assert not verdict(machine_for(text), [start, time, add, version]).passed
    assert not verdict(machine_for(text), [start, time | {"wb_rd": 9}, add, version]).passed
    assert not verdict(machine_for(text), [start, time, add | {"wb_data": 5001}, version | {"wb_data": 9}]).passed


def test_a_pending_timer_is_one_of_two_values():
    text = "BSTART.SYS\n addi zero, 99, ->a0\n ssrset a0, 0xf21\n ssrget 0xf08, ->a1"
    *start, last = trace_of(machine_for(text))
    assert [value for value in range(5) if verdict(machine_for(text), [*start, last | {"wb_data": value}]).passed] == [
        0,
        2,
    ]


def test_device_reads_are_taken_from_the_trace():
    text = "C.BSTART.STD\n lui 0x10000, ->a0\n lbi [a0, 4], ->a1"
    *start, last = trace_of(machine_for(text))
    records = [*start, last | {"mem_rdata": 0x80, "wb_data": -128}]

    def with_devices():
        machine = machine_for(text)
        machine.attach_devices()
        return machine

    assert verdict(with_devices(), records).followed == {"device reads": 1}
    assert verdict(with_devices(), records).passed
    assert verdict(machine_for(text), records, volatile=[range(0x10000004, 0x10000005)]).passed
    assert verdict(machine_for(text), records).difference.field == "wb_data"
    assert verdict(with_devices(), [*start, loading(last, 0x80)]).difference.field == "wb_data"


def test_only_the_bytes_of_a_device_register_are_volatile():
    def passes(offset, value, **options):
        text = f"C.BSTART.STD\n lui 0x10000, ->a0\n lwi [a0, {offset}], ->a1"
        *start, last = trace_of(machine_for(text))
        machine = machine_for(text, memory=options.pop("memory", {}))
        machine.attach_devices()
        return verdict(machine, [*start, loading(last, value)], **options).passed

    assert passes(4, 7) and not passes(64, 7)
    assert not passes(4, 7, memory={0x10000000: bytes(8)})
    assert passes(64, 7, volatile=[range(0x10000040, 0x10000041)])
    assert not passes(64, 0x107, volatile=[range(0x10000040, 0x10000041)])


@pytest.mark.parametrize(("times", "passes"), [((5, 5), True), ((5, 1000), True), ((1000, 5), False)])
def test_time_does_not_run_backwards(times, passes):
    text = "BSTART.SYS\n ssrget CYCLE, ->a0\n ssrget TIME, ->a1"
    start, *reads = trace_of(machine_for(text))
    report = verdict(machine_for(text), [start, *(r | {"wb_data": t} for r, t in zip(reads, times, strict=True))])
    assert report.passed == passes and (passes or "backwards" in report.difference.detail)


@pytest.mark.parametrize(
    ("before", "pending", "after", "passes"),
    [(10, 0, 20, True), (10, 2, 120, True), (120, 2, 130, True), (120, 0, 130, False), (10, 2, 20, False)],
)
def test_the_pending_timer_agrees_with_the_time(before, pending, after, passes):
    text = "BSTART.SYS\n addi zero, 99, ->a0\n ssrset a0, 0xf21\n ssrget TIME, ->a1\n ssrget 0xf08, ->a2\n"
    text += "ssrget TIME, ->a3"
    records = trace_of(machine_for(text))
    for record, value in zip(records[-3:], (before, pending, after), strict=True):
        record["wb_data"] = value
    assert verdict(machine_for(text), records).passed == passes


def test_a_later_store_does_not_hide_a_wrong_one():
    records = trace_of(machine_for())
    block = next(record for record in records if record.get("stores"))
    block["stores"].insert(0, {"addr": block["stores"][0]["addr"], "data": "ee"})
    assert verdict(machine_for(), records).difference.field == "stores"


def test_each_lane_that_collides_may_be_listed_but_no_other_value():
    def with_stores(*values):
        *start, block = trace_of(scatter(""))
        stores = [{"addr": TARGET, "data": halves(value).hex()} for value in values]
        return verdict(scatter(""), [*start, block | {"stores": [*stores, {"addr": TARGET + 2, "data": "0333"}]}])

    assert with_stores(0x4404, 0x1101, 0x2202) and not with_stores(0x7777, 0x2202)


def test_lanes_that_all_collide_must_still_store():
    def machine():
        return machine_for(SCATTER, gpr=GPR, memory={0x100: halves(7, 7, 7, 7)})

    *start, block = trace_of(machine())
    assert verdict(machine(), [*start, block])
    assert verdict(machine(), [*start, block | {"stores": []}]).missing == {"races": 1}


def test_a_time_that_is_discarded_bounds_nothing():
    text = "BSTART.SYS\n addi zero, 1, ->a0\n ssrget TIME, ->zero\n ssrget TIME, ->a1"
    *start, last = trace_of(machine_for(text))
    assert verdict(machine_for(text), [*start, last | {"wb_data": 0}])
