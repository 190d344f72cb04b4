"""From a failure to its cause: traces in the debugger, origins, conditions, calls, and saving tiles."""

import json
import re
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from ptoref.kernel import Kernel
from tests.cli.user import ROOT, build, ptoref, refusal
from tests.debugger.test_step import FIRST_ROUND, PROGRAM, ROUND, debug
from tests.pes.support import COUNT_TO_200, OWN_NUMBER, WITH_HANDLER, fill, only_on
from tests.programs import tload

INTERRUPTED = """
    _start:  BSTART.SYS
             hl.liu  handler, ->t
             ssrset  t#1, EVBASE_ACRn
    clock:   ssrget  TIME, ->a0
             BSTART.CALL leaf, back, ->ra
             addi    zero, 7, ->t
    pushed:  addi    zero, 8, ->t
    sum:     add     t#2, a0, ->a1
    back:    C.BSTART DIRECT, last
    leaf:    C.BSTART.STD RET
             hl.liu  word, ->a2
    save:    sdi     a1, [a2, 0]
             C.BSTOP
    handler: BSTART.SYS
             addi    zero, 9, ->t
             acre    0
    last:    C.BSTART.SYS
    fetch:   ldi     [a2, 0], ->a3
             c.movi  0, ->a0
             addi    zero, 94, ->a7
             acrc    1
             C.BSTOP
             .data
    word:    .quad 0
"""


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build(PROGRAM)
    build(INTERRUPTED, "i.elf")


def places(text):
    """The step and the symbol at which each move ends."""
    return [(int(step), name) for step, name in re.findall(r"\[step (\d+)\] => \w+ <(.*?)>", text)]


def traced(arguments):
    ptoref(f"run {arguments} --trace t.jsonl")
    return [json.loads(line) for line in Path("t.jsonl").read_text().splitlines()]


def save(records):
    Path("t.jsonl").write_text("".join(f"{json.dumps(record)}\n" for record in records))


def test_a_wrong_tile_leads_back_to_its_load():
    records = traced("p.elf")
    step = [n for n, record in enumerate(records) if record.get("tiles")][2]
    records[step]["tiles"][0]["data"] = "01" + records[step]["tiles"][0]["data"][2:]
    save(records)
    text = debug("operands; origin; origin; origin memory source 2; mismatch", "p.elf t.jsonl")
    assert "expected     0x4600  6" in text and "actual       0x4601" in text and "tile t#1 = 2x2 FP16" in text
    assert re.findall(r"comes from\n.*ran (\w+)", text) == ["TADD", "TLOAD"]
    assert "nothing has written memory" in text
    assert [at for at, _ in places(text)] == [step, step - ROUND, FIRST_ROUND - 1, FIRST_ROUND - 1, step]


def test_the_session_has_the_rtls_time_and_interrupts():
    records = traced("i.elf --interrupt 7:5")
    later = 1000 - records[3]["wb_data"]
    for record in records:
        if record["wb_valid"] and record["wb_rd"] in (2, 3) and record["wb_data"]:
            record["wb_data"] += later
        record["mem_wdata"] += later * record["mem_is_store"]
    save(records)  # The load still has the old value.
    text = debug("origin; origin a1; operands; origin t#2; mismatch; goto 7; origin a0; print a0", "i.elf t.jsonl")
    assert "differs" in text and "t#2 = 0x7\na0 = 0x3e8\n" in text and "interrupt 5 is taken" in text
    names = [name for _, name in places(text)]
    assert names[:3] + names[4:] == ["fetch", "save", "sum", "fetch", "handler", "clock"]
    assert places(text)[3][0] == 5 and "->a0 " in text and "# a0 = 0x3e8" in text


def test_the_session_has_another_agents_write():
    records = traced("i.elf")
    load = next(n for n, record in enumerate(records) if record["mem_valid"] and not record["mem_is_store"])
    records[load] |= {"mem_rdata": 0x55, "wb_data": 0x55}
    write = {"type": "agent_write", "stores": [{"addr": records[load]["mem_addr"], "data": "55"}]}
    save([*records[:load], write, *records[load:]])
    text = debug("continue; print a3; origin memory word", "i.elf t.jsonl")
    assert text.startswith("PASS") and "a3 = 0x55" in text and "another agent" in text and places(text)[-1][0] == load


