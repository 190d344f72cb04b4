"""`ptoref compare --pes 4`."""

import pytest

from tests.cli.user import build, ptoref
from tests.pes.support import OWN_NUMBER, only_on

STORE = "slli s0, 3, ->t\n sdi s0, [t#1, 0x400]\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def compared(a, b, status, options=""):
    for name, text in ("a.elf", a), ("b.elf", b):
        build(f"{OWN_NUMBER}{text}\n C.BSTOP", name)
    return ptoref(f"compare a.elf b.elf --pes 4 {options}", status=status).output


def test_the_result_of_every_pe_counts():
    assert "first at a0 of PE 2" in compared(STORE, STORE + only_on(2, "c.movi 1, ->a0"), 1)
    assert "count only with --result: a1" in compared(STORE, STORE + only_on(3, "c.movi 1, ->a1"), 0)
    assert "first at memory at 0x418" in compared(STORE, STORE + only_on(3, "sdi zero, [zero, 0x418]"), 1)


@pytest.mark.parametrize("options", ["", "--schedule 3"])
def test_the_stack_of_no_pe_counts(options):
    spill = "subi sp, 32, ->sp\n addi s0, {}, ->t\n sdi t#1, [sp, 8]\n addi sp, 32, ->sp\n" + STORE
    assert "the results agree" in compared(spill.format(1), spill.format(2), 0, options)
