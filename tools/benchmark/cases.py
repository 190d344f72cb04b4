"""A block for each operation of the catalog, on 4,096 elements, in each type and with each option.

Not every type suits every operation. The machine refuses those that do not, and the sweep leaves them out.
"""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import ptoref
from ptoref import numeric
from ptoref.isa.tables import TileOperation

SIDE = 64
TYPES = [dtype.name for dtype in ptoref.isa.load().data_types.values() if 0 < dtype.bits <= 32]
MASKS = "1111", "1100"
DATA, TARGET = 0x10000, 0x20000  # where sources are loaded from, and where memory operations work

_ONE = 0x3F800000  # in FP32
_SPECIAL = np.array([np.nan, 1e-39, 2e-5, 2**-8, 2**-3], np.float32)  # a NaN, and a subnormal of each float type
_REGISTERS = {"base-address": TARGET, "row-stride-bytes": 4 * SIDE, "row-stride-elements": SIDE, "multiplier": _ONE + 5}
_ROUNDINGS = [f", rmode{mode}{saturate}" for mode in range(1, 8) for saturate in ("", ", sat")]
# For each type of sums, some values of PreQuantMode that take no parameter tile.
_QUANTIZERS = {"FP32": (1, 16, 24, 25, 26), "S32": (3, 5, 17, 19), "U32": ()}


