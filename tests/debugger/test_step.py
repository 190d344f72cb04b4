"""The commands of `ptoref step`, as a user types them."""

import re
import signal
from pathlib import Path

import numpy as np
import pytest
from prompt_toolkit.document import Document

from ptoref import Machine
from ptoref.debugger.commands import COMMANDS
from ptoref.debugger.prompt import CommandCompleter
from ptoref.numeric.text import value_text
from tests.cli.user import FOREVER, ROOT, build, on_terminal, ptoref
from tests.programs import tload, tstore

PROGRAM = f"""
    _start: C.BSTART.STD
            hl.liu  source, ->a0
            hl.liu  result, ->a1
            c.movi  4, ->a2
            c.movi  3, ->a3
            {tload("FP16", 2, 2, "a0", "a2", 128)}
    double: BSTART.VEC TADD, FP16
            C.B.DIMI 2, ->LB0
            C.B.DIMI 2, ->LB1
            B.IOT   t#1, t#1, mask=1111, last, ->t<128B>
    save:   {tstore("FP16", "t#1", "a1", "a2")}
    count:  C.BSTART COND, double
            subi    a3, 1, ->a3
            addi    a3, 'a', ->t
            hl.liu  0x10000000, ->t
            sbi     t#2, [t#1, 0]
            setc.nei a3, 0
            C.BSTART.STD RET
            C.BSTOP
            .data
    source: .float16 1.5, -2, 0.25, inf
    result: .space  8
"""
FIRST_ROUND, ROUND = 12, 15  # the steps before `double`, and from there round to it again


