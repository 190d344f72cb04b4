"""Small programs on which the official ASL and ours have differed, or would without a ruling.

Each says how it must end. That comes from the official ASL or, where it has an erratum, from the ruling.
"""

from typing import NamedTuple

import ptoref
from ptoref.official.lockstep import lockstep
from tests.programs import block, dimensions, tload, tstore

RAM, CODE, OUT = 4096, 0x800, 0x400
WIDE_ROW = "B.DIM zero, 1000, ->LB0; C.B.DIMI 1, ->LB1"


class Known(NamedTuple):
    text: str
    fault: str | None = None
    out: bytes = b""  # what it leaves at OUT
    registers: dict[str, int] | None = None
    ruling: str | None = None  # the erratum whose ruling the glue must apply
    stops_at: str | None = None  # the erratum that ends the comparison
    take_traps: bool = False

    def load(self, machine):
        """Byte n of memory is n. a0 and a1 point at bytes 1 and 16, a2 is a stride of 16, and a3 is OUT."""
        machine.memory.write(0, bytes(range(256)))
        for name, value in {"a0": 1, "a1": 16, "a2": 16, "a3": OUT}.items():
            machine.gpr[name] = value
        machine.load(ptoref.assemble(self.text, base=CODE, isa=machine.isa), base=CODE)
        machine.take_traps = self.take_traps
        return machine

    def require_ending(self, machine):
        result = machine.run(1000)
        fault = result.fault and result.fault.name
        assert (result.reason, fault) == ("fault" if self.fault else "end", self.fault), result
        assert machine.memory.read(OUT, 16) == self.out.ljust(16, b"\0"), machine.memory.read(OUT, 16)
        found = {name: machine.gpr[name] for name in self.registers or ()}
        assert found == (self.registers or {}), found

    def require_agreement(self, models):
        verdict = lockstep(self.load(models.ours()), self.load(models.theirs()), 1000)
        ending = "erratum" if self.stops_at else "fault" if self.fault else "end"
        assert (verdict.ending, verdict.note) == (ending, self.stops_at or ""), verdict.difference
        assert not self.ruling or verdict.reach.rulings[self.ruling]


def load(dtype, rows, columns, base="a1", capacity=128, **options):
    return tload(dtype, rows, columns, base, "a2", capacity, **options)


def load_large(capacity):
    """A large tile that belongs to one PE only, so that a few of them fit in the core."""
    return load("U8", 1, 4, capacity=capacity, mask="1000", physical=256)


def load_wide_cube(size):
    """One row of 1,000 columns in the layout M32, which pads it to 32 rows."""
    return block("TLOAD U8", "B.DATR ND2M32, DTYPE_NONE, Zero", WIDE_ROW, "B.IOR [a1, a2]", into("", size, "1000"))


def load_shared(dtype, rows, columns, name, base="a1", size="128B", attributes=""):
    shape = dimensions(columns, rows, columns)
    return block(f"TLOAD {dtype}", attributes, shape, f"B.IOR [{base}, a2]", f"B.IOS mask=1111, ->S{name}<{size}>")


def store(dtype, source="t#1"):
    return tstore(dtype, source, "a3", "a2")


def into(sources, size="128B", mask="1111"):
    return f"B.IOT {sources}{', ' * bool(sources)}mask={mask}, last, ->t<{size}>"


def product(dtype, k, *lines):
    """Blocks that multiply one row by one column, and store the sum at OUT."""
    result = block(
        "TSTORE S32",
        "B.DATR M162ND, DTYPE_NONE, Zero",
        dimensions(1, 1),
        "B.IOR [a3, a2]",
        "B.IOT t#1, mask=1111, last",
    )
    return (
        block(
            f"TMATMUL {dtype}",
            *lines[:-1],
            "B.FPATR 0, 0, 0, 0, 0, 0, 0, 0, 0",
            dimensions(1, 1, k),
            lines[-1],
            into(""),
        )
        + result
    )


FACTORS = "B.IOS S1, mask=1111; B.IOS S2, mask=1111"
NO_TYPE = "B.DATR NORM, DTYPE_NONE, Zero"
RETRY = f"""
    BSTART.SYS; addi zero, {CODE + 0x100}, ->t; ssrset t#1, EVBASE_ACRn; BSTOP
    lui 1, ->a4
    {load("U8", 1, 2, "a4")}
    {store("U8")}
    C.BSTART DIRECT, done; C.BSTOP
    .org {CODE + 0x100}
    BSTART.SYS; addi zero, 7, ->a4; acre 0
    done:
"""

