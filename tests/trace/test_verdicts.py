"""The ways in which a wrong or incomplete trace might pass, and in which a right one might fail."""

import json

import pytest

import ptoref
from ptoref.trace.records import record_of
from ptoref.trace.waivers import KINDS
from tests.programs import tload, tstore
from tests.trace.samples import (
    DIALECTS,
    PROGRAM,
    WAIVERS,
    cli,
    lines_of,
    machine_for,
    save_program,
    trace_of,
    verdict,
    without,
)

FINISH = "C.BSTART.STD\n lui 0x10009, ->a1\n lui {}, ->a0\n addi a0, {}, ->a0\n swi a0, [a1, 0]\n addi a0, 1, ->a0"
FAULT = "C.BSTART.STD\n addi zero, 1, ->a0\n lwi [a0, 0], ->a1\n addi a0, 1, ->a0"


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_passes_only_with_the_waivers_that_it_needs(dialect):
    records = trace_of(machine_for(), dialect)
    report = verdict(machine_for(), records, unchecked=WAIVERS[dialect])
    needed = {kind: count for kind, count in report.unchecked.items() if count}
    assert report.passed and set(needed) == set(WAIVERS[dialect].split(",")) - {"", "races", "traparg0"}
    assert verdict(machine_for(), records).missing == needed
    for kind in needed:
        assert verdict(machine_for(), records, unchecked=WAIVERS[dialect], require=kind).missing == {kind: needed[kind]}


@pytest.mark.parametrize("key", ["tiles", "writes", "accesses", "len", "mem_is_store", "wb_valid", "mem_valid"])
def test_a_gap_in_what_the_trace_otherwise_has(key):
    good = trace_of(machine_for())
    having = [n for n, record in enumerate(good) if record.get(key)]
    for n in (having[0], having[1], having[-1]):
        report = verdict(machine_for(), [*good[:n], without(good[n], key), *good[n + 1 :]])
        assert (report.verdict, report.difference.line) == ("mismatch", max(n + 1, 2))


def test_flags_must_be_there_when_they_change():
    good = trace_of(machine_for())
    n = next(n for n, record in enumerate(good) if record["flags"])
    assert verdict(machine_for(), [*good[:n], without(good[n], "flags"), *good[n + 1 :]]).difference.line == n + 1


@pytest.mark.parametrize(
    ("key", "missing"),
    [
        ("tiles", {"tiles": 2}),
        ("stores", {"stores": 1}),
        ("flags", {"flags": 1}),
        ("writes", {"queues": 4, "writes": 2, "frames": 3}),
        ("accesses", {"accesses": 11, "copy-loads": 6, "frames": 4}),
        ("insn", {"insn": 53}),
    ],
)
def test_an_effect_that_the_trace_never_shows(tmp_path, key, missing):
    program, *options = save_program(tmp_path)
    text, kinds = lines_of(without(record, key) for record in trace_of(machine_for())), ",".join(missing)

    def check(*words):
        return cli("check", program, "-", *options, *words, stdin=text)

    failed, waived = check(), check("--unchecked", kinds)
    assert (failed.exit_code, waived.exit_code) == (1, 0) and json.loads(check("--json").output)["missing"] == missing
    assert f"--unchecked {kinds}" in failed.output
    for kind, count in missing.items():
        assert f"{kind} ({count})" in failed.output and f"{kind} ({count})" in waived.output
    assert check("--unchecked", kinds, "--require", "all").exit_code == check("--unchecked", "traps").exit_code == 1
    assert check("--unchecked", "tile").exit_code == 2


def test_what_is_waived_but_shown_is_compared():
    good = trace_of(machine_for())
    for key, wrong in {"flags": 31, "mem_addr": 8, "insn": 5, "stores": [{"addr": 0, "data": "00"}]}.items():
        n = next(n for n, record in enumerate(good) if record.get(key))
        records = [*good[:n], good[n] | {key: wrong}, *good[n + 1 :]]
        assert verdict(machine_for(), records, unchecked=list(KINDS)).difference.field == key


def test_a_gap_comes_before_a_later_difference():
    records = [without(record, "tiles") for record in trace_of(machine_for())]
    records[-1]["wb_data"] ^= 1
    report = verdict(machine_for(), records)
    assert report.difference.field == "tiles" and "wb_data differs" in report.notes[0]


def test_a_failed_report_is_false():
    assert verdict(machine_for(), trace_of(machine_for())) and not verdict(machine_for(), [])