@pytest.mark.slow
def test_the_session_has_the_rtls_approximate_results():
    Path("loose.toml").write_text("error_bound.exp = 2")
    exp = "BSTART.SFU TEXP, FP16\n C.B.DIMI 1, ->LB0\n B.IOT t#1, mask=1111, last, ->t<128B>\n BSTOP"
    load = tload("FP16", 1, 1, "a0", "zero", 128)
    build(f"C.BSTART.STD\n hl.liu one, ->a0\n {load}\n {exp}\n C.BSTART.STD RET\n C.BSTOP\n .data\n one: .float16 1")
    records = traced("p.elf")
    records[-3]["tiles"][0]["data"] = "7141"  # e is 0x4170
    save(records)
    text = debug("continue; tile hex; goto 0; continue; tile hex", "p.elf t.jsonl --numerics loose.toml")
    assert text.startswith("PASS") and text.count("4171") == 2


def test_a_trace_that_passes_or_is_short():
    records = traced("p.elf")
    assert re.match(r"PASS (?s:.*)\[step 0\]", debug("", "p.elf t.jsonl"))
    save(records[:9])
    assert re.match(r"FAIL (?s:.*)\[step 9\]", debug("", "p.elf t.jsonl"))
    assert "there is no trace" in ptoref("step p.elf t.jsonl", stdin="set a0 1\nmismatch").stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [("-", "must be a file"), ("none", "none"), ("p.s --timer", "do not go"), ("--unchecked tiles", "needs a TRACE")],
)
def test_refusals(arguments, cause):
    assert cause in refusal(f"step p.elf {arguments}")


def test_a_handler_has_breakpoints_and_a_frame():
    text = debug("break handler; c; bt; finish; c; c; reverse; goto 0; c", "i.elf --interrupt 7:5 --interrupt 14:6")
    assert places(text) == [
        (0, "_start"),
        (7, "handler"),
        (10, "sum"),
        (14, "handler"),
        (14, "handler"),
        (0, "_start"),
        (7, "handler"),
    ]
    assert re.search(r"#1 \w+ <sum> trapped to \w+ <handler> at step 7\nreturned from", text)
    text = debug("goto 10; bt", "i.elf --interrupt 9:6")
    assert re.findall(r"#\d .* (trapped to|called) \w+ <(\w+)>", text) == [
        ("trapped to", "handler"),
        ("called", "leaf"),
    ]


def test_backtrace_and_finish_in_a_recursion():
    build((ROOT / "examples/factorial/factorial.s").read_text(), "f.elf")
    text = debug("break factorial if a0 == 17; c; delete; bt; finish; print a0; bt; back 1; bt", "f.elf")
    depths = [trace.count(" called ") for trace in text.split("#0 ")[1:]]
    assert depths == [4, 3, 4] and "= 355687428096000\n" in text  # 17!
    assert "no call is under way" in ptoref("step f.elf", stdin="finish").stderr


@pytest.mark.parametrize(
    ("stop", "step"),
    [
        ("break double if a3==1", FIRST_ROUND + 2 * ROUND),
        ("break double if a3 < 3 and a3 > -1", FIRST_ROUND + ROUND),
        ("break TADD if a3 <= 2", FIRST_ROUND + ROUND + 1),
        ("break double if t#2 == 0x63", FIRST_ROUND + ROUND),
        ("watch a3 if a3 == 1", FIRST_ROUND + ROUND + 10),
    ],
)
def test_conditions(stop, step):
    assert places(debug(f"{stop}; continue"))[-1][0] == step


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("break double if", "a condition is"),
        ("break double if a3 = 1", "a condition is"),
        ("break double if a3 == 1 or a3 == 2", "a condition is"),
        ("break double if nothing == 1", "'nothing' is not"),
        ("break double a3", "usage"),
        ("origin", "has no operand"),
        ("origin t#1", "origin tile t#1"),
        ("origin pc", "usage"),
        ("save t#1 x.npy", "not been written"),
        ("next 2\nsave t#1 x.txt", "must end in .npy"),
        ("next 2\nsave t#1 none/x.npy", "none/x.npy"),
    ],
)
def test_mistakes(line, cause):
    assert cause in ptoref("step p.elf", stdin=line).stderr