@pytest.fixture(autouse=True)
def program(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build(PROGRAM)


def debug(commands, arguments="p.elf"):
    result = ptoref(f"step {arguments}", stdin=commands.replace("; ", "\n"))
    assert result.stderr == ""
    return result.stdout


def steps(commands, arguments="p.elf"):
    """The step at which each command that moves the machine ends."""
    return [int(step) for step in re.findall(r"^\[step (\d+)\]", debug(commands, arguments), re.MULTILINE)[1:]]


def last_rows(text, count):
    return [line.split()[1:] for line in text.splitlines()[-count:]]


def test_a_step_shows_its_effects():
    assert re.search(r"c.movi 4, ->a2 +# a2 = 0x4\n\[step 4\] => 0x1\w+ <_start\+0x10>: c.movi 3", debug("step 4"))
    assert steps("s; step 3; back 2; back 100; step 150") == [1, 4, 2, 0, FIRST_ROUND + 3 * ROUND + 1]


def test_blocks_forwards_and_backwards():
    assert steps("next; next; next 2; previous; previous 2; previous") == [6, 12, 20, 17, 6, 0]
    assert "ran TLOAD -> 2x2 FP16" in debug("next 2")


def test_breakpoints_forwards_and_backwards():
    first, second, third = (FIRST_ROUND + n * ROUND for n in range(3))
    assert steps("break double; c; c; step 40; reverse; reverse; reverse") == [first, second, third, second, first, 0]
    assert steps("break double + 4; break save; delete 2; c; c; delete; c") == [
        first + 1,
        second + 1,
        third + ROUND + 1,
    ]
    assert steps("break tadd; c; c") == [first + 1, second + 1]


def test_a_watchpoint_sees_the_stores_of_a_tile_operation():
    text = debug("watch result+2 2; c; c; c; reverse")
    assert re.findall(r": (0x\w+ -> 0x\w+)", text) == [
        "0x0 -> 0xc400",
        "0xc400 -> 0xc800",
        "0xc800 -> 0xcc00",
        "0xc400 -> 0xc800",
    ]
    assert "written, but unchanged" in debug("watch result+6 2; c; c")
    assert "4 changed, the first at" in debug("watch source 16; c")
    assert "ended at" in debug("watch source; c")


@pytest.mark.slow
def test_a_watchpoint_sees_the_stores_of_a_compiled_loop():
    commands = "goto 30; watch result 2; c; reverse"
    assert steps(commands, "p.elf --backend numba") == [30, FIRST_ROUND + ROUND + 8, FIRST_ROUND + 8]


def test_a_watchpoint_on_a_register():
    assert re.findall(r"on a3: (.*)", debug("watch A3; c; c; next 9; reverse")) == [
        "0x0 -> 0x3",
        "0x3 -> 0x2",
        "0x2 -> 0x1",
        "0x3 -> 0x2",
    ]


def test_tiles_and_memory_go_back_too():
    assert last_rows(debug("c; tile"), 2) == [["12", "-16"], ["2", "inf"]]
    assert last_rows(debug("c; goto 20; tile t#1"), 2) == [["3", "-4"], ["0.5", "inf"]]
    assert last_rows(debug("c; tile T#4 1 : hex"), 1) == [["3400", "7c00"]]
    assert last_rows(debug("c; goto 20; memory result 4 fp16"), 1) == [["3", "-4", "0.5", "inf"]]
    assert last_rows(debug("c; goto 19; x result 4"), 1) == [["00", "00", "00", "00", "...."]]
    assert last_rows(debug("x source 4 S4"), 1) == [["0", "0", "-2", "3"]]
    assert debug("c; goto 12; tiles").endswith("\nt#1   2x2 FP16, ND, in 128 bytes\n")


@pytest.mark.parametrize(
    ("bits", "dtype", "text"),
    [
        (0x3DCCCCCD, "FP32", "0.1"),
        (0x3F800001, "FP32", "1.0000001"),
        (0x7F800001, "FP32", "nan"),
        (0x3F800001, "TF32", "0x3f800001?"),
        (0x3FF0000000000001, "FP64", "1.0000000000000002"),
        (0x8000, "BF16", "-0"),
        (0x7E, "E4M3", "448"),
        (0x80, "E8M0", "2"),
        (0xFF, "S8", "-1"),
        (0xFF, "U8", "255"),
    ],
)
def test_values(bits, dtype, text):
    assert value_text(bits, dtype) == text


def test_random_floats_read_back():
    for value in np.random.default_rng(1).lognormal(sigma=20, size=50).astype(np.float32):
        assert np.float32(value_text(int(value.view(np.uint32)), "FP32")) == value


def test_registers_the_block_and_the_listing():
    text = debug("goto 24; registers; print t#2-1; system")
    assert re.search(r"a3 0x2\b(?s:.*)t#1 0x10000000 +t#2 0x63\n +u \(empty\)", text)
    assert "t#2-1 = 0x62 = 98" in text
    assert re.search(r"CYCLE +0x18\n", text)
    text = debug("block; goto 16; block; goto 26; block; list save 2")
    assert "no block is open" in text
    assert re.search(r"TADD FP16 block from \w+ <double>(?s:.*)LB0=2 LB1=2\n +source +t#1: 2x2 FP16", text)
    assert re.search(r"Conditional to \w+ <double>, taken", text)
    assert re.search(r"\nsave:\n.*BSTART.TSTORE FP16\n.*B.IOR.*\n$", text)


def test_output_is_not_repeated():
    assert re.findall(r"^[abc]+$", debug("goto 30; goto 0; c; goto 0; c"), re.MULTILINE) == ["c", "ba"]


def test_going_back_stops_at_the_last_change():
    text = debug("goto 10; set a3 = 1; c; goto 0; print a3")
    assert f"[step {FIRST_ROUND + ROUND + 1}] ended" in text
    assert "last set\n[step 10]" in text and "a3 = 0x1" in text


@pytest.mark.parametrize(
    ("body", "ending"),
    [
        ("ldi [a0, 0], ->a1", "[step 4] DataAlignment fault: LDI"),
        ("swi a0, [a1, 0]", "[step 4] cannot go on: the program asked the finisher for a reset"),
    ],
)
def test_one_can_go_back_from_a_failure(body, ending):
    build(f"C.BSTART.STD; hl.liu 0x7777, ->a0; hl.liu 0x10009000, ->a1; {body}; C.BSTOP")
    text = debug("c; step; back; step; back 2; c")
    assert text.count(ending) == 4
    assert f": {body}\n" in text


def test_one_can_go_back_from_the_exit_call():
    build("C.BSTART.SYS; addi zero, 94, ->a7; acrc 1; C.BSTOP")
    assert debug("c; back; c").count("[step 3] exited with status 0") == 2


def test_max_steps_limits_each_command():
    build(FOREVER)
    assert steps("c; goto 9999; step 5000; next 1000", "p.elf --max-steps 150") == [150, 300, 450, 600]
    assert "--max-steps" in debug("c", "p.elf --max-steps 150")


def test_no_mistake_ends_the_session():
    mistakes = [
        "stpe",
        "re",
        "step 0",
        "step -1",
        "step x",
        "step 1 2",
        "break",
        "break duoble",
        "break 1+",
        "delete 9",
    ]
    mistakes += ["watch pc", "watch 0 0", "watch -1 8", "x", "x -1", "x 0 1 FP17", "x 0 99999999", "tile", "tile t#0"]
    mistakes += [
        "print t#1",
        "print " + "9" * 5000,
        "print ²",
        "set a9 1",
        "goto -1",
        "help us",
        "explain x",
        "\0",
        "'",
    ]
    mistakes += ["reverse", "next 2\ntile t#1 5", "tile t#1 1:x", "tile t#1 0 0 0", "list 0 0"]
    result = ptoref("step p.elf", stdin="\n".join(mistakes).encode() + b"\n\xff\nprint 7")
    assert result.stderr.count("error: ") == len(mistakes) + 1
    assert "did you mean step" in result.stderr and "did you mean double?" in result.stderr
    assert result.stdout.endswith("7 = 0x7 = 7\n")


def test_a_script_as_an_editor_saves_it():
    result = ptoref("step p.elf", stdin=b"\xef\xbb\xbfSTEP\t2  # two\r\n\r\n# a comment\r\nquit\r\nstep\r\n")
    assert (result.stderr, re.findall(r"step (\d)", result.stdout)) == ("", ["0", "2"])


def test_the_help_and_the_manual_have_every_command():
    text, manual = debug("help"), (ROOT / "docs" / "debugging.md").read_text()
    for name, command in COMMANDS.items():
        assert command.usage in text and f"`{name}" in manual
    assert "stores of tile operations" in debug("help w")


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("wa", ["watch"]),
        ("b tab", ["TABS"]),
        ("b d", ["double"]),
        ("tile t", ["t#1"]),
        ("x source 4 bf", ["BF16"]),
        ("nonsense ", []),
    ],
)
def test_completion(typed, offered):
    machine = Machine()
    machine.load("p.elf")
    machine.run(FIRST_ROUND)
    assert [each.text for each in CommandCompleter(machine).get_completions(Document(typed), None)] == offered


def test_at_a_terminal():
    build("C.BSTART.STD; hl.liu 0x10000000, ->a1; addi zero, '@', ->t; sbi t#1, [a1, 0]\n" + FOREVER)
    with on_terminal("step p.elf --max-steps 10000000000") as terminal:
        for keys, answer in [("step\r", r"\[step 1\]"), ("\r", r"\[step 2\]"), ("continue\r", "@")]:
            terminal.expect(r"\(ptoref\)")
            terminal.type(keys)
            terminal.expect(answer)
        terminal.process.send_signal(signal.SIGINT)
        terminal.expect(r"interrupted\s+\[step \d+\](?s:.*)\(ptoref\)")
        terminal.type("\x04")
        assert terminal.process.wait(60) == 0
    assert "+continue" in next(Path().rglob("step-history")).read_text()