KNOWN = {
    "a call that is branched over keeps ra": Known(
        "C.BSTART DIRECT, end; BSTART.CALL end, end, ->ra; addi zero, 1, ->a4; end:",
        registers={"ra": 0, "a4": 0},
        ruling="E1",
    ),
    "a scalar ends the header": Known(
        "BSTART.TLOAD U8; addi zero, 1, ->a4; C.B.DIMI 1, ->lb0", "BundleControl", ruling="E2"
    ),
    "names go by age": Known(
        load("U8", 1, 2) + load("U8", 1, 2, "a0") + store("U8", "t#2"), out=bytes([16, 17]), ruling="E3"
    ),
    "an unwritten source is not the destination": Known(
        block("TMOV U8", dimensions(2, 1), into("t#1")), "TileLegality"
    ),
    "a hand keeps its newest 16": Known(
        load("U8", 1, 2) + load("U8", 1, 2, "a0", 16384) + load("U8", 1, 2, capacity=16384) * 15 + store("U8", "t#16"),
        out=bytes([1, 2]),
        ruling="E4",
    ),
    "offsets come from registers": Known(
        load("U8", 2, 4) + block("SFU TEXTRACT, U8", dimensions(2, 1, 2), "B.IOR [a0, a0]", into("t#1")) + store("U8"),
        out=bytes([33, 34]),
        ruling="E5",
    ),
    "a faulting block is retried": Known(RETRY, out=bytes([7, 8]), ruling="E13", take_traps=True),
    "a product that overflows is then divided": Known(
        load("U8", 1, 1)
        + block("VEC TMUL, U8", dimensions(1, 1), into("t#1, t#1"))
        + block("VEC TMAX, U8", dimensions(1, 1), into("t#1, t#2"))
        + store("U8"),
        out=bytes([16]),
    ),
    "4-bit indices": Known(
        load("U4X2", 1, 4) + block("MGATHER U8", dimensions(4, 1, 4), "B.IOR [a1]", into("t#1")) + store("U8"),
        out=bytes([16, 17, 17, 17]),
        ruling="E19",
    ),
    "4-bit shared factors": Known(
        load_shared("S4X2", 1, 2, 1) + load_shared("S4X2", 2, 1, 2, "a0") + product("S4X2", 2, FACTORS),
        out=bytes([1, 0, 0, 0]),
        stops_at="E19",
    ),
    "indices with room for 65,536": Known(
        load_large(65536) + block("MGATHER U8", dimensions(4, 1, 4), "B.IOR [a1]", into("t#1")) + store("U8"),
        out=bytes([32, 33, 34, 35]),
        stops_at="E19",
    ),
    "a gather into room for 65,536": Known(
        load("U8", 1, 4)
        + block("MGATHER U8", dimensions(4, 1, 256), "B.IOR [a1]", into("t#1", "64KB", "1000"))
        + tstore("U8", "t#1", "a3", "a2", "1000"),
        out=bytes([32, 33, 34, 35]),
        stops_at="E19",
    ),
    "a predicate of 32,768": Known(
        load_large(32768)
        + block("VEC TCMPS, U8", dimensions(4, 1, 256), "B.IOR [a1]", into("t#1", "32KB", "1000"))
        + tstore("U8", "t#1", "a3", "a2", "1000"),
        out=bytes([1]),
        stops_at="E20",
    ),
    "a cube tile of 32,000": Known(
        load_wide_cube("32KB")
        + block(
            "TSTORE U8", "B.DATR M322ND, DTYPE_NONE, Zero", WIDE_ROW, "B.IOR [a3, a2]", "B.IOT t#1, mask=1000, last"
        ),
        out=bytes(range(16, 32)),
        stops_at="E20",
    ),
    "a cube tile of 32,000 with no room": Known(load_wide_cube("128B"), "TileAllocation", stops_at="E20"),
    "lanes that collide go row by row": Known(
        load("U8", 1, 4)
        + load("U8", 1, 4, "a3")
        + block("MSCATTER U8", dimensions(4, 1, 4), "B.IOR [a3]", "B.IOT t#2, t#1, mask=1111, last"),
        out=bytes([19]),
    ),
    "a shared 4-bit tile of broken fractals": Known(
        load_shared("U4X2", 1, 2, 1, attributes="B.DATR ND2NZ, FP64, Zero"), "TileLegality", stops_at="E20"
    ),
    "a product without a type for B": Known(
        load_shared("S8", 1, 1, 1) + load_shared("S8", 1, 1, 2) + product("S8", 1, NO_TYPE, FACTORS),
        out=bytes([0, 1, 0, 0]),
        ruling="E20",
    ),
    "moves without a type": Known(
        load("U16", 1, 2)
        + block("TMOV.L2S.PUBLISH DTYPE_NONE", "B.IOS mask=1111, ->S9<128B>", "B.IOT t#1, mask=1111, last")
        + block("TMOV.S2L.BROADCAST DTYPE_NONE", "B.IOS S9, mask=1111", into(""))
        + store("U16"),
        out=bytes([16, 17, 18, 19]),
        ruling="E20",
    ),
    "a move with no type to take": Known(
        block("TMOV.S2L.EXTRACT DTYPE_NONE", "B.IOS S9, mask=1111", into("")), "TileLegality", stops_at="E20"
    ),
    "a histogram without a type": Known(
        load("U16", 1, 2) + load("U8", 1, 1) + block("SFU THISTOGRAM, U16", NO_TYPE, into("t#2, t#1", "1KB")),
        "TileLegality",
        stops_at="E20",
    ),
    "a shared tile of broken fractals": Known(
        load_shared("U8", 1, 2, 1, attributes="B.DATR ND2NZ, FP64, Zero"), "TileLegality", stops_at="E20"
    ),
    "TIMG2COL takes absent dimensions from its source": Known(
        load("U8", 2, 3) + block("SFU TIMG2COL, U8", dimensions(3), into("t#1")), "TileLegality"
    ),
    "TIMG2COL allocates before it checks the type": Known(
        load("U64", 1, 1) + block("SFU TIMG2COL, U64", dimensions(3, 1, 3), into("t#1")), "TileAllocation"
    ),
    "a cube layout on TEXTRACT": Known(
        load("U8", 1, 1) + block("SFU TEXTRACT, U8", "B.DATR M162ND, FP64, Zero", into("t#1")), "IllegalInstruction"
    ),
    "GMOV is a memory block": Known("BSTART.GMOV U8; setc.tgt a1", "BundleControl", ruling="E21"),
    "B.FPATR in a trace block": Known(
        "B.HINT TRACE.begin; B.FPATR 0, 0, 0, 0, 0, 0, 0, 0, 0", "BundleControl", stops_at="E22"
    ),
}
