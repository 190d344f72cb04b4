"""Compiled code matches commits that come out of order, and gives the same reports as Python."""

import random

import pytest

from ptoref.trace.readers import lines
from tests.trace.samples import PROGRAM, lines_of, machine_for, trace_of
from tests.trace.test_compiled import matched, report_on  # noqa: F401
from tests.trace.test_compiled_slots import LAYOUTS, commits_of, report_of
from tests.trace.test_late import split

LONG = PROGRAM.replace("setc.nei s0, 2", "setc.nei s0, 20")


def delayed(records, rng, most):
    return [records[n] for n in sorted(range(len(records)), key=lambda n: n + most * rng.random())]


def two_slots(rng, most):
    commits = delayed([each | {"seq": seq} for seq, each in enumerate(commits_of(rng))], rng, most)
    pairs = zip(commits[::2], [*commits[1::2], dict.fromkeys(commits[0], 0)], strict=False)
    return [{f"{key}.{slot}": value for slot in (0, 1) for key, value in pair[slot].items()} for pair in pairs]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_commits_are_matched_in_the_order_of_their_numbers(layout, tmp_path, matched):  # noqa: F811
    records = two_slots(random.Random(0), 10)
    assert report_of(tmp_path, layout, records, out_of_order=True).status == 0
    assert sum(matched) > len(records)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("count", [25, pytest.param(1000, marks=pytest.mark.slow)])
def test_any_change_gives_the_report_that_python_gives(layout, count, tmp_path, monkeypatch):
    rng, failures = random.Random(layout), 0
    for _ in range(count):
        monkeypatch.setattr(lines, "_CHUNK", rng.choice([1000, 5000, 1 << 18]))
        records = two_slots(rng, rng.choice([1, 5, 30]))
        at, other = (rng.randrange(len(records) // 3, len(records)) for _ in range(2))
        key = rng.choice([*records[at], "seq.0", "seq.1"])
        changes = ([records[at] | {key: each}] for each in (0, 2, 1 << 20, None, records[other][key]))
        records[at : at + 1] = rng.choice([[], [records[at]] * 2, *changes])
        report = report_of(tmp_path, layout, records, out_of_order=True, keep_going=rng.random() < 0.3)
        failures += isinstance(report, str) or report.status != 0
    assert failures > count / 2


@pytest.mark.parametrize("has_late_tiles", [False, True])
def test_blocks_and_other_agents_come_between_the_commits(has_late_tiles, tmp_path, matched):  # noqa: F811
    records, rng = trace_of(machine_for(LONG)), random.Random(1)
    commits, pieces = split(records) if has_late_tiles else ([each | {"seq": n} for n, each in enumerate(records)], [])
    write = {"type": "agent_write", "seq": 90, "stores": [{"addr": 0x50000, "data": "01"}]}
    mixed = [*delayed([*commits[:80], write, *commits[80:]], rng, 6), *pieces]
    assert report_on(tmp_path, lines_of(mixed), LONG, out_of_order=True).status == 0
    assert sum(matched) > len(commits) / 2
    write["stores"][0]["addr"] = 0x20000  # A later load reads this.
    assert report_on(tmp_path, lines_of(mixed), LONG, out_of_order=True).status == 1
