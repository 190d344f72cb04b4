"""Small programs for release 0.58.0, each with the ending that the official ASL of that release gives it.

Byte n of memory is n. a0 is 1, a1 and a2 are 16, and a3 is where results go. The code is at 0x800.
"""

import struct

from tests.official.programs import CODE, Known
from tests.programs import block, dimensions, tload, tstore

ALL = "mask=1111, last"


def minus(n):
    return (1 << 64) - n


def load(dtype, rows, columns, base="a1", capacity=128, **options):
    """A TLOAD block whose rows are 16 elements apart."""
    return tload(dtype, rows, columns, base, "a2", capacity, **options)


def row_of(dtype, *values, capacity=128):
    """A new t#1, made through memory at 0x300."""
    store = {"8": "sbi", "6": "shi", "2": "swi"}[dtype[-1]]
    size = {"sbi": 1, "shi": 2, "swi": 4}[store]
    lines = (f"hl.lis {value}, ->x0; {store} x0, [x1, {n * size}]" for n, value in enumerate(values))
    return "hl.liu 0x300, ->x1\n" + "\n".join(lines) + load(dtype, 1, len(values), "x1", capacity)


def run(operation, sources, *header, size="128B"):
    """A block of the operation, whose result becomes t#1."""
    return block(operation, *header, f"B.IOT {sources + ', ' * bool(sources)}{ALL}, ->t<{size}>")


def keep(stride=16, tile="t#1"):
    """Stores the tile at a3. In this release, TSTORE ignores the type of its BSTART."""
    return f"hl.liu {stride}, ->x2" + tstore("FP64", tile, "a3", "x2")


def words(*values):
    return struct.pack(f"<{len(values)}i", *values)


def shared(mask="1111"):
    """S1 is 4 rows of 32 bytes, so each PE has one row. Of each, two bytes are valid."""
    return block("TLOAD U8", dimensions(2, 4, 32), "B.IOR [a1, a2]", f"B.IOS mask={mask}, ->S1<128B>")


def skipping(start):
    """a4 stays 0 if the block branches."""
    return f"{start}\nC.BSTOP\naddi zero, 1, ->a4\nnext: C.BSTART.STD"


SCALARS = {
    "addtpc counts halfwords": Known("addtpc 3, ->a4", registers={"a4": CODE + 6}),
    "hl.lui does not shift": Known("hl.lui 0xfffffffe, ->a4", registers={"a4": minus(2)}),
    "a plain add has the code 0": Known(
        "subi zero, 1, ->a5; add zero, a5.uw, ->a4; and a5, a0.not, ->a6; add a0, a5, ->a7",
        registers={"a4": 0xFFFF_FFFF, "a6": minus(2), "a7": 0},
    ),
    "hl.rem gives the quotient first": Known(
        "addi zero, 5, ->a4; hl.rem a1, a4, ->a5, a6", registers={"a5": 3, "a6": 1}
    ),
    "hl.maddw gives 128 bits": Known(
        "hl.liu 0x10000, ->a4; hl.maddw a4, a4, a0, ->a5, a6", registers={"a5": 0x1_0000_0001, "a6": 0}
    ),
    "an empty queue reads as zero": Known("addi u#4, 7, ->a4", registers={"a4": 7}),
    "branches": Known(
        "b.ltu a0, a1, x; addi zero, 1, ->a4; x: b.eq a0, a1, y; addi zero, 2, ->a5; y: addi zero, 3, ->a6",
        registers={"a4": 0, "a5": 2, "a6": 3},
    ),
    "b.nz reads the last SETC": Known(
        "setc.lt a0, a1; b.nz x; addi zero, 1, ->a4; x: b.z y; addi zero, 2, ->a5; y: addi zero, 3, ->a6",
        registers={"a4": 0, "a5": 2},
    ),
    "a system register outside any block": Known("ssrset a1, THREAD_PTR; lsrget 0, ->a4", registers={"a4": 16}),
    "a reserved float type": Known(".word 0x0400004b", "IllegalInstruction"),
    **{
        f"{name} is refused": Known(f"{name} [ra ~ ra], sp!, 16", "IllegalInstruction")
        for name in ("FENTRY", "FEXIT", "FRET.RA", "FRET.STK")
    },
    "MCOPY may overlap": Known(
        "MCOPY [a3, a1, a2]; addi a3, 1, ->a4; addi zero, 15, ->a5; MCOPY [a4, a3, a5]", out=bytes([16, *range(16, 31)])
    ),
    "MCOPY is short": Known("addi zero, 64, ->a4; MCOPY [a3, zero, a4]", "IllegalInstruction"),
}