def test_a_scoreboard_refuses_a_misspelt_key_and_a_gap_at_once():
    records = trace_of(machine_for())
    n = next(n for n, record in enumerate(records) if record.get("tiles"))
    for error, extra in ((ptoref.InputError, {"tile": records[n]["tiles"]}), (ptoref.Mismatch, {})):
        board = ptoref.Scoreboard(machine_for())
        for record in records[:n]:
            board.commit(record)
        with pytest.raises(error, match="tiles"):
            board.commit(without(records[n], "tiles") | extra)


def test_a_scoreboard_need_not_be_finished_to_see_a_program_die():
    *start, last = trace_of(machine_for(FAULT))
    board = ptoref.Scoreboard(machine_for(FAULT))
    for record in start:
        board.commit(record)
    with pytest.raises(ptoref.Mismatch, match="dies of the fault DataAlignment"):
        board.commit(last)


def test_a_block_that_never_commits():
    text = PROGRAM + tstore("FP32", "t#1", "a2", "a3").replace("BSTOP", "")
    report = verdict(machine_for(text), trace_of(machine_for(text)))
    assert (report.verdict, report.status) == ("unfinished", 1) and "TSTORE did not run" in report.message


@pytest.mark.parametrize("key", ["tiles", "stores"])
def test_empty_lists_are_not_absent_lists(key):
    assert verdict(machine_for(), [record | {key: []} for record in trace_of(machine_for())]).difference.field == key


def test_a_fill_that_stops_after_its_first_store():
    text = "C.BSTART.STD\n lui 32, ->a0\n addi zero, 24, ->a1\n C.BSTOP\n MSET [a0, a1, a1]"
    report = verdict(machine_for(text), [without(record, "accesses") for record in trace_of(machine_for(text))])
    assert "lacks the 8-byte store of 0x1818181818181818 to 0x20008" in report.difference.detail


def test_one_row_for_a_pair_may_have_either_half():
    text = "C.BSTART.STD\n lui 32, ->a0\n hl.ldip [a0, 0], ->a1, a2"
    *start, first, second = trace_of(machine_for(text), "qemu")
    for half in (first, second):
        records = [*start, half | {"next_pc": second["next_pc"]}]
        assert verdict(machine_for(text), records).missing == {"writes": 1, "accesses": 1}
        assert verdict(machine_for(text), records, unchecked="writes,accesses")


def test_a_marker_may_be_omitted_only_by_waiver_and_only_if_it_hides_nothing():
    good = trace_of(machine_for())
    taken = next(n for n, record in enumerate(good) if record["next_pc"] < record["pc"])
    with_tiles = next(n for n, record in enumerate(good) if record.get("tiles"))

    def omitting(n, **options):
        return verdict(machine_for(), [r | {"seq": k} for k, r in enumerate(good) if k != n], **options)

    report = omitting(taken, unchecked="markers")
    assert report.passed and report.unchecked == {"markers": 1}
    assert omitting(taken).missing == omitting(taken, dialect="linxcore").missing == {"markers": 1}
    assert omitting(with_tiles, unchecked="markers").missing == {"tiles": 1}
    assert not omitting(with_tiles - 1, unchecked="markers").passed


def test_an_atomic_must_show_its_store():
    text = "C.BSTART.STD\n lui 32, ->a0\n ld.add [a0], a0, ->a1"
    *start, last = trace_of(machine_for(text), "qemu")
    only_load = last | {"mem_is_store": 0, "mem_rdata": last["wb_data"]}
    report = verdict(machine_for(text), [*start, only_load], unchecked="copy-loads")
    assert "lacks the 8-byte store" in report.difference.detail
    assert verdict(machine_for(text), [*start, only_load | {"next_pc": last["pc"], "wb_valid": 0}, last]).passed


def test_empty_incomplete_and_long_traces():
    good = trace_of(machine_for())
    zeros = dict.fromkeys(good[0], 0)
    assert verdict(machine_for(), []).verdict == "empty"
    assert verdict(machine_for(), [zeros] * 5).verdict == "empty"
    assert verdict(machine_for(), [record | {"valid": 0} for record in good]).verdict == "empty"
    assert verdict(machine_for(), [without(record, "wb", "mem") for record in good]).verdict == "mismatch"
    assert verdict(machine_for(), good + good).verdict == "long"
    assert verdict(machine_for(), [*good, good[0] | {"next_pc": good[0]["pc"]}]).verdict == "long"
    assert verdict(machine_for(), [zeros, {"type": "fetch"}, {"valid": 0, "pc": "x"}, *good, zeros]).passed


