"""Once it is warm, the C library checks commits against a forecast, without waiting for the model's process.

Each verdict must still come from the call that caused it, and be the one that the model gives.
"""

import os
import random
import signal
from ctypes import byref

import pytest

from tests.c.library import Commit, check, commit_of, contents, opened, report
from tests.c.test_interface import newest_child
from tests.trace.samples import PROGRAM, machine_for, save_program, trace_of, without

# The sample's scalar instructions and commands, over and over, and then its tiles.
LONG = PROGRAM.replace("C.BSTART.STD\n        hl.ldip", "again: C.BSTART.STD\n hl.ldip")
LONG = LONG.replace(
    "FEXIT [s0 ~ s2], sp!, 32",
    "FEXIT [s0 ~ s2], sp!, 32\n C.BSTART COND, again\n addi a7, 1, ->t\n sbi t#1, [a2, 40]\n lbi [a2, 41], ->s8\n"
    "addi t#1, 0, ->a7\n setc.nei a7, 60",
)
THIN = "insn,next_pc,memory,frames,slot-writes,queues,flags,tiles,stores,writes"
PLAIN_HEADER = 0x0800  # The thin port shows it twice.
WARM = 400  # commits, after which the shim answers


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    machine_for(backend="auto", specialise="routines").run()  # The model loads that code from the cache.
    return [*save_program(tmp_path_factory.mktemp("program"), LONG)[:-2], "--json"]


@pytest.fixture(scope="module")
def records():
    return trace_of(machine_for(LONG))


def outcome(c, words, records):
    """The number of the first call that fails, the final status, and the report."""
    with opened(c, *words) as model:
        failed = next((n for n, record in enumerate(records) if check(c, model, record)), None)
        return failed, c.ptoref_finish(model), report(c, model)


def in_python(c, words, records):
    return outcome(c, [*words, "--backend", "python"], records)


def thin(records):
    """The commits as a port with few signals shows them."""
    for n, record in enumerate(records):
        (write,) = record["writes"] if len(record.get("writes", ())) == 1 else [None]
        shown = {"wb_valid": 1, "wb_rd": write["rd"], "wb_data": write["data"]} if write else {}
        if record["insn"] == PLAIN_HEADER:
            yield {"pc": record["pc"]}
        if n % 3 == 2 and "writes" not in record:
            yield {"pc": record["pc"], "slot": 1}
        elif len(record.get("accesses", ())) == 3:  # a frame
            yield {"pc": record["pc"], "slot": n % 2}
        else:
            yield {key: record[key] for key in ("pc", "wb_valid", "wb_rd", "wb_data")} | shown


def test_checks_go_on_from_the_forecast_but_finishing_needs_the_model(c, words, records):
    with opened(c, *words) as model:
        assert not any(check(c, model, record) for record in records[:WARM])
        os.kill(newest_child(), signal.SIGKILL)
        assert not any(check(c, model, record) for record in records[WARM : WARM + 30])
        assert c.ptoref_finish(model) == 2


def test_steps_from_the_forecast_give_the_records_of_the_trace(c, words, records):
    with opened(c, *words) as model:
        commits = [Commit(trap_valid=1, tile_count=9) for _ in records]
        assert {c.ptoref_step(model, byref(commit)) for commit in commits} == {1} and c.ptoref_finish(model) == 0
        assert list(map(contents, commits)) == [
            contents(commit_of(each | {"seq": n})) for n, each in enumerate(records)
        ]


def test_a_whole_port_and_a_thin_one_are_counted_alike(c, words, records):
    for options, given in ((words, records), ([*words, "--unchecked", THIN], list(thin(records)))):
        assert (found := outcome(c, options, given)) == in_python(c, options, given) and found[:2] == (None, 0)


def test_a_header_may_not_come_three_times(c, words, records):
    given = list(thin(records))
    at = next(n for n in range(WARM, len(given)) if given[n]["pc"] == given[n - 1]["pc"])
    assert outcome(c, [*words, "--unchecked", THIN], [*given[: at + 1], *given[at:]])[:2] == (at + 1, 1)


def changes(record):
    """Copies of the record, each of which is wrong in one field."""
    counted = ["pc", "insn", "len", "next_pc", "flags", "wb_valid", "mem_valid", "trap_valid"]
    counted += ["wb_rd", "wb_data"] * record["wb_valid"]
    counted += [
        "mem_is_store",
        "mem_addr",
        "mem_size",
        "mem_wdata" if record["mem_is_store"] else "mem_rdata",
    ] * record["mem_valid"]
    yield from (record | {key: record[key] ^ 1} for key in counted)
    yield record | {"interrupt": 1}
    yield record | {"stores": [{"addr": 0, "data": "00"}]}
    for name in record.keys() & {"writes", "accesses"}:
        *others, last = record[name]
        yield from (without(record, name), record | {name: [*others, last | {"data": last["data"] ^ 1}]})


@pytest.mark.parametrize("count", [4, pytest.param(150, marks=pytest.mark.slow)])
def test_a_difference_fails_its_own_call(c, words, records, count):
    wrong = [(n, change) for n in range(WARM, WARM + 15) for change in changes(records[n])]
    for n, change in random.Random(14).sample(wrong, count):
        given = [*records[:n], change, *records[n + 1 :]]
        assert (found := outcome(c, words, given)) == in_python(c, words, given) and found[:2] == (n, 1), change


def test_a_load_that_misses_another_agents_write_fails_its_own_call(c, words, records):
    load = next(n for n in range(WARM + 100, len(records)) if records[n]["mem_addr"] == 0x21029)
    with opened(c, *words) as model:
        assert not any(check(c, model, record) for record in records[: load - 1])
        assert c.ptoref_agent_write(model, 0x21029, b"M", 1) == 0
        assert [check(c, model, record) for record in records[load - 1 : load + 1]] == [0, 1]
