"""Compiled code reads the rows of a table, and gives the same reports as Python whatever is done to them."""

import random

import pytest

from tests.trace.samples import machine_for, trace_of
from tests.trace.test_compiled import matched, report_on  # noqa: F401

LOOP = """
    C.BSTART.STD; lui 32, ->a1; addi zero, 9, ->a0
    again: C.BSTART COND, again; lwi [a1, 4], ->t; add t#1, a0, ->a2; swi a2, [a1, 4]; subi a0, 1, ->a0; setc.nei a0, 0
    C.BSTOP
"""
COLUMNS = [
    *("pc", "cycle", "insn", "next_pc", "flags", "wb_valid", "wb_rd", "wb_data"),
    *("mem_valid", "mem_is_store", "mem_addr", "mem_size", "mem_wdata", "mem_rdata", "trap_valid"),
]
GUARDS = {"wb_data": "wb_valid", "mem_addr": "mem_valid", "mem_size": "mem_valid", "mem_rdata": "mem_valid"}

# Each has its separator, its spelling of numbers, the entry under a clear flag, a column to leave out, and options.
FORMS = {
    "commas": (",", str, None, None, {}),
    "%d": (" ", "{:10}".format, None, None, {}),
    "padded, with tabs": ("\t", "{:3}".format, "", None, {}),
    "0x": ("; ", hex, "-", "wb_valid", {}),
    "%h": (" ", "{:016x}".format, "x" * 16, None, {"radix": 16}),
    "%0h": (" ", "{:x}".format, "x", "wb_valid", {"radix": 16}),
}


def rows_of(form):
    _, spell, unknown, dropped, _ = FORMS[form]
    columns, rows = [name for name in COLUMNS if name != dropped], []
    for cycle, record in enumerate(trace_of(machine_for(LOOP))):
        record["cycle"] = cycle
        for write in record.get("writes", ()):
            record |= {"wb_valid": 1, "wb_rd": write["rd"], "wb_data": write["data"]}
        hidden = [name for name, flag in GUARDS.items() if unknown is not None and not record[flag]]
        rows.append([unknown if name in hidden else spell(record[name]) for name in columns])
    return [columns, *rows]


def report_of(tmp_path, form, rows, prefix=""):
    separator, *_, options = FORMS[form]
    text = "".join(f"{prefix.format(2.5 * n)}{separator.join(row)}\n" for n, row in enumerate(rows))
    return report_on(tmp_path, text, LOOP, **options)


@pytest.mark.parametrize("prefix", ["", "# ", "[{:6} ns] "])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_is_matched(form, prefix, tmp_path, matched):  # noqa: F811
    assert report_of(tmp_path, form, rows := rows_of(form), prefix).status == 0
    assert sum(matched) > len(rows) - 10 and len(matched) < 15


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("count", [25, pytest.param(1500, marks=pytest.mark.slow)])
def test_any_changed_entry_gives_the_report_that_python_gives(form, count, tmp_path):
    rng, rows, spell = random.Random(form), rows_of(form), FORMS[form][1]
    failures = 0
    for _ in range(count):
        changed, row, column = [[*row] for row in rows], rng.randrange(20, len(rows)), rng.randrange(len(rows[0]))
        old = rows[row][column]
        numbers = [spell(value) for value in (0, 1, 2, 30, 63, 1 << 64)]
        changed[row][column] = rng.choice([*numbers, "", "-", "x", "x" * 16, f"0{old}", f"{old}f", f"{old} 1", "-1"])
        report = report_of(tmp_path, form, changed)
        failures += isinstance(report, str) or report.status != 0
    assert failures > count / 3


@pytest.mark.parametrize("form", ["commas", "%d"])
def test_rows_of_zeros_are_passed_over(form, tmp_path, matched):  # noqa: F811
    (header, *rows), spell = rows_of(form), FORMS[form][1]
    rows = [header, *(each for row in rows for each in (row, [spell(0)] * len(row)))]
    assert report_of(tmp_path, form, rows).status == 0
    assert sum(matched) > len(rows) / 2 - 10 and len(matched) < 15
    for column, name in enumerate(header):
        changed = [*rows[:60], [spell(int(n == column)) for n in range(len(header))], *rows[61:]]
        report = report_of(tmp_path, form, changed)
        is_ignored = name in ("cycle", "wb_rd", "wb_data") or (name.startswith("mem_") and name != "mem_valid")
        assert (not isinstance(report, str) and report.passed) == is_ignored, name


def test_the_templates_of_one_table_do_not_serve_another(tmp_path):
    header, *rows = rows_of("commas")
    assert report_of(tmp_path, "commas", [header, *rows]).status == 0
    swapped = [{"mem_wdata": "mem_rdata", "mem_rdata": "mem_wdata"}.get(name, name) for name in header]
    first = [[*row[:-3], row[-2], row[-3], row[-1]] for row in rows[:20]]
    assert report_of(tmp_path, "commas", [swapped, *first, *rows[20:]]).status == 1
