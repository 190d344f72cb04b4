"""Whatever is done to a good trace, the check fails, and at that record."""

import copy
import random

import pytest

from ptoref.trace import checker
from tests.trace.samples import DIALECTS, PROGRAM, machine_for, trace_of, verdict

FAULTING = PROGRAM + "lwi [a4, 0], ->a7"
GUARDS = {
    "wb_valid": ("wb_rd", "wb_data"),
    "dst0_valid": ("dst0_value", "dst0_data"),
    "mem_valid": ("mem_addr", "mem_size", "mem_is_store", "mem_is_load"),
    "trap_valid": ("trap_cause", "traparg0"),
}
BOOLEANS = ("_valid", "is_store", "is_load")


def compared_values(record):
    """The path to each."""
    keys = ["pc", "insn", "len", "next_pc", "flags", *GUARDS]
    keys += [key for guard, guarded in GUARDS.items() if record.get(guard) for key in guarded]
    keys += [f"{name}_data" for name in ("src0", "src1", "dst") if record.get(f"{name}_valid") and "dst_reg" in record]
    if record["mem_valid"]:
        keys.append(
            "mem_wdata"
            if record.get("mem_is_store", record["mem_wdata"] or not record.get("wb_valid"))
            else "mem_rdata"
        )
    yield from ((key,) for key in keys if key in record)
    for name in ("writes", "accesses", "tiles", "stores"):
        yield from ((name, n, key) for n, entry in enumerate(record.get(name, ())) for key in entry)


def changed(record, path, chance):
    record = holder = copy.deepcopy(record)
    for key in path[:-1]:
        holder = holder[key]
    key, value = path[-1], holder[path[-1]]
    if key == "dtype":
        holder[key] = "S32"
    elif isinstance(value, str):
        holder[key] = f"{int(value, 16) ^ 1 << chance.randrange(4 * len(value)):0{len(value)}x}"
    else:
        holder[key] ^= 1 << chance.randrange(
            1 if key.endswith(BOOLEANS) else 16 if key == "insn" else chance.choice([3, 64])
        )
    if key == "dst0_valid":
        record["dst0_kind"] = 1
    return record


def has_effect(record):
    return any(record.get(key) for key in (*GUARDS, "writes", "tiles", "stores"))


@pytest.fixture(scope="module", params=DIALECTS)
def good(request):
    records = trace_of(machine_for(FAULTING), request.param)
    assert verdict(machine_for(FAULTING), records).passed
    return records


def failing_line(records):
    report = verdict(machine_for(FAULTING), records)
    assert report.status == 1, report
    return report.difference.line


def every_change(good, seed):
    chance = random.Random(seed)
    changes = [(n, path) for n, record in enumerate(good) for path in compared_values(record)]
    return [(n, path, [*good[:n], changed(good[n], path, chance), *good[n + 1 :]]) for n, path in changes]


def test_changing_one_value_of_each_field(good):
    changes = every_change(good, seed=1)
    random.Random(2).shuffle(changes)
    some = {(path[0], path[-1], n % 3): (n, path, records) for n, path, records in changes}
    for n, path, records in some.values():
        assert failing_line(records) == n + 1, (path, records[n])


@pytest.mark.slow
def test_changing_any_value(good):
    for n, path, records in every_change(good, seed=0):
        assert failing_line(records) == n + 1, (path, records[n])


def test_dropping_a_record(good):
    for n in (n for n, record in enumerate(good) if has_effect(record)):
        assert failing_line(good[:n] + good[n + 1 :]) == min(n + 1, len(good) - 1), good[n]


def test_repeating_a_record(good):
    for n in (n for n, record in enumerate(good) if has_effect(record)):
        assert failing_line(good[: n + 1] + good[n:]) == n + 2, good[n]


def test_swapping_two_records(good):
    for n in (n for n in range(len(good) - 1) if has_effect(good[n]) and has_effect(good[n + 1])):
        line = failing_line([*good[:n], good[n + 1], good[n], *good[n + 2 :]])
        # The last row of a pair, on its own, is what a simulator with one row for each instruction gives.
        assert line == n + 1 or (line == n + 2 and good[n]["pc"] == good[n + 1]["pc"]), good[n]


def test_a_trace_cut_anywhere_is_short(good):
    for n in range(1, len(good), 3):
        is_open = good[n - 1]["next_pc"] == good[n - 1]["pc"]
        assert verdict(machine_for(FAULTING), good[:n]).verdict in ("short", "mismatch" if is_open else "short"), n


def test_the_short_cut_changes_no_report(good, monkeypatch):
    traces = [good, *(records for _, _, records in random.Random(3).sample(every_change(good, seed=4), 15))]
    quickly = [verdict(machine_for(FAULTING), records) for records in traces]
    monkeypatch.setattr(checker, "short_cut", lambda *_: None)
    assert quickly == [verdict(machine_for(FAULTING), records) for records in traces]
