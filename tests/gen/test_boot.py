"""Programs as a real core meets them."""

import json

import pytest

import ptoref
from ptoref.gen import Options, generate
from tests.gen.support import PLAIN, invoke, run


@pytest.mark.parametrize(
    "options",
    [
        "--base 0x80000002 --end finisher",
        "--base 0xffff000000000000 --elf --end exit --self-check",
        "--base 0x10000 --ram 0x14000 --faults 0.5 --traps 0.5",
        "--only TIMG2COL --feature-maps",
        "--elf --interrupts 1 --jobs 2",
    ],
)
def test_the_manifest_has_all_that_the_programs_need(tmp_path, options):
    result = invoke("gen", "--seed", 1, "--count", 3, "--length", 3, "-o", tmp_path, *options.split())
    assert result.exit_code == 0, result.output
    assert invoke("regress", tmp_path / "manifest.jsonl").exit_code == 0
    entries = [json.loads(line) for line in (tmp_path / "manifest.jsonl").read_text().splitlines()]
    assert [entry["version"] for entry in entries] == [ptoref.__version__] * 3
    assert all(entry["program"].endswith(".elf") == ("--elf" in options) for entry in entries)


def test_a_core_without_the_long_forms_gets_their_stand_ins():
    _, steps = run(only="ADD HL.?D.PCR BSTART.STD.DIRECT BSTART.STD.COND", loops=0.5, base=1 << 40)
    used = {step.isa.decode(step.bytes).form.name for step in steps}
    chosen = {"ADD", "HL.LD.PCR", "HL.SD.PCR", "BSTART.STD.DIRECT", "BSTART.STD.COND"}
    assert used == chosen | {"C.BSTART.STD", "C.BSTOP", "SUBI", "SETC.NEI"}


def test_a_program_does_not_depend_on_the_registers_at_reset():
    program = generate(3, Options(only="scalars", base=0x4000))
    clean, dirty = program.machine(), program.machine()
    for number in range(1, 24):
        dirty.gpr[number] = 0x0123_4567_89AB_CDEF * number
    assert list(iter(clean.step, None)) == list(iter(dirty.step, None))


@pytest.mark.parametrize("end", ["finisher", "exit"])
def test_a_program_that_checks_itself_notices_any_wrong_store(end):
    program = generate(3, Options(only="TADD XOR", length=4, max_elements=8, self_check=True, end=end, **PLAIN))
    assert program.result.exit_status == 0
    stores = [
        (count, address)
        for count, step in enumerate(iter(program.machine().step, None), 1)
        for address in [*(each.address for each in step.accesses if each.is_store), *(s[0] for s in step.stores[:1])]
        if address < len(program.code)
    ]
    statuses = set()
    for count, address in stores:
        machine = program.machine()
        machine.run(count)
        machine.memory.write(address, bytes([machine.memory.read(address, 1)[0] ^ 16]))
        statuses.add(machine.run().exit_status)
    assert len(statuses) > 1 and statuses <= {1, 2, 3, 4}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--base 3", "must be even"),
        ("--base 0x10000000 --elf", "over the devices"),
        ("--base 0x1000 --ram 0x1000", "needs 512 bytes"),
        ("--self-check --end fall", "finisher or exit"),
        ("--isa linx-2026-02 --traps 0.5", "does not model its handlers"),
    ],
)
def test_an_impossible_request_gets_its_reason(tmp_path, options, message):
    result = invoke("gen", "--seed", 1, "-o", tmp_path, *options.split())
    assert result.exit_code == 2 and message in result.stderr
