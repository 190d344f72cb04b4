"""Compiled code writes the same traces as Python, and gives the same reports, whatever is done to a trace."""

import io
import json
import random
import re

import pytest

import ptoref
from ptoref.gen import Options, generate
from ptoref.trace.comparison.reference import Reference
from ptoref.trace.writer import TraceWriter
from tests.trace.samples import PROGRAM, WAIVERS, lines_of, machine_for, trace_of, without
from tests.trace.test_mutations import FAULT, FAULTING, every_change

ON_TIER = {"never": {"backend": "python"}, "routines": {"backend": "auto", "specialise": "routines"}}
LONG_COPY = "C.BSTART.STD; lui 32, ->a1; lui 33, ->a2; addi zero, 600, ->a5; C.BSTOP; MCOPY [a2, a1, a5]; C.BSTOP"
DEVICES = """
    BSTART.SYS; lui 0x10000, ->a1; lui 0x10009, ->a2; addi zero, 65, ->a3; sbi a3, [a1, 0]
    lbui [a1, 5], ->a4; ssrget TIME, ->a5; add a4, a5, ->a6; hl.liu 0x5555, ->a3; swi a3, [a2, 0]; addi a3, 1, ->a3
"""


def written(machine, *limits):
    file = io.StringIO()
    writer = TraceWriter(machine, file)
    return [writer.run(limit) for limit in (*limits, None)], file.getvalue(), machine.steps


def on_both_tiers(work, text=FAULTING, **setup):
    plain, compiled = (work(machine_for(text, **options, **setup)) for options in ON_TIER.values())
    assert compiled == plain
    return plain


@pytest.fixture
def matched(monkeypatch):
    """The number of records that each call of compiled code has matched."""
    counts, count_matched = [], Reference.count_matched
    monkeypatch.setattr(Reference, "count_matched", lambda *args: counts.append(args[1]) or count_matched(*args))
    return counts


def report_on(tmp_path, lines, text=FAULTING, prepare=lambda _: None, **options):
    def check(machine):
        prepare(machine)
        try:
            return ptoref.check_trace(machine, tmp_path / "t", **options)
        except ptoref.PtorefError as error:
            return str(error)

    (tmp_path / "t").write_text(lines)
    return on_both_tiers(check, text)


@pytest.mark.parametrize("text", [PROGRAM, FAULTING, LONG_COPY])
def test_writing(text):
    on_both_tiers(written, text)
    on_both_tiers(lambda machine: written(machine, 0, 5, 1, 17), text)


@pytest.mark.parametrize(
    "isa", [ptoref.isa.DEFAULT_TARGET, *(pytest.param(each, marks=pytest.mark.slow) for each in ptoref.isa.TARGETS[1:])]
)
@pytest.mark.parametrize("count", [6, pytest.param(60, marks=pytest.mark.slow)])
def test_generated_programs(isa, count, tmp_path, matched):
    def machine(options):
        fresh = ptoref.Machine(isa=isa, **options)
        fresh.load(program.code)
        return fresh

    for index in range(count):
        program = generate(2, Options(length=4, loops=0.6, faults=0.15, isa=isa), index=index)
        plain, compiled = (written(machine(options)) for options in ON_TIER.values())
        assert compiled == plain, index
        (tmp_path / "t").write_text(plain[1])
        plain, compiled = (ptoref.check_trace(machine(options), tmp_path / "t") for options in ON_TIER.values())
        assert compiled == plain, index
    assert sum(matched) > 20 * count


def test_numbers_of_every_length(tmp_path, matched):
    values = sorted({10**n + d for n in range(20) for d in (-1, 0, 1)} | {2**64 - 1, 2**63, 10**19 + 10**8})
    text = "C.BSTART.STD\nlui 32, ->a1\n" + "".join(f"ldi [a1, {8 * n}], ->a0\n" for n in range(len(values)))
    memory = {0x20000: b"".join(value.to_bytes(8, "little") for value in values)}
    _, lines, _ = on_both_tiers(written, text, memory=memory)
    assert [json.loads(line)["wb_data"] for line in lines.splitlines()[2:]] == values

    def load(machine):
        machine.memory.write(0x20000, memory[0x20000])

    assert report_on(tmp_path, lines, text, load).status == 0 and sum(matched) > len(values) - 3
    for value in (0, 1, 9, 10**19):  # Each of these is the right value, modulo 2^64.
        wrapped = lines.replace(f'"wb_data":{value},"mem_valid":1', f'"wb_data":{value + 2**64},"mem_valid":1')
        assert "wb_data" in report_on(tmp_path, wrapped, text, load)


