"""Traces as tables, under other names, with several slots to a row, and from thin ports."""

import pytest

import ptoref
from ptoref.trace import checker
from tests.trace.samples import BASE, cli, lines_of, machine_for, save_program, steps_of, table, trace_of, verdict

SCALAR = """
        C.BSTART.STD
        lui 48, ->sp
        addi zero, 1, ->s1
loop:   C.BSTART COND, loop
        addi s0, 1, ->s0
        slli s0, 4, ->t
        sdi t#1, [sp, 0]
        ldi [sp, 0], ->a7
        setc.nei s0, 3
        C.BSTOP
        FENTRY [s0 ~ s2], sp!, 32
        FEXIT [s0 ~ s2], sp!, 32
        C.BSTART.STD
        addi a7, 1, ->a7
"""
COLUMNS = "v0=valid,p0=pc,rd=wb_rd,value=wb_data,v1=valid.1,p1=pc.1"
THIN = "insn,next_pc,memory,frames,slot-writes"


def check(tmp_path, text, program=None, **options):
    (tmp_path / "t").write_text(text)
    return ptoref.check_trace(machine_for(program) if program else machine_for(), tmp_path / "t", **options)


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


FORMS = {
    "plain": str,
    "transcript": each_line(lambda line: f"# {line}\n# UVM_INFO env.sv(40) @ 120: top [RUN] at 5, going on"),
    "time stamps": each_line(lambda line: f"[ 120] {line}"),
    "title": lambda text: f"\ufeffCommits of run 7\n\n{text}\n- tb.sv:9: Verilog $finish\n",
    "two pages": lambda text: text.replace("\n4106", "\n" + text.splitlines()[0] + "\n4106"),
    "talk of fields": lambda text: "tracing pc and insn\n" + text.replace("\n", "\nwith pc and flags\n"),
    "upper case": lambda text: text.splitlines()[0].upper() + "\n" + text.partition("\n")[2],
}


@pytest.mark.parametrize("separator", ",;\t ")
@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_a_table_changes_no_verdict(tmp_path, separator, form):
    good = trace_of(machine_for())
    bad = [*good[:-1], good[-1] | {"wb_data": 1}]
    assert check(tmp_path, FORMS[form](table(good, separator))).compared == verdict(machine_for(), good).compared
    assert check(tmp_path, FORMS[form](table(bad, separator))).message == f"wb_data differs at step {len(good)}"


def test_whole_numbers_as_a_spreadsheet_saves_them(tmp_path):
    records = trace_of(machine_for(SCALAR))
    assert check(tmp_path, table(records, spell="{:.1f}".format), SCALAR)
    with pytest.raises(ptoref.InputError, match="t:2: pc is"):
        check(tmp_path, table(records, spell="{:.2E}".format), SCALAR)


def dual_issue(spell="{:#x}".format):
    """Two pcs a cycle, but only the first slot's write, with 63 for none. A command retires alone."""
    steps, rows = steps_of(machine_for(SCALAR)), ["cycle v0 p0 v1 p1 rd value"]
    while steps:
        first = steps.pop(0)
        is_paired = steps and len(rows) % 2 and first.text.islower() and steps[0].text.islower()
        second = f"1 {spell(steps.pop(0).pc)}" if is_paired else "0 x"
        rd, value = first.writes[0] if first.writes and first.text.islower() else (63, 0xBAD)
        rows.append(f"{len(rows):5} 1 {spell(first.pc)} {second} {rd:2} {spell(value)}")
    return "\n".join(rows) + "\n"


def test_a_thin_port_with_two_slots(tmp_path):
    program, *options = save_program(tmp_path, SCALAR)

    def run(text, *words):
        return cli("check", program, "-", *options, *words, stdin=text)

    text = dual_issue()
    assert "--columns" in run(text).output and run(text).exit_code == 2
    report = check(tmp_path, text, SCALAR, columns=COLUMNS)
    assert set(report.missing) == set(THIN.split(","))
    assert run(text, "--columns", COLUMNS, "--unchecked", THIN).exit_code == 0


def test_all_that_a_thin_port_shows_is_compared(tmp_path):
    header, *rows = (line.split() for line in dual_issue().splitlines())

    def passes(rows):
        text = "".join(" ".join(row) + "\n" for row in (header, *rows))
        return check(tmp_path, text, SCALAR, columns=COLUMNS, unchecked=THIN).passed

    assert passes(rows) and any(row[3] == "1" for row in rows)
    for n, row in enumerate(rows):
        wrong = [{2: "0x2"}, {1: "0"}] + [{4: "0x2"}, {3: "0"}] * (row[3] == "1")
        wrong += [{5: "63"}, {5: "9" if row[5] != "9" else "8"}, {6: "0x77"}] if row[5] != "63" else [{5: "4"}]
        for entries in wrong:
            assert not passes([*rows[:n], [entries.get(k, entry) for k, entry in enumerate(row)], *rows[n + 1 :]]), (
                n,
                entries,
            )


