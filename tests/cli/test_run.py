"""How `ptoref run` starts a program, and how it ends."""

import io
import signal
import struct
import tracemalloc
from dataclasses import replace
from pathlib import Path

import pytest

from ptoref import isa
from ptoref.asl import progress
from ptoref.cli.progress import run_with_progress
from ptoref.compare.meter import Meter
from ptoref.image import read_image
from ptoref.image.elf_writer import format_elf
from tests.cli.user import FOREVER, build, facts, on_terminal, ptoref, refusal
from tests.image.objects import unlinked_object
from tests.pes.support import fill
from tests.programs import prepare

SUM = """
    _start: C.BSTART.STD
            hl.liu  table, ->a1
            ldi     [a1, 0], ->t
            ldi     [a1, 8], ->t
            add     t#1, t#2, ->a0
    summed: sdi     a0, [a1, 16]
            C.BSTART.STD RET
            C.BSTOP
            .data
    table:  .quad   40, 2
    total:  .quad   -1
"""


def store(address, value, mnemonic="swi"):
    return f"hl.liu {address}, ->a1; hl.liu {value}, ->a2; {mnemonic} a2, [a1, 0]\n"


def prints(text):
    return "".join(store(0x1000_0000, byte, "sbi") for byte in text.encode())


def rewrite_elf(**changes):
    Path("p.elf").write_bytes(format_elf(replace(read_image("p.elf"), **changes)))


def test_an_elf_program_has_its_data_and_a_stack_and_ends_when_it_returns():
    build(SUM)
    result = facts("p.elf")
    assert (result["reason"], result["steps"], result["gpr"]["a0"]) == ("end", 8, 42)
    assert result["gpr"]["sp"] == 0x07FEFFF0


def test_the_stack_lies_within_a_small_ram():
    build("C.BSTART.STD RET; sdi ra, [sp, -8]; C.BSTOP")
    assert facts("p.elf --ram 0x20000")["gpr"]["sp"] == 0x20000
    assert "do not fit" in refusal("run p.elf --ram 0x10000")


def test_the_entry_point_is_start_unless_it_is_given():
    build("other: C.BSTART.STD RET; c.movi 1, ->a0; C.BSTOP; _start: C.BSTART.STD RET; c.movi 2, ->a0; C.BSTOP")
    assert [facts(f"p.elf {option}")["gpr"]["a0"] for option in ("", "--entry other")] == [2, 1]


def test_a_segment_longer_than_its_bytes_ends_in_zeros():
    build(SUM)
    image = bytearray(Path("p.elf").read_bytes())
    data_header = struct.unpack_from("<Q", image, 32)[0] + 56
    struct.pack_into("<QQ", image, data_header + 32, 8, 1 << 40)  # p_filesz and p_memsz
    Path("p.elf").write_bytes(image)
    assert facts("p.elf")["gpr"]["a0"] == 40


def test_symbols_stand_for_addresses():
    build(SUM)
    Path("in.bin").write_bytes(struct.pack("<2Q", 5, 6))
    result = facts("p.elf --load table=in.bin --dump total:8=out.bin --reg a5=total")
    assert Path("out.bin").read_bytes() == struct.pack("<Q", 11)
    assert result["gpr"]["a5"] == result["gpr"]["a1"] + 16

    assert "<summed> after 5 steps" in ptoref("run p.elf --stop-pc summed --dump total:8=out.bin").stdout
    assert Path("out.bin").read_bytes() == b"\xff" * 8
    assert "did you mean summed?" in refusal("run p.elf --stop-pc sumed")


def test_a_note_for_another_release_is_refused_naming_both():
    build(SUM)
    rewrite_elf(identity=isa.load("0.58.0").identity)
    assert "built for 0.58.0, not 0.58.3" in refusal("run p.elf --isa 0.58.3")