def test_the_step_limit_is_never_a_pass():
    good = trace_of(machine_for())
    assert verdict(machine_for(), good, max_steps=len(good)).passed
    assert verdict(machine_for(), good, max_steps=len(good) - 1).status == 3
    assert verdict(machine_for(), good[:5], max_steps=5).verdict == "short"


def test_a_jump_to_itself_is_an_instruction_for_each_row():
    text = "C.BSTART.STD\n here: j here"
    machine = machine_for(text)
    start, jump = (record_of(machine.step()) for _ in range(2))
    report = verdict(machine_for(text), [start, *[jump] * 20], max_steps=10)
    assert (report.verdict, report.steps) == ("limit", 10)


def test_a_fault_in_both_the_rtl_and_the_reference():
    *start, last = trace_of(machine_for(FAULT))
    assert (last["trap_cause"], last["traparg0"]) == (34, 1)  # DataAlignment
    report = verdict(machine_for(FAULT), [*start, last])
    assert (report.verdict, report.status) == ("died", 1) and "--expect-fault DataAlignment" in report.message
    assert verdict(machine_for(FAULT), [*start, last], expect_fault="DataPage").verdict == "died"
    assert verdict(machine_for(), trace_of(machine_for()), expect_fault="DataPage").verdict == "unfinished"
    with pytest.raises(ptoref.InputError, match="no such fault"):
        verdict(machine_for(FAULT), [], expect_fault="Alignment")

    def expecting(record, **options):
        return verdict(machine_for(FAULT), [*start, record], expect_fault="DataAlignment", **options)

    assert expecting(last) and expecting(last | {"next_pc": 1})  # With no vector, that is the handler.
    assert expecting(last | {"trap_valid": 0}).missing == {"traps": 1}
    assert expecting(last | {"traparg0": 0}).missing == {"traparg0": 1}
    assert expecting(last | {"traparg0": 0}, unchecked="traparg0")
    assert not expecting(last | {"traparg0": 2}, unchecked="traparg0")
    assert verdict(machine_for(FAULT), start).verdict == "short"
    assert verdict(machine_for(FAULT), [*start, last, last]).verdict == "long"
    assert verdict(machine_for(FAULT), [*start, last | {"trap_cause": 35}]).difference.field == "trap_cause"
    assert verdict(machine_for(FAULT), [*start, last | {"wb_valid": 1, "wb_rd": 3}]).difference.field == "wb_valid"


def test_a_handler_runs_only_on_request():
    text = "BSTART.SYS\n lui 1, ->a0\n addi a0, 0x20, ->a0\n ssrset a0, 0xf01\n ebreak 3\n .org 0x1020\n C.BSTART.STD"
    good = trace_of(machine_for(text, take_traps=True))
    assert good[4]["trap_cause"] == 3 << 8 | 50 and good[5]["pc"] == 0x1020
    assert verdict(machine_for(text, take_traps=True), good).passed
    assert "--take-traps" in verdict(machine_for(text), good).difference.detail


@pytest.mark.parametrize(("code", "status"), [((5, 0x555), 0), ((3, 0x333), 1)])
def test_a_guest_that_fails_is_no_pass(tmp_path, code, status):
    program, *options = save_program(tmp_path, FINISH.format(*code))
    assert cli("run", program, *options, "--devices", "--trace", tmp_path / "t").exit_code == status
    result = cli("check", program, tmp_path / "t", *options, "--devices", "--json")
    assert (result.exit_code, json.loads(result.output)["steps"]) == (status, 5)


def test_fields_that_are_marked_invalid_mean_nothing():
    def scrambled(record):
        for guard, keys in {"wb_valid": ("wb_rd", "wb_data"), "mem_valid": ("mem_addr", "mem_is_store")}.items():
            record |= {} if record[guard] else dict.fromkeys(keys, "0xxz")
        return record | {"trap_cause": None, "mem_rdata" if record["mem_is_store"] == 1 else "mem_wdata": 77}

    assert verdict(machine_for(), map(scrambled, trace_of(machine_for(), "qemu")), unchecked=WAIVERS["qemu"])