def hex_strings(prefix):
    return lambda lines: re.sub(r'(?<!"rows"):(\d+)', lambda match: f':"{prefix}{int(match[1]):016X}"', lines)


SPELLINGS = {
    "ours": (lambda lines: lines, {}),
    "padded": (lambda lines: re.sub(r":(\d+)", lambda match: f": {match[1]:>20}", lines), {}),
    "with 0x": (hex_strings("0x"), {}),
    "without 0x": (hex_strings(""), {"radix": 16}),
    "renamed": (lambda lines: lines.replace('"wb_data"', '"result"'), {"columns": "result=wb_data"}),
    "from Windows": (lambda lines: "\ufeff" + lines.replace("\n", "\r\n"), {}),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_is_matched(spelling, tmp_path, matched):
    spell, options = SPELLINGS[spelling]
    records = trace_of(machine_for(FAULTING))
    assert report_on(tmp_path, spell(lines_of(records)), expect_fault=FAULT, **options).status == 0
    assert sum(matched) > 25


@pytest.mark.parametrize("dialect", ["ptoref", "qemu", "pycircuit"])
@pytest.mark.parametrize("count", [40, pytest.param(None, marks=pytest.mark.slow)])
def test_any_changed_value_fails_as_in_python(dialect, count, tmp_path):
    changes = every_change(trace_of(machine_for(FAULTING), dialect), seed=7)
    random.Random(8).shuffle(changes)
    for _, path, records in changes[:count]:
        report = report_on(tmp_path, lines_of(records), unchecked=WAIVERS[dialect], expect_fault=FAULT)
        assert isinstance(report, str) or report.status == 1, path


@pytest.mark.parametrize(
    "fields", ["insn", "next_pc", "len", "flags", "wb_", "writes", "wb_ writes", "mem_ accesses", "mem_is", "mem_addr"]
)
def test_what_a_trace_leaves_out_is_counted_as_in_python(fields, tmp_path):
    records = trace_of(machine_for(FAULTING))
    for first in (0, 20):
        thin = records[:first] + [without(record, *fields.split()) for record in records[first:]]
        report = report_on(tmp_path, lines_of(thin), expect_fault=FAULT)
        assert report.status == (0 if (fields, first) == ("len", 0) else 1)


@pytest.mark.parametrize(
    "damage",
    [
        lambda line: line.replace('"trap_valid":0', '"trap_valid":1'),
        lambda line: line.replace('"pc":', '"wb_data":5,"pc":'),
        lambda line: line.replace('"pc":', '"pe":1,"pc":'),
        lambda line: line.replace('"pc":', '"stores":[{"addr":0,"data":"00"}],"pc":'),
        lambda line: line.replace('"wb_data":', '"wb_data":00f'),
        lambda line: line.replace(',"mem_valid"', '.5,"mem_valid"'),
        lambda line: line[:-9],
        lambda line: line + "%Error: bench.sv:12: Assertion failed\n",
        lambda line: line + line,
        lambda line: "",
    ],
)
def test_damage_is_noticed_as_in_python(damage, tmp_path):
    lines = lines_of(trace_of(machine_for(PROGRAM))).splitlines(keepends=True)
    assert '"wb_valid":1' in lines[17]
    report = report_on(tmp_path, "".join([*lines[:17], damage(lines[17]), *lines[18:]]), PROGRAM)
    assert isinstance(report, str) or report.status == 1


def test_a_limit_on_steps(tmp_path):
    assert report_on(tmp_path, lines_of(trace_of(machine_for(FAULTING))), max_steps=12).verdict == "limit"


@pytest.mark.parametrize(("register", "pending"), [("IPENDING_ACRn", 1 << 1), ("TOPEI_ACRn", 1)])
def test_a_timer_that_compiled_code_has_set_may_be_pending(register, pending, tmp_path, matched):
    text = f"BSTART.SYS; addi zero, 99, ->a0; ssrset a0, TIMER_TIMECMP_ACRn; ssrget {register}, ->a1; C.BSTOP"
    records = trace_of(machine_for(text))
    records[3] |= {"wb_data": pending}
    assert report_on(tmp_path, lines_of(records), text).passed and sum(matched) > 2


def test_devices_and_the_timer_follow_the_trace(tmp_path, matched):
    machine = machine_for(DEVICES)
    machine.attach_devices()
    records = trace_of(machine)
    records[5] |= {"wb_data": 0x60, "mem_rdata": 0x60}
    records[6] |= {"wb_data": 1000}
    records[7] |= {"wb_data": 1000 + 0x60}
    report = report_on(tmp_path, lines_of(records), DEVICES, ptoref.Machine.attach_devices)
    assert (report.status, report.followed) == (0, {"device reads": 1, "timer reads": 1}) and sum(matched) > 6
