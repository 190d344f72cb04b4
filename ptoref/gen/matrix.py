"""The shape hints of the matrix operations and their post-processing."""

from ptoref.gen.code import legal_values
from ptoref.gen.piece import Piece
from ptoref.gen.tiles import Block, Tile, cube_tile, least_tile
from ptoref.gen.values import rule
from ptoref.isa import DataType, TileOperation

_SUMS = {"signed-integer": "S32", "unsigned-integer": "U32"}


def propose(piece: Piece, block: Block, operation: TileOperation, earlier: Tile | None) -> None:
    """An earlier result is to be the accumulator, or else the left factor."""
    dice, types, state = piece.dice, piece.isa.data_types, piece.bench.state
    roles = [role.partition("-")[0] for slot, role in operation.operands.items() if slot.startswith("source")]
    is_vector = "left-vector" in operation.operands.values()
    a_type = block.dtype
    if not earlier and dice.chance(0.25):  # Integer factors are few, but have post-processing of their own.
        a_type = block.dtype = dice.pick([t for t in piece.menu.types if t.kind in _SUMS and t.bits == 8] or [a_type])
    if earlier and "accumulator" in roles:
        a_type = block.dtype = dice.pick([t for t in piece.menu.types if t.kind == a_type.kind])
    b_type = a_type if dice.chance(0.5) else dice.pick([t for t in piece.menu.types if t.kind == a_type.kind])
    sums = types[_SUMS.get(a_type.kind, "FP32")]
    shared = 0 if is_vector or earlier or not piece.menu.like("B.IOS") else dice.pick((0, 0, 0, 1, 2))  # B, or A and B

    most = piece.most_elements
    k = dice.size(min(most, 96))
    m, n = 1 if is_vector else dice.size(min(most // k, 32)), dice.size(min(most // k, 64))
    n = min(n, max(most // m, 1))
    if shared:
        m, n, k = (1 << each.bit_length() - 1 for each in (m, n, k))
    layout = "M32" if m > 16 or (shared < 2 and dice.chance(0.5)) else "M16"
    if earlier:
        m, layout = earlier.rows, earlier.layout
        n, k = (earlier.columns, k) if "accumulator" in roles else (n, earlier.columns)
    post = block.post = _post_processing(piece, sums) if dice.chance(0.75) else {}
    post |= {"TransA": dice.bits(1) * (shared == 2), "TransB": dice.bits(1) * (shared > 0)}

    def factor(dtype: DataType, rows: int, columns: int, cube: str, is_shared: bool, turned: int) -> Tile:
        if not is_shared:
            return cube_tile(piece, dtype, rows, columns, cube)
        return least_tile(dtype, *((columns, rows) if turned else (rows, columns))).but(is_shared=True)

    def scales(dtype: DataType, rows: int, columns: int, is_shared: bool) -> list[Tile]:
        is_scaled = rule("TilesOfFactor")(state.constants.mx_scaled, dtype.code) == 2
        return [_scales(piece, rows, columns, is_shared)] * is_scaled

    groups = -(-k // state.constants.scale_block)
    tiles = {
        "accumulator": [cube_tile(piece, sums, m, n, layout)],
        "left": [factor(a_type, m, k, layout, shared == 2, post["TransA"])],
        "row": scales(a_type, m, groups, shared == 2),
        "right": [factor(b_type, k, n, "N8", shared > 0, post["TransB"])],
        "column": scales(b_type, groups, n, shared > 0),
        "bias": [least_tile(sums, 1, n)],
    }
    block.sources = [tile for role in roles for tile in tiles.get(role, block.sources[:1])]
    block.dimensions = [m, n, k]
    block.attributes["DataType"] = b_type.code
    if not post.get("PreQuantMode") or dice.chance(0.3):
        block.attributes |= {"RMode": 0, "Sat": dice.bits(1) if post.get("PreQuantMode") else 0}
        if b_type == a_type and dice.chance(0.5):
            block.attributes = {}
    _post_operands(piece, block, cube_tile(piece, sums, m, n, layout))


def propose_plain(piece: Piece, block: Block, operation: TileOperation) -> None:
    """For a target that multiplies ordinary tiles, and has no post-processing."""
    dice, types, most = piece.dice, piece.isa.data_types, piece.most_elements
    roles = [role.partition("-")[0] for slot, role in operation.operands.items() if slot.startswith("source")]
    k = _power_of_two_up_to(piece, min(most, 64))
    m, n = _power_of_two_up_to(piece, most // k), 1 if "vector" in roles else _power_of_two_up_to(piece, most // k)
    n = min(n, max(most // m, 1))
    sums = a_type = b_type = block.dtype
    if "row" in roles:
        sums, b_type = types["FP32"], dice.pick([each for each in piece.menu.types if each.lanes == a_type.lanes])
        b_type = a_type if dice.chance(0.5) else b_type
    shared = 0 if "vector" in roles or not piece.menu.like("B.IOS") else dice.pick((0, 0, 1, 2))  # B, or A and B
    groups = -(-k // piece.bench.state.constants.scale_block)
    a, b = least_tile(a_type, m, k).but(is_shared=shared == 2), least_tile(b_type, k, n).but(is_shared=shared > 0)
    tiles = {
        "accumulator": least_tile(sums, m, n),
        "left": a,
        "matrix": a,
        "right": b,
        "vector": b,
        "row": _scales(piece, m, groups, shared == 2),
        "column": _scales(piece, groups, n, shared > 0),
        "bias": least_tile(sums, dice.pick((1, m)), dice.pick((1, n))),
    }
    block.sources, block.destinations = [tiles[role] for role in roles], [least_tile(sums, m, n)]


def _power_of_two_up_to(piece: Piece, most: int) -> int:
    return 1 << piece.dice.size(most).bit_length() - 1


def _scales(piece: Piece, rows: int, columns: int, is_shared: bool) -> Tile:
    near_one = [piece.dice.between(120, 134) for _ in range(rows * columns)] if piece.dice.chance(0.8) else None
    return least_tile(piece.isa.data_types["E8M0"], rows, columns).but(is_shared=is_shared, values=near_one)


def _post_processing(piece: Piece, sums: DataType) -> dict[str, int]:
    dice, form = piece.dice, piece.isa.forms["B.FPATR"]
    modes = [
        code for code in legal_values(form, "PreQuantMode") if rule("QuantizationMode")(code, sums.code)[0] == sums.code
    ]
    rows, groups = dice.chance(0.3), dice.chance(0.3)
    return {
        "PreQuantMode": dice.pick(modes),
        "ReluMode": dice.pick(legal_values(form, "ReluMode")) if dice.chance(0.5) else 0,
        "RowMaxEn": rows,
        "RowMaxInit": rows and dice.chance(0.5),
        "GroupMaxEn": groups,
        "GroupNCode": dice.size(max(legal_values(form, "GroupNCode"))) if groups else 0,
        "MaxAbsEn": (rows or groups) and dice.chance(0.5),
    }


def _post_operands(piece: Piece, block: Block, sums: Tile) -> None:
    dice, types, state, post = piece.dice, piece.isa.data_types, piece.bench.state, block.post or {}
    mode = post.get("PreQuantMode", 0)
    _, result_code, scale_place = rule("QuantizationMode")(mode, sums.dtype.code)
    result = types[rule("TypeName")(result_code)]
    maxima = least_tile(sums.dtype, sums.rows, 1)
    block.sources += [maxima] * post.get("RowMaxInit", 0)
    block.destinations = [cube_tile(piece, result, sums.rows, sums.columns, sums.layout)]
    block.destinations += [maxima] * post.get("RowMaxEn", 0)
    if post.get("GroupMaxEn"):
        block.destinations.append(
            maxima.resized(sums.rows, -(-sums.columns // rule("GroupColumns")(post["GroupNCode"])))
        )

    def fp19() -> int:
        exponent = dice.between(1, 254) if dice.chance(0.1) else dice.between(117, 130)
        return exponent << 10 | dice.pick((0, 0x200, dice.bits(10)))

    def scale() -> int:
        if rule("IsShiftMode")(mode):
            return dice.bits(4) << 32
        return fp19() << 13 | dice.bits(rule("OffsetBits")(result_code)) * dice.bits(1) << 37

    for place, parameter in ((scale_place, scale), (rule("SlopePlace")(post.get("ReluMode", 0)), fp19)):
        if place == state.constants.in_register:
            block.registers.append(parameter())
        elif place == state.constants.per_column:
            words = [parameter() for _ in range(sums.columns)]
            block.sources.append(least_tile(types["U64"], 1, sums.columns).but(values=words))