BLOCKS = {
    "a condition before its BSTART": Known("setc.eq a0, a0\n" + skipping("BSTART COND, next"), registers={"a4": 0}),
    "a condition in the body is too late": Known(skipping("BSTART COND, next; setc.eq a0, a0"), registers={"a4": 1}),
    "an indirect block needs no block before it": Known(
        "hl.liu next, ->a5; setc.tgt a5\n" + skipping("BSTART.STD IND"), registers={"a4": 0}
    ),
    "a call returns after its BSTART": Known(skipping("BSTART.STD CALL, next"), registers={"a4": 0, "ra": CODE + 4}),
    "a 64-bit BSTART": Known(skipping("L.BSTART.FP DIRECT, next"), registers={"a4": 0}),
    "a BSTART that is branched over": Known(
        "BSTART DIRECT, next; BSTART.STD CALL, next; next: C.BSTART.STD", registers={"ra": 0}, ruling="E1"
    ),
    "header commands anywhere, and twice": Known(
        "C.B.DIMI 9, ->LB0\n"
        + run("VEC TEXPANDS, U8", "", dimensions(8), "c.movi 5, ->a4", dimensions(2), "B.IOR [a4]")
        + keep(),
        out=b"\5\5",
    ),
    "only the layout NORM": Known("BSTART.TLOAD U8; B.DATR ND2NZ, FP64, Zero", "TileLegality"),
    "a trap keeps the commit argument": Known(
        """hl.liu handler, ->x0; ssrset x0, 0xf01; setc.eq a0, a0; ebreak 1; b.nz done; addi zero, 1, ->a4; j done
        handler: setc.ne a0, a0; ssrget 0xf43, ->x0; addi x0, 4, ->x0; ssrset x0, 0xf43; addi zero, 2, ->a5; acre 0
        done: C.BSTART.STD""",
        registers={"a4": 0, "a5": 2},
        take_traps=True,
    ),
}  # fmt: skip