class Tile(NamedTuple):
    """An operand or a result. `content` says what kind of random elements a source is given."""

    dtype: str
    rows: int = SIDE
    columns: int = SIDE
    content: str = "signed"
    layout: str = "NORM"

    @property
    def size(self) -> str:
        count = max(128, max(self.rows, 32 * (self.layout == "ND2M32")) * self.columns * bits_of(self.dtype) // 8)
        return f"<{count // 1024}KB>" if count >= 1024 else f"<{count}B>"

    @property
    def shape(self) -> str:
        physical = f"B.DIM zero, {self.columns}, ->LB2\n" * (self.layout == "NORM")
        return f"B.DIM zero, {self.columns}, ->LB0\nB.DIM zero, {self.rows}, ->LB1\n{physical}"


class Case(NamedTuple):
    label: str
    sources: tuple[Tile, ...]  # These are loaded into hand t in order. If `shared`, the first is loaded into S0 too.
    block: str
    registers: tuple[int, ...] = ()  # the values of a0, a1 and so on
    mask: str = MASKS[0]
    shared: bool = False


def bits_of(dtype: str) -> int:
    return numeric.formats.lookup(dtype).bits


@cache
def elements(tile: Tile, seed: int) -> NDArray[Any]:
    """Random elements, as they lie in memory. One float in eight is special, and no ordinary integer is zero."""
    rng, shape, bits = np.random.default_rng(seed), (tile.rows, tile.columns), bits_of(tile.dtype)
    if tile.content == "rows":
        codes = rng.random(shape).argsort(axis=0)
    elif tile.content == "offsets":
        codes = 4 * rng.permutation(SIDE * SIDE).reshape(shape)
    elif tile.content == "predicate":
        codes = rng.integers(0, 2, shape)
    elif tile.dtype[0] in "SU":
        codes = rng.integers(1, 1 << bits, shape)
    else:
        values = np.where(
            rng.random(shape) < 1 / 8, rng.choice(_SPECIAL, shape), rng.standard_normal(shape, np.float32)
        )
        values = {"signed": values, "positive": abs(values), "sorted": np.sort(values)}[tile.content]
        codes, _ = numeric.convert(values.view(np.uint32), src="FP32", dst=tile.dtype, backend="numba")
    return (codes[:, ::2] | codes[:, 1::2] << 4 if bits == 4 else codes).astype(f"<u{max(bits // 8, 1)}")


def _start(operation: TileOperation, dtype: str) -> str:
    if operation.family == "TEPL":
        return f"BSTART.{operation.engine} {operation.name}, {dtype}\n"
    return f"BSTART.{operation.name.replace('_MX', 'MX').replace('_', '.')} {dtype}\n"


def _bindings(sources: int, results: list[Tile], mask: str, registers: int) -> str:
    """The B.IOR and B.IOT commands for the newest `sources` tiles of t, the results, and the registers from a0 on."""
    names = [f"t#{age}" for age in range(sources, 0, -1)]
    lines = [[*names[n : n + 2], f"mask={mask}"] for n in range(0, max(sources, bool(results)), 2)]
    lines += [[f"mask={mask}"] for _ in results[1:]]
    for line in lines[-1:]:
        line.append("last")
    for line, result in zip(lines[len(lines) - len(results) :], results, strict=True):
        line.append(f"->u{result.size}")
    scalars = f"B.IOR [{', '.join(f'a{n}' for n in range(registers))}]\n" * bool(registers)
    return scalars + "".join(f"B.IOT {', '.join(line)}\n" for line in lines)


def _source(name: str, role: str, dtype: str) -> Tile:
    if role == "broadcast":
        return Tile(dtype, columns=1) if "ROW" in name else Tile(dtype, rows=1)
    if "mask" in role:
        return Tile("U8", content="predicate")
    if "indices" in role:
        return Tile("U16", content="offsets" if name[0] == "M" else "rows")
    return {
        "TCONCAT": Tile(dtype, columns=SIDE // 2),
        "THISTOGRAM": Tile("U8", 16, 1) if role == "filter" else Tile(dtype, 16, 256),
        "TMRGSORT": Tile(dtype, 1, SIDE * SIDE // 2, "sorted"),
    }.get(name, Tile(dtype, content="positive" if name in ("TLOG", "TSQRT", "TRSQRT") else "signed"))


def _options(operation: TileOperation, dtype: str) -> list[tuple[str, str]]:
    """Each option of an operation, as the type of its result and the text of B.DATR after the layout."""
    if "RMode" in operation.attributes:
        results = {"TQUANT": ["S8", "U8"], "TDEQUANT": ["FP32"]}.get(operation.name, TYPES)
        return [(result, f"{result}, Zero{more}") for result, more in product(results, _ROUNDINGS)]
    if "CMode" in operation.attributes:
        return [("U8", f"DTYPE_NONE, Zero, cmode{mode}") for mode in range(6)]
    if operation.name == "THISTOGRAM":
        return [("U32", f"U32, {byte}") for byte in ("Zero", "Max")]
    if "DataType" in operation.attributes:
        return [(result, f"{result}, Zero") for result in dict.fromkeys([dtype, "FP32"])]
    return [("U32" if "ARG" in operation.name else dtype, "")]


def _local_cases(operation: TileOperation, dtype: str, mask: str) -> Iterator[Case]:
    name, slots = operation.name, operation.operands
    sources = tuple(_source(name, role, dtype) for slot, role in slots.items() if slot.startswith("source"))
    scalar = int(elements(Tile(dtype), 0).flat[0])
    registers = tuple(
        _REGISTERS.get(role, 0 if role in ("zero-point", "peer-tid") else scalar)
        for slot, role in slots.items()
        if slot.startswith(("address", "scalar")) and name != "TCI"
    )
    shape = Tile(dtype, 1, SIDE * SIDE) if name in ("TCI", "TMRGSORT") else Tile(dtype)
    dimensions = "" if name in ("TSORT", "TMRGSORT", "THISTOGRAM", "GMOV") else shape.shape
    for result, attributes in _options(operation, dtype):
        results = [shape._replace(dtype=result), Tile("U32")][: sum(slot.startswith("destination") for slot in slots)]
        header = _start(operation, dtype) + f"B.DATR NORM, {attributes}\n" * bool(attributes) + dimensions
        block = header + _bindings(len(sources), results, mask, len(registers))
        yield Case(f"{name} {dtype} {attributes}".replace(", Zero", "").strip(), sources, block, registers, mask)


def _shared_cases(name: str, dtype: str, mask: str) -> Iterator[Case]:
    for layout in "NORM", "ND2NZ":
        tile = Tile(dtype)
        memory, source = "B.IOR [a0, a1]\n", f"B.IOS S0, mask={mask}\n"
        target, attributes = f"B.IOS mask={mask}, ->S0{tile.size}\n", f"B.DATR {layout}, DTYPE_NONE, Zero\n"
        forms = {
            "TLOAD": {"TLOAD": attributes + tile.shape + memory + target},
            "TSTORE": {"TSTORE.SPART": tile.shape + memory + source},
            "TMOV": {
                "TMOV.L2S.PUBLISH": target + _bindings(1, [], mask, 0),
                "TMOV.S2L.EXTRACT": tile.shape + source + _bindings(0, [tile], mask, 0),
            },
        }
        for form, header in forms[name].items() if layout == "NORM" or name == "TLOAD" else ():
            block = f"BSTART.{form} {dtype}\n{header}"
            yield Case(f"{form} {dtype}, shared {layout}", (tile,), block, (TARGET, 4 * SIDE), mask, name != "TLOAD")


def _matrix_cases(operation: TileOperation, dtype: str, mask: str) -> Iterator[Case]:
    """B has 4,096 elements. A has 32 rows, or one in a product with a vector."""
    rows = 1 if "GEMV" in operation.name else 32
    sum_type = f"{dtype[0]}32" if dtype[0] in "SU" else "FP32"
    sums = Tile(sum_type, rows, layout="ND2M32")
    tiles = {
        "accumulator": sums,
        "left": Tile(dtype, rows, layout="ND2M32"),
        "right": Tile(dtype, layout="ND2N8"),
        "bias": Tile(sum_type, 1),
    }
    if dtype not in ("FP16", "BF16"):
        tiles |= {"row": Tile("E8M0", rows, 2, "positive"), "column": Tile("E8M0", 2, SIDE, "positive")}
    roles = [role.partition("-")[0] for slot, role in operation.operands.items() if slot.startswith("source")]
    sources = tuple(tiles[role] for role in roles if role in tiles)
    dimensions = "".join(f"B.DIM zero, {n}, ->LB{at}\n" for at, n in enumerate((rows, SIDE, SIDE)))
    for quantizer, more in [(0, ""), *product(_QUANTIZERS[sum_type], _ROUNDINGS[::3])]:
        registers = (_ONE,) * (quantizer not in (0, 1, 16))
        header = f"B.DATR NORM, {dtype}, Zero{more}\nB.FPATR {quantizer}{', 0' * 8}\n{dimensions}"
        block = _start(operation, dtype) + header + _bindings(len(sources), [sums], mask, len(registers))
        label = f"{operation.name} {dtype}" + f", PreQuantMode {quantizer}{more}" * bool(quantizer)
        yield Case(label, sources, block, registers, mask)


def cases(operation: TileOperation) -> Iterator[Case]:
    """Every option with the first mask, and only the first option with the other masks."""
    for dtype, mask in product(TYPES, MASKS):
        found = list((_matrix_cases if operation.family == "CUBE" else _local_cases)(operation, dtype, mask))
        yield from found if mask == MASKS[0] else found[:1]
        if operation.name in ("TLOAD", "TSTORE", "TMOV"):
            yield from _shared_cases(operation.name, dtype, mask)
