"""The RTL says when it took an interrupt, and when another agent wrote to memory."""

import pytest

import ptoref
from tests.scalar.test_interrupts import COUNT, with_handler
from tests.trace.samples import lines_of, machine_for, table, trace_of, verdict, without
from tests.trace.test_choices import READ, TARGET, halves, loading, scatter, undecided


def machine(text=COUNT, more="", **setup):
    return with_handler(text, more, gpr={"a1": 6}, **setup)


def interrupted(step=9, number=0, cause=0, **setup):
    driven = machine(**setup)
    driven.interrupts.raise_at(step, number, cause)
    return trace_of(driven)


@pytest.mark.parametrize(("step", "number", "cause"), [(2, 0, 0), (9, 0, 0), (10, 63, 7), (11, 5, 0)])
def test_the_reference_takes_an_interrupt_where_the_trace_does(step, number, cause):
    records = interrupted(step, number, cause)
    assert records[step]["interrupt"] == number
    assert verdict(machine(), records).followed["interrupts"] == 1
    unannounced = [without(record, "interrupt") for record in records]
    assert verdict(machine(), unannounced).difference.field == "pc"


@pytest.mark.parametrize("change", [{"interrupt": 6}, {"interrupt_cause": 1}, {"interrupt": 64}, {"interrupt": 1}])
def test_another_interrupt_differs(change):
    records = interrupted(number=5)
    records[9] |= change
    assert verdict(machine(), records).status == 1


@pytest.mark.parametrize("specialise", ["never", "routines"])
def test_an_interrupt_that_did_not_enter_its_handler(tmp_path, specialise):
    records = trace_of(machine())
    records[-3] |= {"interrupt": 0}
    (tmp_path / "t.jsonl").write_text(lines_of(records))
    assert ptoref.check_trace(machine(specialise=specialise, backend="auto"), tmp_path / "t.jsonl").status == 1


def test_a_masked_interrupt_may_not_be_taken():
    text = f"ssrset s2, ECONFIG_ACRn\n{COUNT}"
    enabled = machine(text)
    enabled.gpr["s2"] = 1
    enabled.interrupts.raise_at(9, 4)
    report = verdict(machine(text), trace_of(enabled))
    assert (report.difference.field, report.difference.line) == ("interrupt", 10) and "masked" in str(report)


def test_a_table_marks_an_interrupt_with_a_valid_column(tmp_path):
    rows = [
        {"interrupt": "x", "interrupt_valid": int("interrupt" in record)} | without(record, "interrupts_raised")
        for record in interrupted()
    ]
    (tmp_path / "t.csv").write_text(table(rows))
    assert ptoref.check_trace(machine(), tmp_path / "t.csv").passed


@pytest.mark.parametrize("register", ["IPENDING_ACRn", "TOPEI_ACRn"])
def test_another_pending_interrupt_is_not_the_timer(register):
    text = f"ssrset zero, ECONFIG_ACRn\n ssrset s0, TIMER_TIMECMP_ACRn\n ssrget {register}, ->a2\n ssrget TIME, ->a3"
    records = interrupted(step=3, number=2, text=text)
    assert records[3]["interrupts_raised"] == 4 and records[-2]["wb_data"]
    assert verdict(machine(text), records).passed


def test_the_time_is_past_the_deadline_once_the_timer_is_taken():
    text = f"ssrset a1, TIMER_TIMECMP_ACRn\n{COUNT}"
    driven = machine(text, "ssrset zero, TIMER_TIMECMP_ACRn")
    driven.interrupts.timer = True
    records = trace_of(driven)
    assert verdict(machine(text, "ssrset zero, TIMER_TIMECMP_ACRn"), records).passed
    read = next(n for n, record in enumerate(records) if record.get("interrupt") == 1) + 5
    records[read]["writes"][0]["data"] = 5
    assert "backwards" in str(verdict(machine(text, "ssrset zero, TIMER_TIMECMP_ACRn"), records))


WRITE = {"type": "agent_write", "stores": [{"addr": TARGET, "data": halves(7).hex()}]}


def test_a_write_by_another_agent_is_seen_from_then_on():
    def reader():
        return machine_for(READ + "lhui [a3, 0], ->a4", gpr={"a3": TARGET})

    start, first, second = (record | {"seq": seq} for seq, record in enumerate(trace_of(reader())))
    fresh = loading(second, 7)
    assert verdict(reader(), [start, first, WRITE, fresh]).followed == {"bytes written by other agents": 2}
    assert not verdict(reader(), [start, first, WRITE, second]) and not verdict(reader(), [start, WRITE, first, fresh])
    assert verdict(reader(), [first, WRITE, fresh, start], out_of_order=True)
    assert verdict(reader(), [fresh, WRITE | {"seq": 2}, first, start], out_of_order=True)
    with ptoref.Scoreboard(reader()) as board:
        board.commit(start)
        board.agent_write(TARGET, halves(7))
        board.commit(loading(first, 7))
        board.commit(fresh)


def test_a_write_by_another_agent_ends_a_race():
    *start, last = undecided(scatter(READ))
    assert verdict(scatter(READ), [*start, WRITE, loading(last, 7)], unchecked="races")
    assert not verdict(scatter(READ), [*start, WRITE, loading(last, 0x1101)], unchecked="races")


def test_an_interrupt_that_is_never_taken_is_noted():
    records = trace_of(machine())
    records[5] |= {"interrupts_raised": 1 << 4}
    report = verdict(machine(), records)
    assert report.passed and report.notes == [
        "interrupt 4 is pending and enabled at the end, but the RTL never took it"
    ]
    assert not verdict(machine(), interrupted(number=4)).notes