INDICES = row_of("U8", 3, 0, 1, 2)
TRANSFERS = {
    "strides count elements": Known(load("U16", 2, 2) + keep(3), out=bytes([16, 17, 18, 19, 0, 0, 48, 49, 50, 51])),
    "a row starts within a byte": Known(tload("U4X2", 2, 2, "a1", "a0", 128) + keep(2), out=b"\x10\x11"),
    "the stride is LB2 without a B.IOR": Known(
        run("TLOAD U8", "", dimensions(2, 2, 8)) + keep(2), out=bytes([0, 1, 8, 9])
    ),
    "a source is consumed": Known(load("U8", 1, 1) + keep() + keep(), "TileLegality", b"\x10"),
    "a consumed source keeps its place in the hand": Known(
        load("U8", 1, 1, "a0") + load("U8", 1, 1) + keep() + keep(tile="t#2"), out=b"\1"
    ),
    "a mask of no PE": Known(load("U8", 1, 1) + load("U8", 1, 1, "a0", mask="0000") + keep(), out=b"\x10"),
    "TMOV": Known(load("U8", 1, 2) + run("TMOV U8", "t#1") + keep(), out=b"\x10\x11"),
    "GMOV": Known(load("U8", 1, 2) + run("GMOV U8", "t#1", "B.IOR [a0]") + keep(), out=b"\x10\x11"),
    "GMOV needs all PEs": Known("BSTART.GMOV U8; B.IOT t#1, mask=0111, last, ->t<128B>", "TileLegality"),
    "TPREFETCH touches LB0 bytes": Known(block("TPREFETCH U64", dimensions(4080), "B.IOR [a1]")),
    "TPREFETCH of one byte more": Known(block("TPREFETCH U8", dimensions(4081), "B.IOR [a1]"), "DataPage"),
    "indices count elements": Known(
        INDICES + run("MGATHER U16", "t#1", "B.IOR [a1]", size="256B") + keep(),
        out=bytes([22, 23, 16, 17, 18, 19, 20, 21]),
    ),
    "a gather of nibbles": Known(
        row_of("U8", 3, 0, 1, 2, capacity=256) + run("MGATHER U4X2", "t#1", "B.IOR [a1]") + keep(), out=b"\x01\x11"
    ),
    "any tile is a mask": Known(
        INDICES + row_of("U8", 2, 0, 0, 128)
        + run("MGATHER.MASK U8", "t#2, t#1", "B.DATR NORM, FP64, Max", "B.IOR [a1]")
        + keep(),
        out=bytes([19, 255, 255, 18]),
    ),
    "MSCATTER": Known(
        load("U8", 1, 4) + INDICES + block("MSCATTER U8", "B.IOR [a3]", f"B.IOT t#2, t#1, {ALL}"),
        out=bytes([17, 18, 19, 16]),
    ),
    "a masked scatter of nibbles": Known(
        load("U4X2", 1, 4, "a0") + row_of("U8", 3, 0, 1, 2, capacity=256) + row_of("U8", 1, 1, 0, 1, capacity=256)
        + block("MSCATTER.MASK U8", "B.IOR [a3]", "B.IOT t#3, t#2, mask=1111", f"B.IOT t#1, {ALL}"),
        out=b"\x00\x10",
    ),
    "MGATHER_CAS goes lane by lane": Known(
        row_of("U16", 4, 4, 5, 6) + row_of("U16", 0, 7, 1, 0) + row_of("U16", 7, 8, 9, 10)
        + run("MGATHER.CAS U16", "t#1", "B.IOR [a3]", "B.IOT t#3, t#2, mask=1111") + keep(),
        out=struct.pack("<7H", 0, 7, 0, 0, 8, 0, 10),
    ),
    "bit n of a mask is PE n": Known(
        shared() + block("TSTORE.SPART U8", "B.IOR [a3, a0]", "B.IOS S1, mask=0001"), out=b"\x10\x11"
    ),
    "a shared tile needs no publishing": Known(
        load("U8", 1, 2) + block("TMOV.L2S.INSERT U8", "B.IOS mask=1111, ->S1<128B>", f"B.IOT t#1, {ALL}")
        + run("TMOV.S2L.BROADCAST U8", "", dimensions(2), "B.IOS S1, mask=1111") + keep(),
        out=b"\x10\x11",
    ),
    "a shared tile must have been written": Known(block("TSTORE U8", "B.IOS S1, mask=1111"), "TileLegality"),
}  # fmt: skip

