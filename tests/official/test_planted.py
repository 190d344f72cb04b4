"""A copy of our ASL with faults planted in it, against the official ASL and, where that is absent, against our own."""

import shutil
from functools import partial

import pytest

import ptoref
from ptoref import paths
from ptoref.gen import Options
from ptoref.official.campaign import Models, Summary, outcomes
from ptoref.official.generated import Generated
from ptoref.official.lockstep import lockstep
from ptoref.official.shrink import shrink
from ptoref.shrink.case import Case
from ptoref.shrink.shrinker import fewest
from tests.programs import dimensions, tload, tstore

RAM, CODE = 4096, 0x800

# Each is a file, its text, and what is put in its place.
PLANTED_FAULTS = [
    ("tile/elementwise/TXOR.asl", "Op_Xor", "Op_Or"),
    ("tile/layout/TTRANS.asl", "Publish(dst, PadNull);", "var d = dst; d.owners = '1000'; Publish(d, PadNull);"),
    ("tile/memory/TSTORE.asl", "TSTORE()\nbegin", "TSTORE()\nbegin WriteMemory(4000[63:0], 1, Ones{64});"),
    ("tile/elementwise/TNOT.asl", "begin", "begin Flags = '00100';"),
    ("state/registers.asl", "pushed.values[[1]] = pushed.values[[0]];", "pushed.values[[1]] = value;"),
    ("block/hints.asl", 'Repeated("a B.HINT");', 'FaultAt(Fault_BundleControl, PC + 2, "");'),
    ("block/frames.asl", "R(FrameSP) = sp - size;", "R(FrameSP) = sp - (size + 8);"),
    ("block/frames.asl", "NextPC = Frame.target;", "NextPC = Frame.target + 2;"),
    ("block/operands.asl", 'Repeated("a B.IOR");', "pass;"),
    ("system/traps.asl", 'Stored(ring, "TRAPARG0") = address;', 'Stored(ring, "TRAPARG0") = PC;'),
    ("system/registers.asl", "otherwise => Stored(ring, name) = value;", "otherwise => pass;"),
]  # fmt: skip

TWO_TILES = tload("U32", 2, 4, "a0", "a1", 128) + tload("U32", 2, 4, "a1", "a1", 128)


def operation(name, sources):
    return f"BSTART.VEC {name}, U32\n{dimensions(4, 2)}B.IOT {sources}, mask=1111, last, ->u<128B>; BSTOP"


TRANSPOSE = "BSTART.SFU TTRANS, U32; C.B.DIMI 2, ->lb0; C.B.DIMI 4, ->lb1; B.IOT t#1, mask=1111, last, ->u<128B>; BSTOP"

# The last instruction of each program shows this kind of difference.
SHOWN = {
    "TXOR: tile element": TWO_TILES + operation("TXOR", "t#1, t#2"),
    "TTRANS: tile": TWO_TILES + TRANSPOSE,
    "TSTORE: memory": TWO_TILES + tstore("U32", "t#1", "a0", "a1"),
    "TNOT: flags": TWO_TILES + operation("TNOT", "t#1"),
    "ADDI: queue": "addi zero, 1, ->u; addi zero, 2, ->u",
    "B.HINT: fault BundleControl, against BundleControl": "C.BSTART.STD; .byte 0x33, 0, 0, 0, 0x33, 0, 0, 0",
    "FENTRY: register": "FENTRY [ra ~ ra], sp!, 16",
    "FRET.RA: pc": "FRET.RA [s0 ~ s0], sp!, 16",
    "B.IOR: fault none, against BundleControl": "BSTART.TLOAD U8; B.IOR [a0]; B.IOR [a0]",
    "LDI: system register": "addi zero, 1, ->a2; ldi [a2, 0], ->a3",
    "the end: system register": "BSTART.SYS; ssrset a0, THREAD_PTR; BSTOP",
}


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    folder = shutil.copytree(paths.ASL, tmp_path_factory.mktemp("planted") / "asl")
    for name, old, new in PLANTED_FAULTS:
        text = (folder / name).read_text()
        assert old in text, name
        (folder / name).write_text(text.replace(old, new, 1))
    return folder


def ours(**options):
    return ptoref.Machine("pto-v0", RAM, "python", **options)


@pytest.fixture(params=["our own", "official"])
def new_reference(request):
    return ours if request.param == "our own" else Models(request.getfixturevalue("spec"), RAM).theirs


def loaded(machine, text):
    machine.memory.write(0, bytes(range(1, 256)) * 2)
    machine.gpr["a0"], machine.gpr["a1"] = 0x100, 0x40
    machine.load(ptoref.assemble(text, base=CODE), base=CODE)
    return machine


@pytest.mark.parametrize("kind", SHOWN)
def test_each_planted_fault_is_caught_at_its_instruction(kind, planted, new_reference):
    last = ptoref.disassemble(ptoref.assemble(SHOWN[kind], base=CODE), base=CODE)[-1]
    verdict = lockstep(loaded(ours(asl=planted), SHOWN[kind]), loaded(new_reference(), SHOWN[kind]), 100)
    assert (verdict.ending, verdict.difference.kind, verdict.difference.pc) == ("difference", kind, last.address)


@pytest.mark.parametrize("kind", SHOWN)
def test_no_difference_is_found_without_planted_faults(kind, new_reference):
    verdict = lockstep(loaded(ours(), SHOWN[kind]), loaded(new_reference(), SHOWN[kind]), 100)
    assert verdict.ending in ("end", "fault") and verdict.steps


def test_a_step_limit_is_no_agreement():
    spin = "spin: C.BSTART DIRECT, spin; C.BSTOP"
    assert lockstep(loaded(ours(), spin), loaded(ours(), spin), 50).ending == "limit"


def test_shrinking_leaves_what_matters(planted):
    loop = "addi zero, 3, ->a4; again: C.BSTART COND, again; subi a4, 1, ->a4; setc.ne a4, zero; C.BSTOP"
    text = "\n".join(
        [TWO_TILES, loop, operation("TADD", "t#1, t#2"), loop.replace("again", "more"), operation("TXOR", "t#1, t#1")]
    )
    case = Case.of(loaded(ours(), text), 100)

    shrunk = shrink(case, "TXOR: tile element", partial(ours, asl=planted), ours)

    listing = list(shrunk.case.listing(shrunk.case.prepare(ours())))
    assert shrunk.verdict.difference.kind == "TXOR: tile element"
    assert [line.split()[1] for line in listing if "BSTART" in line] == ["BSTART.TLOAD", "BSTART.VEC"]
    assert shrunk.case.steps <= 11 and sum(".byte" in line for line in listing) == 1
    assert shrink(case, "TXOR: flags", partial(ours, asl=planted), ours) is None


def test_fewest_leaves_no_item_that_could_go():
    assert fewest(range(100), lambda kept: {3, 50, 51, 99} <= {*kept}) == [3, 50, 51, 99]
    assert fewest(range(5), lambda kept: True) == []


def test_generated_programs_find_a_planted_fault(planted, spec):
    summary = Summary()
    programs = Generated(1, 6, Options("pto-v0", only="TXOR", length=1, max_elements=8, ram=RAM))
    for outcome in outcomes(Models(spec, RAM, asl=planted), programs, 1):
        summary.add(outcome)
    assert summary.status == 1 and "TXOR: tile element" in summary.differing