def test_saving_tiles():
    debug("next 2; save t#1 half.npy")
    assert np.load("half.npy").dtype == np.float16 and np.load("half.npy").tolist() == [[1.5, -2], [0.25, np.inf]]
    build(
        f"C.BSTART.STD\n hl.liu data, ->a0\n {tload('E5M2', 1, 2, 'a0', 'zero', 128)}\n .data\n data: .byte 0x3c, 0xc0"
    )
    assert ".view(ml_dtypes.float8_e5m2)" in debug("next 2; save t#1 bits.npy")
    assert np.load("bits.npy").view(ml_dtypes.float8_e5m2).tolist() == [[1, -2]]


def test_four_pes_have_breakpoints_origins_and_the_order_of_their_trace():
    build(
        "BSTART.SYS\n mine: ssrget THREAD_ID, ->a0\n add: addi a0, 1, ->a1\n store: sbi a1, [a0, 0x100]\n BSTOP",
        "4.elf",
    )
    text = debug("break store if a1 == 3; c; print a0; origin a0; pe 0; pe", "4.elf --pes 4")
    assert re.findall(r"PE (\d)\] => \w+ <(\w+)>", text)[:2] == [("2", "store"), ("2", "mine")] and "a0 = 0x2" in text
    records = sorted(traced("4.elf --pes 4 --stop-pc 0x10010"), key=lambda record: -record["pe"])
    records[6]["wb_data"] += 1
    save(records)
    text = debug("origin; goto 0; step", "4.elf t.jsonl --pes 4 --stop-pc 0x10010")
    assert re.findall(r"step (\d+), PE (\d)\] => \w+ <(\w+)>", text)[:2] == [("6", "2", "add"), ("5", "2", "mine")]
    assert "PE 3 0x10000: BSTART.SYS" in text


def test_a_breakpoint_on_an_operation_is_for_any_pe_and_set_for_one():
    build(OWN_NUMBER + only_on(2, fill("s0")) + "C.BSTOP", "4.elf")
    text = debug("break TEXPANDS; c; set a5 7; print a5; pe 1; print a5", "4.elf --pes 4")
    assert re.findall(r"PE (\d)\]", text) == ["0", "2", "1"] and re.findall(r"a5 = (\w+)", text) == ["0x7", "0x0"]


@pytest.mark.parametrize("source", ["--interrupt 700:5@3", "t.jsonl"])
def test_an_interrupt_on_one_of_four_pes(source):
    build(OWN_NUMBER + WITH_HANDLER + COUNT_TO_200 + "C.BSTOP", "4.elf")
    setup = "--pes 4 --reg s2=0x4000 --reg a3=0x9000"
    save(traced(f"4.elf {setup} --interrupt 700:5@3"))
    text = debug("goto 600; break handler; c", f"4.elf {source} {setup}")
    assert re.search(r"interrupt 5 is taken on PE 3\n\[step \d+, PE 3\] => \w+ <handler>", text)


@pytest.mark.parametrize("commands", ["continue", "break 0; continue", "continue; back 5; step 50"])
def test_a_deadlock_ends_the_run(commands):
    build("spin: C.BSTART COND, spin\n ldi [zero, 0x100], ->t\n setc.eqi t#1, 0\n C.BSTOP", "4.elf")
    assert "cannot go on: deadlock\n  PE 0 loops" in debug(commands, "4.elf --pes 4").rpartition("[step")[2]


def test_a_kernel_has_its_lines_of_python():
    k = Kernel()
    x = k.array(np.float32([[1, 2]]))[:]
    k.output(x + x)
    k.save("k.elf")
    assert re.search(r"\n   test_causes.py:\d+: k.output\(x \+ x\)\n$", debug("break TADD; continue", "k.elf"))
