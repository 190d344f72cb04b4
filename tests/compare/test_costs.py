"""`ptoref run --stats`. The expected counts are worked out from the programs."""

from pathlib import Path

import pytest

from tests.cli.user import build, facts, ptoref, refusal

LOOP = """
        C.BSTART.STD; addi zero, 3, ->a0; lui 1, ->a1
again:  C.BSTART COND, again; lwi [a1, 0], ->t; shi t#1, [a1, 8]; subi a0, 1, ->a0; setc.nei a0, 0
        C.BSTART.STD; C.BSTOP
"""
SETUP = "C.BSTART.STD; lui 1, ->a0; addi zero, 64, ->a1\n"
SHAPE = "C.B.DIMI 5, ->lb0; C.B.DIMI 3, ->lb1; C.B.DIMI 8, ->lb2"
ZEROS = f"BSTART.VEC TEXPANDS, U16; {SHAPE}; B.IOT mask=1111, last, ->t<128B>\n"
LOAD = f"BSTART.TLOAD U16; {SHAPE}; B.IOR [a0, a1]; B.IOT mask=1111, last, ->t<128B>\n"


def test_a_scalar_loop():
    build(LOOP, "p.bin")
    # The last BSTART runs three times, but twice it only commits the branch.
    assert facts("p.bin --stats")["stats"] == {
        "instructions": 3 + 3 * 6 + 1,
        "blocks": 1 + 3 + 1,
        "tile_blocks": 0,
        "bytes_loaded": 3 * 4,
        "bytes_stored": 3 * 2,
        "operations": {},
    }
    assert "stats" not in facts("p.bin")


@pytest.mark.parametrize(
    ("source", "loaded", "stored"),
    [
        (LOAD, 30, 0),
        (LOAD.replace("U16", "U4X2"), 9, 0),
        (f"BSTART.TLOAD U16; {SHAPE}; B.IOR [a0, a1]; B.IOS mask=1111, ->S0<128B>", 30, 0),
        (ZEROS + "BSTART.TSTORE U16; B.IOR [a0, a1]; B.IOT t#1, mask=1111, last", 0, 30),
        (ZEROS + f"BSTART.MGATHER U32; {SHAPE}; B.IOR [a0]; B.IOT t#1, mask=1111, last, ->t<128B>", 60, 0),
        (ZEROS + f"BSTART.MSCATTER U16; {SHAPE}; B.IOR [a0]; B.IOT t#1, t#1, mask=1111, last", 0, 30),
        (
            f"{ZEROS}BSTART.MGATHER.CAS U16; {SHAPE}; B.IOR [a0]; B.IOT t#1, t#1, mask=1111\n"
            "B.IOT t#1, mask=1111, last, ->t<128B>",
            30,
            30,
        ),
    ],
)
def test_bytes_that_tiles_move(source, loaded, stored):
    build(f"{SETUP}{source}\nBSTOP", "p.bin")
    stats = facts("p.bin --stats")["stats"]
    assert (stats["bytes_loaded"], stats["bytes_stored"]) == (loaded, stored)
    assert stats["tile_blocks"] == sum(stats["operations"].values()) == source.count("BSTART") == stats["blocks"] - 1


def test_a_block_that_faults_moves_nothing():
    build(f"{SETUP}{LOAD}BSTOP", "p.bin")
    stats = facts("p.bin --stats --ram 4100", status=1)["stats"]
    assert (stats["tile_blocks"], stats["bytes_loaded"]) == (0, 0)


def test_the_official_asl_is_not_counted():
    build(LOOP, "p.bin")
    assert "--stats does not go with --spec" in refusal("run p.bin --stats --spec p.s")


def test_counting_leaves_the_trace_as_it_is():
    build(f"{SETUP}{LOAD}{LOOP}", "p.bin")
    ptoref("run p.bin --trace plain.jsonl")
    assert "bytes loaded  42\n" in ptoref("run p.bin --stats --trace counted.jsonl").stdout
    assert Path("plain.jsonl").read_text() == Path("counted.jsonl").read_text()
