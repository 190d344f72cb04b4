"""--spec on run and step, and ptoref diff, as a user types them."""

import json
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from ptoref import paths
from ptoref.official.campaign import Models
from tests.cli.user import FOREVER, build, facts, ptoref, refusal
from tests.programs import tload, tstore

TILES = f"""
    addi zero, 0x200, ->a0; addi zero, 16, ->a1; addi zero, 0x300, ->a2
    addi zero, 5, ->t; addi zero, 5, ->t; swi t#1, [a0, 0]; addi a1, 0, ->a1
    {tload("U32", 2, 4, "a0", "a1", 128)}
    BSTART.VEC TADD, U32; C.B.DIMI 4, ->lb0; C.B.DIMI 2, ->lb1; B.IOT t#1, t#1, mask=1111, last, ->t<128B>
    {tstore("U32", "t#1", "a2", "a1")}
    lwi [a2, 0], ->a3
"""
SMALL = "--ram 4096"


@pytest.mark.parametrize("command", ["run", "step", "diff"])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--spec absent.asl", "absent.asl: No such file"),
        ("--spec other.asl", "takes the whole official ASL"),
        ("--spec part.asl", "part.asl: it cannot be run"),
        ("--spec other.asl --profile hardware", "only the profile pto-v0"),
        ("--spec other.asl --backend numba", "only in Python"),
        ("--spec other.asl --ram 0x20000", "256 to 65,536 bytes of RAM"),
    ],
)
def test_refusals(command, options, message):
    build("addi zero, 1, ->a0", "p.bin")
    Path("other.asl").write_text("func main() => integer begin return 0; end;")
    Path("part.asl").write_text("func ExecutePTOInstruction() begin pass; end;")
    assert message in refusal(f"{command} p.bin {options}")


def test_options_of_the_other_kind_of_program_are_refused():
    assert "--count is for generated programs" in refusal("diff --spec s.asl p.bin --count 3")
    assert "--reg is for given programs" in refusal("diff --spec s.asl --reg a0=1")


def test_run_gives_what_ours_gives(spec):
    build(TILES, "p.bin")
    official = facts(f"p.bin {SMALL} --spec {spec} --dump 0x300:4=out.raw --trace theirs.jsonl")
    assert official == facts(f"p.bin {SMALL} --profile pto-v0 --trace ours.jsonl")
    assert official["gpr"]["a3"] == 10 and Path("out.raw").read_bytes() == bytes([10, 0, 0, 0])
    assert Path("theirs.jsonl").read_text().count('wb_valid":1') == Path("ours.jsonl").read_text().count('wb_valid":1')
    ptoref(f"check p.bin theirs.jsonl {SMALL} --profile pto-v0")


def test_run_executes_the_users_file(spec):
    text = Path(spec).read_text()
    start = text.index("func WritePEGPR(")
    Path("edited.asl").write_text(text[:start] + text[start:].replace("= value;", "= value + 1;", 1))
    build("addi zero, 1, ->a0", "p.bin")
    assert facts(f"p.bin {SMALL} --spec edited.asl")["gpr"]["a0"] == 2


def test_how_a_run_ends(spec):
    build("addi zero, 1, ->a0; ldi [a0, 0], ->a1", "p.bin")
    ended = facts(f"p.bin {SMALL} --spec {spec}", 1)
    assert (ended["fault"]["name"], ended["fault"]["address"], ended["pc"], ended["steps"]) == (
        "DataAlignment",
        1,
        4,
        2,
    )
    build(FOREVER, "p.bin")
    assert facts(f"p.bin {SMALL} --spec {spec} --max-steps 20", 3)["steps"] == 20


def test_a_program_for_the_platform(spec):
    Path("p.s").write_text("addi zero, 7, ->a0; addi zero, 94, ->a7; BSTART.SYS; acrc 1")
    ptoref("asm p.s -o low.elf --base 0x100")
    assert facts(f"low.elf {SMALL} --spec {spec}", 1)["exit_status"] == 7
    ptoref(f"diff low.elf {SMALL} --spec {spec}")
    build("lui 0x10000, ->a0; sbi a0, [a0, 0]", "p.bin")
    assert "no device at 0x10000000" in refusal(f"run p.bin {SMALL} --devices --spec {spec}")
    build("addi zero, 1, ->a0")
    assert "do not fit" in refusal(f"run p.elf {SMALL} --spec {spec}")


def test_step_shows_what_ours_shows(spec):
    build(TILES, "p.bin")
    lines = ["step 13", "block", "regs", "break TADD", "watch 0x300 4", "continue", "next", "tiles", "tile t#1"]
    lines += ["continue", "back 6", "block", "tiles", "system", "set flags 3", "set a2 0x310", "continue", "regs"]
    official, ours = (
        ptoref(f"step p.bin {SMALL} {option}", stdin="\n".join(lines))
        for option in (f"--spec {spec}", "--profile pto-v0")
    )
    assert official.stderr == "" and official.stdout == ours.stdout


def test_diff_of_given_programs(spec):
    build(TILES, "p.bin")
    build(FOREVER, "spin.bin")
    shown = ptoref(f"diff --spec {spec} {SMALL} p.bin").stdout
    assert "1 ran to the end" in shown and "operations: 3 of" in shown
    assert (
        "spin.bin: gave up after 99 steps"
        in ptoref(f"diff --spec {spec} {SMALL} p.bin spin.bin --max-steps 99", 3).stdout
    )


def test_diff_of_generated_programs_is_the_same_in_any_number_of_processes(spec):
    one, two = (
        json.loads(ptoref(f"diff --spec {spec} --count 24 --seed 5 --json -j {jobs}").stdout) for jobs in (1, 2)
    )
    assert one == two and one["programs"] == 24 and one["reach"]["faults"] and one["reach"]["operations"]


def test_a_difference_is_shrunk_and_can_be_repeated(spec, tmp_path, monkeypatch):
    folder = shutil.copytree(paths.ASL, tmp_path / "asl")
    file = folder / "tile/elementwise/TADD.asl"
    file.write_text(file.read_text().replace("Op_Add", "Op_Sub"))

    @dataclass(frozen=True)
    class Planted(Models):
        asl: Path = folder

    monkeypatch.setattr("ptoref.cli.diff.Models", Planted)
    build(TILES, "p.bin")
    shown = ptoref(f"diff --spec {spec} {SMALL} p.bin -o found", 1).stdout
    assert "result 0 [0, 0]: ours is 0x0; the official is 0xa" in shown and "shrunk: step 9," in shown
    again = shlex.split(shown.partition("to repeat it: ptoref")[2].splitlines()[0])
    assert "TADD: tile element" in ptoref(shlex.join([*again, "--shrink", "0"]), 1).stdout
