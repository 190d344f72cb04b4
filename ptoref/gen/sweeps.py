"""Loops that run one instruction or tile operation over a table of operands, and clear the flags in each turn.

In a tile of many elements, one lane or another raises each flag. A sweep shows the flags of a single value.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from ptoref.gen import control, proposals, scalars, system, transfers, values
from ptoref.gen.blocks import BlockWriter
from ptoref.gen.code import Fields, Label
from ptoref.gen.draft import HANDS
from ptoref.gen.fragment import Fragment
from ptoref.gen.repertoire import Repertoire
from ptoref.gen.tiles import Block, Tile
from ptoref.gen.trials import Rejected
from ptoref.isa import Form
from ptoref.machine.bindings import Selection

_TURNS = 20
_PROPOSALS = 12  # to find an operation on floats whose lanes are independent


def sweep(fragment: Fragment) -> None:
    rng = fragment.rng
    forms, operations = _subjects(fragment.repertoire)
    if fragment.repertoire.support["HL.LDI"].name != "HL.LDI" or not (forms or operations):
        raise Rejected("nothing that was chosen can be swept")
    if operations and (not forms or rng.chance(0.5)):
        _sweep_tiles(fragment, _lanewise_block(fragment, operations))
    else:
        _sweep_scalars(fragment, rng.pick(forms))


@cache
def _subjects(repertoire: Repertoire) -> tuple[list[Form], list[Selection]]:
    """The scalar forms for floats, and the tile operations, among which those that round as told count most."""
    forms = [form for form in control.fillers(repertoire) if form.family == "FSU"]
    operations = [each for each in repertoire.operations if each.operation.family == "TEPL"]
    rounding = [each for each in operations if "RMode" in each.operation.attributes]
    converting = [each for each in rounding if (each.operation.like or each.name) == "TCVT"]
    return forms, operations + rounding * (len(operations) // 16) + converting * (len(operations) // 2)


@contextmanager
def _over_table(fragment: Fragment, columns: list[list[int]]) -> Iterator[list[int]]:
    """Surrounds the body of the loop, which starts in a system block with one register for each column."""
    columns = [*columns, [system.without_flags(fragment) for _ in range(_TURNS)]]
    rows = b"".join(value.to_bytes(8, "little") for row in zip(*columns, strict=True) for value in row)
    end, cursor, counter = fragment.place(rows) + len(rows), fragment.slot(), fragment.slot()
    fragment.start()
    fragment.store(fragment.registers(end)[0], cursor)
    fragment.store(0, counter)
    fragment.stop()
    fragment.mark(top := Label())
    fragment.start(fragment.any_of("C.BSTART.SYS", "BSTART.SYS"))
    pointer, *registers = fragment.unused_registers(1 + len(columns))
    fragment.load(pointer, cursor)
    fragment.emit("SUBI", SrcL=pointer, uimm12=8 * len(columns), RegDst=pointer)
    fragment.store(pointer, cursor)
    for column, register in enumerate(registers):
        fragment.emit("HL.LDI", RegDst=register, SrcL=pointer, simm22=column)
    fragment.emit("SSRSET", SrcL=registers.pop(), SSR_ID=system.address_of(fragment, "CORE_STATE"))
    yield registers
    control.count_turn(fragment, counter, _TURNS, top)


def _sweep_scalars(fragment: Fragment, form: Form) -> None:
    rng, types = fragment.rng, fragment.isa.data_types
    fragment.title = f"sweep of {form.name}"
    fields: Fields = {field.name: scalars.field_value(fragment, form, field.name) for field in form.fields}
    sources, dtype = scalars.register_fields(form, "source"), types["FP32" if fields.get("SrcType") else "FP64"]
    columns = [[values.element(rng, dtype) for _ in range(_TURNS)] for _ in sources]
    if "DstType" in fields:  # Its code is that of a float, or of a width of integers, which any type may stand for.
        named = [each for each in types.values() if each.code == fields["DstType"]]
        result = rng.pick(named or [dtype]) if "float_conversion" in form.syntax[0] else types[rng.pick(("S32", "U64"))]
        columns[0] = values.borders(rng, dtype, result, _TURNS)
    for column in columns[1:]:
        column[::3] = [values.beside(rng, dtype, each) for each in columns[0][::3]]
    with _over_table(fragment, columns) as registers:
        results = {name: rng.pick(fragment.free_registers) for name in scalars.register_fields(form, "destination")}
        fragment.emit(form, **fields | dict(zip(sources, registers, strict=True)) | results)
        scalars.keep_results(fragment, list(results.values()))


def _lanewise_block(fragment: Fragment, operations: list[Selection]) -> Block:
    for _ in range(_PROPOSALS):
        block = proposals.propose(fragment, fragment.rng.pick(operations), region=(1, _TURNS))
        tiles = block.sources + block.destinations
        is_lanewise = all((tile.rows, tile.columns) == (1, _TURNS) and not tile.maker for tile in tiles)
        has_floats = not all(values.is_integer(tile.dtype) for tile in tiles)
        if is_lanewise and has_floats and block.sources and not any(tile.is_predicate for tile in block.sources):
            return block
    raise Rejected("no operation on floats was found")


def _sweep_tiles(fragment: Fragment, block: Block) -> None:
    """Runs the block on one lane of its sources at a time. It pushes tiles on one hand only."""
    rng, writer, hand = fragment.rng, BlockWriter(fragment), fragment.rng.below(HANDS)
    fragment.title = f"sweep of {block.name}"
    columns = [_lanes_of(fragment, tile, block.destinations[0]) for tile in block.sources]
    for column in columns[1:]:
        column[::3] = [values.beside(rng, block.sources[0].dtype, each) for each in columns[0][::3]]
    block.sources = [tile.but(columns=1, values=None) for tile in block.sources]
    block.destinations = [tile.but(columns=1) for tile in block.destinations]
    block.dimensions, block.hand = [1, 1, *block.dimensions[2:]], hand
    with _over_table(fragment, columns) as registers:
        slots = [fragment.slot() for _ in registers]
        for register, slot in zip(registers, slots, strict=True):
            fragment.store(register, slot)
        sources = []
        for tile, slot in zip(block.sources, slots, strict=True):
            load = transfers.at_address(fragment, "TLOAD", tile, slot, 0)
            load.hand = hand
            sources += writer.write(load, [])
        for tile, result in zip(block.destinations, writer.write(block, sources), strict=True):
            store = transfers.store(fragment, tile)
            store.mask = block.mask
            writer.write(store, [result])


def _lanes_of(fragment: Fragment, source: Tile, result: Tile) -> list[int]:
    if source.dtype != result.dtype:
        return values.borders(fragment.rng, source.dtype, result.dtype, _TURNS)
    return [values.element(fragment.rng, source.dtype) for _ in range(_TURNS)]