SIGNED = row_of("S32", -7, 6, 2, -1)
OPERATIONS = {
    "division is unsigned, in 64 bits": Known(
        SIGNED + row_of("S32", 2, -2, 2, 1) + run("VEC TDIV, S32", "t#2, t#1") + keep(), out=words(-4, 0, 1, -1)
    ),
    "a scalar is its whole register": Known(
        load("U8", 1, 2) + "hl.liu 0x101, ->a4\n" + run("VEC TMAXS, U8", "t#1", "B.IOR [a4]") + keep(),
        out=b"\1\1",
        ruling="E18",
    ),
    "a float divisor of zero": Known(row_of("FP32", 0) + run("VEC TDIV, FP32", "t#1, t#1"), "TileLegality"),
    "a comparison gives numbers": Known(
        SIGNED + run("VEC TCMPS, S32", "t#1", "B.DATR NORM, FP64, Zero, cmode2") + keep(), out=words(1, 0, 0, 1)
    ),
    "BSTART has the type that TCVT gives": Known(
        row_of("S16", -7, 6) + run("VEC TCVT, S32", "t#1", size="256B") + keep(), out=words(-7, 6)
    ),
    "a sum is as wide as its destination": Known(
        row_of("U8", 200, 100) + run("SFU TROWSUM, S32", "t#1", dimensions(1)) + keep(), out=words(300)
    ),
    "a reduction must fill its destination": Known(SIGNED + run("SFU TROWMAX, S32", "t#1") + keep(), "TileLegality"),
    "TROWEXPAND has two sources": Known(
        SIGNED + row_of("S32", 9, 8) + run("SFU TROWEXPAND, S32", "t#2, t#1") + keep(), out=words(9, 9, 9, 9)
    ),
    "TCONCAT stacks rows": Known(
        load("U8", 1, 2) + load("U8", 1, 2, "a0") + run("SFU TCONCAT, U8", "t#2, t#1", dimensions(2, 2)) + keep(2),
        out=bytes([16, 17, 1, 2]),
    ),
    "TEXTRACT starts at its dimensions": Known(
        load("U8", 3, 4) + run("SFU TEXTRACT, U8", "t#1", dimensions(2, 1)) + keep(), out=bytes([49, 50])
    ),
    "TINSERT cannot run": Known(SIGNED + run("SFU TINSERT, S32", "t#1"), "TileLegality"),
    "TCI counts the padding": Known(
        run("SFU TCI, U8", "", dimensions(2, 2, 8), "B.IOR [a0]") + keep(2), out=bytes([1, 2, 9, 10])
    ),
    "TSORT gives its groups a row each": Known(
        SIGNED + block("SFU TSORT, S32", dimensions(2, 2, 2), "B.IOR [a0]", "B.IOT t#1, mask=1111, ->u<128B>",
                       f"B.IOT {ALL}, ->t<128B>") + keep(2),
        out=words(1, 0, 0, 1),
    ),
    "TSORT passes over padding": Known(
        load("U8", 2, 3) + block("SFU TSORT, U8", "B.IOR [a0]", "B.IOT t#1, mask=1111, ->t<128B>",
                                 f"B.IOT {ALL}, ->u<512B>") + keep(3),
        out=bytes([34, 33, 32, 18, 17, 16]),
        ruling="T1",
    ),
    "TMRGSORT takes any order": Known(
        row_of("S8", 5, -1) + row_of("S8", 2, 7) + run("SFU TMRGSORT, S8", "t#2, t#1", dimensions(4, 1, 4)) + keep(),
        out=bytes([2, 5, 255, 7]),
    ),
    "TGATHER by its own elements": Known(
        run("SFU TTRI, U8", "", dimensions(3, 2, 4)) + "addi zero, 3, ->a4\n"
        + run("VEC TMULS, U8", "t#1", "B.IOR [a4]") + run("SFU TGATHER, U8", "t#1, t#1") + keep(3),
        out=bytes([3] * 6),
        ruling="T1",
    ),
    "THISTOGRAM": Known(
        row_of("U16", 0x0102, 0x0100, 0x0201, 0x0102) + row_of("S32", 0x7701)
        + run("SFU THISTOGRAM, U8", "t#2, t#1", dimensions(256, 1, 256), size="256B") + keep(),
        out=bytes([1, 1] + [3] * 14),
    ),
    "a product of a shared B, with a bias of one element": Known(
        run("SFU TCI, U64", "", dimensions(2, 2), "B.IOR [a0]")
        + block("TMOV.L2S.PUBLISH U64", "B.IOS mask=1111, ->S1<128B>", f"B.IOT t#1, {ALL}")
        + run("SFU TCI, U64", "", dimensions(2), "B.IOR [a1]") + run("VEC TEXPANDS, U64", "", "B.IOR [a0]")
        + run("TMATMUL.BIAS U64", "t#2, t#1", "B.IOS S1, mask=1111") + keep(),
        out=struct.pack("<2Q", 16 * 1 + 17 * 3 + 1, 16 * 2 + 17 * 4 + 1),
    ),
    "no product of FP16": Known(load("FP16", 1, 1) + run("TMATMUL FP16", "t#1, t#1"), "TileLegality"),
    "a product stays in the matrix unit": Known(
        load("S64", 1, 1) + run("TMATMUL S64", "t#1, t#1") + run("GMOV S64", "t#1"), "TileLegality"
    ),
    "over 4,096 valid elements": Known(run("VEC TEXPANDS, U8", "", dimensions(128, 33), size="8KB"), stops_at="T3"),
    "a shared tile with room for over 4,096 elements": Known(
        block("TLOAD U8", dimensions(1, 1, 32), "B.IOS mask=1111, ->S1<8KB>")
        + run("TMOV.S2L.EXTRACT U8", "", dimensions(1, 1, 32), "B.IOS S1, mask=1111", size="8KB"),
        stops_at="T3",
    ),
}  # fmt: skip

KNOWN = SCALARS | BLOCKS | TRANSFERS | OPERATIONS