def test_narrow_data_may_be_shown_widened_but_not_anyhow():
    good = trace_of(machine_for())
    store = next(n for n, record in enumerate(good) if record["mem_size"] == 1)

    def with_data(value):
        changed = [good[store] | {"mem_wdata": value}, good[store + 1] | {"mem_rdata": value}]
        return verdict(machine_for(), good[:store] + changed + good[store + 2 :])

    assert with_data(-3).passed
    assert with_data(0x1FD).difference.field == "mem_wdata"


def test_undefined_elements_and_the_spare_nibble_are_free():
    text = tload("U4X2", 1, 3, "a0", "a1", 128) + "BSTART.TLOAD U8\n B.DIM zero, 32, ->LB0\n B.DIM zero, 4, ->LB1\n"
    text += "B.DIM zero, 32, ->LB2\n B.IOS mask=1000, ->S0<128B>\n BSTOP"

    def with_tiles(nibbles, shared):
        records = trace_of(machine_for(text, memory={0: b"\x21\x43"}))
        for record, data in zip((each for each in records if "tiles" in each), (nibbles, shared), strict=True):
            record["tiles"][0]["data"] = data
        return verdict(machine_for(text, memory={0: b"\x21\x43"}), records)

    quarter = "2143" + "00" * 30
    assert with_tiles("21f3", quarter + "ab" * 96).passed
    assert with_tiles("21x3", quarter + "Zx" * 96).passed
    assert with_tiles("2107", quarter + "00" * 96).difference.tile.elements[0].column == 2
    with pytest.raises(ptoref.InputError, match="x or z digits, first in row 0, column 1"):
        with_tiles("x103", quarter + "00" * 96)


def test_the_stored_format(tmp_path):
    """Users keep these files, so this text must always be written, and must always pass."""
    text = "C.BSTART.STD\n lui 32, ->t\n hl.ldip [t#1, 0], ->a0, a1\n lui 32, ->a2\n"
    text += "BSTART.TLOAD U16\n C.B.DIMI 2, ->lb0\n B.IOR [a2]\n B.IOT mask=1111, last, ->t<128B>\n"
    text += "BSTART.TSTORE U16\n B.IOT t#1, mask=1111, last\n C.BSTOP"
    program, *options = save_program(tmp_path, text)
    cli("run", program, *options, "--trace", tmp_path / "t.jsonl")
    records = list(map(json.loads, (tmp_path / "t.jsonl").read_text().splitlines()))
    one, two = 0x40200000_3F800000, 0x3DCCCCCD_C0400000  # 1, 2.5, -3 and 0.1
    idle = dict.fromkeys(("wb_valid", "wb_rd", "wb_data", "mem_valid", "mem_is_store", "mem_addr", "mem_wdata"), 0)
    idle |= dict.fromkeys(("mem_rdata", "mem_size", "trap_valid", "trap_cause", "traparg0", "flags"), 0)

    assert len(records) == 11
    assert records[0] == idle | {"ptoref": 2, "cycle": 0, "pc": 0x1000, "insn": 0x800, "len": 2, "next_pc": 0x1002}
    extra = [{key: value for key, value in record.items() if idle.get(key) != value} for record in records]
    extra = [without(record, "ptoref", "cycle", "pc", "insn", "len", "next_pc") for record in extra]
    assert extra[1] == {"writes": [{"rd": 31, "data": 0x20000}]}
    assert extra[2] == {
        "wb_valid": 1,
        "wb_rd": 2,
        "wb_data": one,
        "mem_valid": 1,
        "mem_addr": 0x20000,
        "mem_rdata": one,
        "mem_size": 8,
        "writes": [{"rd": 2, "data": one}, {"rd": 3, "data": two}],
        "accesses": [
            {"is_store": 0, "addr": 0x20000, "size": 8, "data": one},
            {"is_store": 0, "addr": 0x20008, "size": 8, "data": two},
        ],
    }
    assert extra[8] == {"tiles": [{"dtype": "U16", "rows": 1, "columns": 2, "data": "0000803f", "pes": [0, 1, 2, 3]}]}
    assert extra[10] == {"tiles": [], "stores": [{"addr": 0, "data": "0000803f"}]}
    assert cli("check", program, "-", *options, "--require", "all", stdin=lines_of(records)).exit_code == 0


def test_a_trace_never_replaces_its_program(tmp_path):
    program, *options = save_program(tmp_path, PROGRAM)
    before = program.read_bytes()
    assert cli("run", program, *options, "--trace", program).exit_code == 2
    assert program.read_bytes() == before