def test_a_file_without_a_note_needs_its_release_stated():
    build(SUM)
    rewrite_elf(identity=None)
    assert "--isa: one of 0.58.3, 0.58.0" in refusal("run p.elf")
    assert facts("p.elf --isa 0.58.3")["gpr"]["a0"] == 42


def test_a_tile_operation_that_never_ran_is_no_pass():
    build("BSTART.TSTORE U32; B.IOR [a0]", "p.bin")
    assert facts("p.bin", status=1)["uncommitted"] == "TSTORE"
    assert facts("p.bin --stop-pc 4")["uncommitted"] is None


def test_an_object_can_be_listed_but_not_run():
    Path("p.o").write_bytes(unlinked_object())
    assert "p.o: it must be linked first" in refusal("run p.o --isa 0.58.3")
    assert "C.BSTART" in ptoref("disasm p.o").stdout


@pytest.mark.parametrize(("kind", "register"), [("SYS", "a7"), ("STD", "x1")])
@pytest.mark.parametrize(("guest", "status"), [(0, 0), (3, 1), (256, 1), (-1, 1)])
def test_the_exit_call(kind, register, guest, status):
    build(f"C.BSTART.{kind}; addi zero, 94, ->{register}; acrc 1; c.movi 1, ->a5; C.BSTOP")
    result = facts(f"p.elf --reg a0={guest}", status)
    assert (result["reason"], result["exit_status"], result["steps"], result["gpr"]["a5"]) == ("exit", guest, 3, 0)


def test_another_service_is_no_exit():
    build("C.BSTART.SYS; addi zero, 64, ->a7; acrc 1; C.BSTOP")
    assert facts("p.elf", 1)["reason"] == "fault"


@pytest.mark.parametrize(("word", "guest"), [(0x5555, 0), (0x3333, 1), (0x7_3333, 7)])
@pytest.mark.parametrize("ram", ["", "--ram 0x20000"])
def test_the_finisher(word, guest, ram):
    build(f"C.BSTART.STD; {store(0x1000_9000, word)} {FOREVER}")
    result = facts(f"p.elf {ram}", min(guest, 1))
    assert (result["reason"], result["exit_status"], result["steps"]) == ("exit", guest, 4)


def test_a_reset_is_not_modelled():
    build(f"C.BSTART.STD; {store(0x1000_9000, 0x7777)} C.BSTOP")
    assert "reset" in refusal("run p.elf")


@pytest.mark.parametrize("text", ["héllo\n", "héllo"])
def test_what_the_uart_prints_comes_before_the_report(text):
    build(f"C.BSTART.STD RET; {prints(text)} C.BSTOP")
    assert ptoref("run p.elf").stdout.startswith("héllo\nended at")
    assert facts("p.elf")["output"] == text


def test_a_raw_program_has_devices_only_on_request():
    build(f"C.BSTART.STD; {prints('x')} {store(0x1000_9000, 0x3333)} C.BSTOP", "p.bin")
    plain, asked = facts("p.bin"), facts("p.bin --devices", 1)
    assert (plain["reason"], plain["output"]) == ("end", "")
    assert (asked["reason"], asked["output"]) == ("exit", "x")


def test_a_handler_mends_a_fault_and_the_load_runs_again():
    build("""
        _start:  C.BSTART.SYS
                 hl.liu  handler, ->t
                 ssrset  t#1, EVBASE_ACRn
                 C.BSTART.STD RET
                 hl.liu  word + 1, ->a1
                 ldi     [a1, 0], ->a0
                 C.BSTOP
        handler: C.BSTART.SYS
                 ssrget  TRAPARG0_ACRn, ->a2
                 subi    a2, 1, ->a1
                 acre    0
                 .data
        word:    .quad   1234
    """)
    address = read_image("p.elf").symbols["word"] + 1
    stopped = facts("p.elf", 1)
    assert (stopped["fault"]["name"], stopped["fault"]["address"], stopped["steps"]) == ("DataAlignment", address, 6)
    assert "DataAlignment fault after 6 steps: LDI at 0x" in ptoref("run p.elf", 1).stdout

    handled = facts("p.elf --take-traps")
    assert (handled["reason"], handled["gpr"]["a0"], handled["gpr"]["a2"]) == ("end", 1234, address)


