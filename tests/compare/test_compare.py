"""`ptoref compare`: what counts as the result of a program, and where two builds first differ."""

import json

import numpy as np
import pytest

from tests.cli.user import FOREVER, build, ptoref, refusal

EXIT = "C.BSTART.SYS; addi zero, 94, ->a7; acrc 1; C.BSTOP"
DATA = "\n.data\nx: .quad 5\ny: .quad 0, 0\n"


def store(value, place="y", register="a2"):
    return f"C.BSTART.STD; hl.liu {place}, ->{register}; addi zero, {value}, ->t; sdi t#1, [{register}, 8]\n"


def compare(a, b, options="", status=0, suffix="elf"):
    build(a, f"a.{suffix}")
    build(b, f"b.{suffix}")
    return json.loads(ptoref(f"compare a.{suffix} b.{suffix} --json {options}", status).stdout)


def test_builds_may_differ_in_addresses_registers_stack_and_private_data():
    frame = "FENTRY [ra ~ s2], sp!, 48\nC.BSTART.STD; sdi a3, [sp, 0]\n"
    other = store(7, register="a3") + store(9, "__spills") + frame + EXIT + DATA + "__spills: .space 16"
    report = compare(store(7) + EXIT + DATA, other)
    assert (report["verdict"], report["compared"]) == ("same", ["the ending", "y"])
    assert (report["a"]["stats"]["bytes_stored"], report["b"]["stats"]["bytes_stored"]) == (8, 8 + 8 + 32 + 8)
    assert "only with --result: 0x7feffc0 to 0x7fefff0\n" in ptoref("compare a.elf b.elf").stdout


@pytest.mark.parametrize(
    ("a", "b", "place"),
    [
        (store(7) + EXIT + DATA, store(0x107) + EXIT + DATA, "y+0x9"),
        (store(7) + EXIT + DATA, EXIT + DATA, "y+0x8"),
        (EXIT + DATA, store(7) + EXIT + DATA, "y+0x8"),
        (store(7) + EXIT + DATA, store(7, "z") + EXIT + DATA.replace("y", "z"), "y"),
        (EXIT, store(7, 0x5000) + EXIT, "memory at 0x5008"),
        (store(7, 0x5000, "sp") + EXIT, store(8, 0x5000, "sp") + EXIT, "memory at 0x5008"),
        (EXIT, "C.BSTART.STD; addi zero, 3, ->a0\n" + EXIT, "the ending"),
        (EXIT, "C.BSTART.STD; ldi [sp, 0], ->a1; lwi.u [sp, 0], ->a1; C.BSTOP; C.BSTOP", "the ending"),
        (store(65, 0xFFFFFF8) + EXIT, store(66, 0xFFFFFF8) + EXIT, "the output+0x0"),
        (store(65, 0xFFFFFF8) + EXIT, store(65, 0xFFFFFF8) * 2 + EXIT, "the output+0x1"),
        ("C.BSTART.STD RET; addi zero, 1, ->a0; C.BSTOP", "C.BSTART.STD RET; addi zero, 2, ->a0; C.BSTOP", "a0"),
    ],
)
def test_the_first_difference(a, b, place):
    report = compare(a, b, status=1)
    assert (report["verdict"], report["difference"]["place"]) == ("different", place)


def test_inputs_go_to_each_builds_own_symbol():
    np.save("x.npy", np.int64([21]))
    double = "C.BSTART.STD; ld.pcr [x], ->a1; {}; hl.liu y, ->t; sdi a1, [t#1, 0]\n" + EXIT + DATA
    a, b = double.format("add a1, a1, ->a1"), double.format("addi a1, 0, ->a1; addi a1, 5, ->a1; addi a1, 0, ->a1")
    compare(a, b)
    difference = compare(a, b, "--load x=x.npy", status=1)["difference"]
    assert (difference["a"][:2], difference["b"][:2]) == ("2a", "1a")


def test_chosen_results():
    a, b = (store(1, 0x5000) + store(n, 0x6000, "a3") + f"addi zero, {n}, ->a4; C.BSTOP" for n in (1, 2))
    compare(a, b, "--result 0x5000:16 --result a3", suffix="bin")
    assert compare(a, b, "--result 0x6000:16", 1, "bin")["difference"]["place"] == "0x6000+0x8"
    assert compare(a, b, "--result A4", 1, "bin")["difference"] == {"place": "a4", "a": "0x1", "b": "0x2"}
    assert "a.bin: --result" in refusal("compare a.bin b.bin --result y")
    assert "ADDR:LENGTH" in refusal("compare a.bin b.bin --result 0x5000")


def test_failing_alike_is_no_pass():
    assert compare("C.BSTOP", "C.BSTOP", status=1)["verdict"] == "failed"
    assert compare(FOREVER, FOREVER, "--max-steps 50", status=3)["verdict"] == "limit"
    assert compare(EXIT, FOREVER, "--max-steps 50", status=3)["verdict"] == "limit"


@pytest.mark.parametrize(
    ("moves", "options", "suffix"),
    [
        ("hl.liu 0x6000, ->sp; hl.liu 0x4000, ->sp", "", "bin"),
        ("hl.liu 0x4000, ->sp; addi sp, 4095, ->sp; addi sp, 4095, ->sp", "", "bin"),
        ("hl.liu 0x6000, ->sp; subi sp, 16, ->sp; hl.liu 0x4000, ->sp; subi sp, 16, ->sp", "", "bin"),
        ("hl.liu 0x4000, ->sp; subi sp, 16, ->sp", "--ram 0x20000", "elf"),
    ],
)
def test_memory_that_sp_only_jumps_over_is_no_stack(moves, options, suffix):
    a, b = (store(value, 0x5000) + f"{moves}\n{EXIT}" for value in (7, 8))
    assert compare(a, b, f"--devices {options}", 1, suffix)["difference"]["place"] == "memory at 0x5008"


def test_a_program_may_set_up_its_own_stack():
    frame = "C.BSTART.STD; hl.liu top, ->sp; subi sp, 16, ->sp; addi zero, {}, ->t; sdi t#1, [sp, 0]\n"
    a, b = (store(7) + frame.format(n) + EXIT + DATA + "stack: .space 16\ntop: .quad 0" for n in (1, 2))
    assert compare(a, b)["compared"] == ["the ending", "y"]