def test_the_shortcut_changes_no_report_of_a_thin_port(tmp_path, monkeypatch):
    def reports():
        return [check(tmp_path, dual_issue(), SCALAR, columns=COLUMNS, unchecked=kinds) for kinds in ("", THIN)]

    quickly = reports()
    monkeypatch.setattr(checker, "shortcut_for", lambda *_: None)
    assert quickly == reports()


def test_a_header_may_come_twice_without_next_pcs_but_nothing_else(tmp_path):
    steps = steps_of(machine_for(SCALAR))
    for n, step in enumerate(steps):
        pcs = [each.pc for each in (*steps[: n + 1], *steps[n:])]
        waivers = "insn,next_pc,memory,registers,queues"
        report = check(tmp_path, "pc\n" + "\n".join(map(str, pcs)), SCALAR, unchecked=waivers)
        assert report.passed == step.text.startswith(("C.BSTART", "FENTRY", "FEXIT")), step.text


@pytest.mark.parametrize("spell", ["{:x}".format, "{:016x}".format])
def test_bare_hex_beside_decimal(tmp_path, spell):
    options = {"columns": COLUMNS, "unchecked": THIN}
    assert check(tmp_path, dual_issue(spell), SCALAR, radix=16, decimal="wb_rd", **options)
    with pytest.raises(ptoref.InputError, match=r"t:2: pc .* --radix 16"):
        check(tmp_path, dual_issue(spell), SCALAR, **options)


@pytest.mark.parametrize("name", ["{}.{}", "{}{}", "{}_{}", "{}[{}]"])
@pytest.mark.parametrize("write", [table, lines_of])
def test_whole_slots_side_by_side(tmp_path, name, write):
    def in_rows(records):
        rows = [{} for _ in records[::3]]
        for n, record in enumerate(records):
            rows[n // 3] |= {name.format(key, n % 3): value for key, value in record.items()}
        return write(rows)

    good = trace_of(machine_for())
    assert len(good) % 3 and check(tmp_path, in_rows(good))
    assert check(tmp_path, in_rows([*good[:4], good[4] | {"wb_data": 1}, *good[5:]])).difference.instruction.step == 5


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        (f"pc,insn\n{BASE},2048\n4098\n", "", "t:3: the row has 1 entries, but the header has 2"),
        (f"pc insn len\n{BASE} 2048 2 4098 0 4\n", "", "t:2: the row has 6 entries"),
        (f"pc insn len\nHello{BASE} 2048 2\n", "", "t:2: pc is 'Hello4096'"),
        ("pc insn len\nxxxx 2048 2\n", "", "t:2: pc is 'xxxx': a valid field has x or z"),
        ("pc,insn\n4096,1.23E+18\n", "", "t:2: insn is '1.23E+18'"),
        ("pc,insn,pc\n", "", "t:1: the header has pc twice"),
        ("pc,insn,wb_rd.1\n4096,2048,0\n", "", "wb_rd.1 is of slot 1, which has no pc"),
        ("pc,insn,mem_addr\n4096,2048,0\n", "", "mem_valid has no column"),
        ("pc,insn,wb_dat\n4096,2048,0\n", "", "wb_dat is nearly wb_data"),
        ("pc,insn,tiles\n4096,2048,[{\n", "", "tiles is not a list in JSON"),
        ("pc,word\n4096,2048\n", "word=insn,wrd=len", "--columns names wrd, which the header does not have"),
        ("pc,word\n4096,2048\n", "word=pc", "pc and word both stand for pc"),
        ("pc,word\n4096,2048\n", "insn=word", "it must be YOURS=FIELD"),
    ],
)
def test_a_table_that_cannot_be_read(tmp_path, text, columns, message):
    with pytest.raises(ptoref.InputError) as caught:
        check(tmp_path, text, columns=columns)
    assert message in str(caught.value)


def test_a_scoreboard_maps_names_too():
    with ptoref.Scoreboard(machine_for(), columns={"npc": "next_pc"}) as board:
        for record in trace_of(machine_for()):
            board.commit({key.replace("next_pc", "npc"): value for key, value in record.items()})
    assert board.done