@pytest.mark.parametrize("name", ["p.bin", "p.elf"])
@pytest.mark.parametrize("trace", ["", "--trace out.jsonl"])
def test_a_trap_that_has_no_handler_is_never_a_pass(name, trace):
    build("C.BSTART.STD; ldi [a1, 0], ->a0; C.BSTOP", name)
    ptoref(f"run {name} --take-traps --reg a1=0x5001 --max-steps 100 {trace}", 1)


def test_the_step_limit_gives_status_3():
    build(FOREVER)
    result = facts("p.elf --max-steps 30001", 3)
    assert (result["reason"], result["steps"], result["gpr"]["a0"]) == ("limit", 30001, 10000)
    assert "--max-steps" in ptoref("run p.elf --max-steps 0", 3).stdout


def test_a_default_run_stops_when_its_time_is_used_and_in_python_its_steps_too(monkeypatch):
    build(FOREVER)
    monkeypatch.setattr("ptoref.cli.program.DEFAULT_MAX_STEPS", 1000)
    monkeypatch.setattr("ptoref.cli.program.DEFAULT_SECONDS", 1e-9)
    assert facts("p.elf", 3)["steps"] < 1000
    assert 1000 <= facts("p.elf --backend python", 3)["steps"] < 2000
    assert facts("p.elf --trace t.jsonl", 3)["steps"] == 1000
    build(SUM)
    monkeypatch.setattr("ptoref.cli.program.DEFAULT_MAX_STEPS", 1)
    monkeypatch.setattr("ptoref.cli.program.DEFAULT_SECONDS", 1000)
    assert facts("p.elf")["steps"] == 8


@pytest.mark.parametrize("pes", [1, pytest.param(4, marks=pytest.mark.slow)])
@pytest.mark.parametrize("is_counted", [False, True])
def test_the_time_limit_ends_a_slice_of_any_length(pes, is_counted):
    text = "again: C.BSTART.STD\n addi a0, 1, ->a0\n" + fill("a0") + "C.BSTART DIRECT, again\n C.BSTOP"
    machine = prepare(text, backend="auto", specialise="always", pes=pes)
    run = Meter(machine).run if is_counted else machine.run
    run(100)
    assert run_with_progress(machine, lambda _: run(1 << 60), 0, 0.3).reason == "limit"
    turns = sum(machine.pe(pe).gpr["a0"] for pe in range(pes))
    assert 0 < turns == pytest.approx(machine.steps / 8, abs=pes)


def test_the_time_limit_leaves_out_translating_and_compiling(monkeypatch):
    now = [100.0]
    monkeypatch.setattr("time.process_time", lambda: now[0])
    monkeypatch.setattr(progress, "_seconds_of_work", 0.0)
    with progress.working("planning"):
        now[0] += 5
        with progress.working("compiling"):
            now[0] += 7
        now[0] += 2
        assert progress.clock() == 100
    now[0] += 1
    assert progress.clock() == 101


def test_a_program_that_ends_on_its_last_allowed_step_passes():
    build(SUM)
    ptoref("run p.elf --max-steps 8")
    ptoref("run p.elf --max-steps 7", 3)


def test_the_default_step_limit_is_stated():
    assert "default: 10,000,000" in " ".join(ptoref("run --help").stdout.split())


@pytest.mark.slow
def test_the_default_step_limit_ends_an_endless_program():
    build(FOREVER)
    assert facts("p.elf", 3)["steps"] > 10_000_000


def test_writes_far_apart_take_memory_only_for_their_pages():
    source = "again: C.BSTART COND, again; sdi a0, [a0, 0]; add a0, a1, ->a0; setc.nei a0, 0; C.BSTOP"
    machine = prepare(source, gpr={"a0": 1 << 56, "a1": 1 << 56})
    tracemalloc.start()
    result = machine.run(2000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (result.reason, machine.memory.read(255 << 56, 8)) == ("end", struct.pack("<Q", 255 << 56))
    assert peak < 4 << 20


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("p.elf", lambda data: b"", "empty"),
        ("p.bin", lambda data: b"", "empty"),
        ("p.elf", lambda data: data[:40], "truncated"),
        ("p.elf", lambda data: data[:200], "truncated"),
        ("p.bin", lambda data: data[:5], "truncated"),
        ("p.elf", lambda data: data[:18] + b"\x3e\0" + data[20:], "machine"),
        ("p.elf", lambda data: b"junk" + data[4:], "ELF"),
    ],
)
def test_a_bad_program_gets_one_message(name, spoil, cause):
    build(SUM, name)
    Path(name).write_bytes(spoil(Path(name).read_bytes()))
    (message,) = refusal(f"run {name}").splitlines()
    assert name in message and cause in message


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nothing.bin", "nothing.bin: No such file"),
        (".", "directory"),
        ("p.s", "ptoref asm"),
        ("p.bin --entry 0x5000", "outside the program"),
        ("p.bin --entry -2", "--entry"),
        ("p.bin --stop-pc -2", "--stop-pc"),
        ("p.bin --stop-pc 0x1_0000_0000_0000_0000", "--stop-pc"),
        ("p.bin --reg a9=1", "a9"),
        ("p.bin --reg a0", "NAME=VALUE"),
        ("p.bin --reg a0=1.5", "1.5"),
        ("p.bin --reg a0=0x1_0000_0000_0000_0000", "64-bit"),
        ("p.bin --reg zero=1", "zero"),
        ("p.bin --max-steps -1", "--max-steps"),
    ],
)
def test_bad_usage_names_its_cause(arguments, cause):
    build(SUM, "p.bin")
    assert cause in refusal(f"run {arguments}")


def test_a_long_run_shows_progress_on_a_terminal_and_ctrl_c_says_where_it_was():
    build(FOREVER)
    with on_terminal("run p.elf --max-steps 10000000000") as terminal:
        terminal.expect(r"[\d,]+ steps, at 0x1000\d")
        terminal.process.send_signal(signal.SIGINT)
        terminal.expect(r"interrupted at 0x1000\d <spin\S*> after [\d,]+ steps")
        assert terminal.process.wait() == 130


def test_there_is_no_progress_in_a_pipe(monkeypatch):
    monkeypatch.setattr("ptoref.cli.progress._QUIET_SECONDS", -1)
    build(FOREVER)
    assert ptoref("run p.elf --max-steps 50000", 3).stderr == ""


def test_the_progress_line_never_wipes_out_what_the_program_prints(monkeypatch):
    monkeypatch.setattr("ptoref.cli.progress._QUIET_SECONDS", -1)
    monkeypatch.setenv("TERM", "xterm")
    screen = io.StringIO()
    screen.isatty = lambda: True
    monkeypatch.setattr("sys.stdout", screen)
    monkeypatch.setattr("sys.stderr", screen)
    wait = "wait{0}: C.BSTART COND, wait{0}; addi a0, 1, ->a0; setc.nei a0, {0}00; C.BSTART.STD\n"
    machine = prepare(f"{wait.format(1)} {prints('@')} {wait.format(9)} {prints('!')} C.BSTOP")
    machine.attach_devices()
    machine.on_output = lambda data: screen.write(data.decode())
    assert run_with_progress(machine, machine.run, 10_000).reason == "end"
    assert "steps, at" in screen.getvalue()
    assert screen.getvalue().endswith("\x1b[2K@!")  # The line is erased, and is not drawn again.
