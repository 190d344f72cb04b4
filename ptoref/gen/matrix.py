"""Proposes the operands of the matrix operations, and their post-processing."""

from ptoref.gen.code import legal_values
from ptoref.gen.fragment import Fragment
from ptoref.gen.tiles import Block, Tile, cube_tile, filled, least_tile
from ptoref.gen.values import borders, is_integer, rule
from ptoref.isa import DataType, TileOperation
from ptoref.machine.bindings import Selection

_NONE_SHARED, _B_SHARED, _BOTH_SHARED = range(3)


def propose(fragment: Fragment, block: Block, selection: Selection, earlier: Tile | None) -> None:
    """An earlier result is to be the accumulator, or else the left factor."""
    rng, roles = fragment.rng, _roles(selection.operation)
    a_type, b_type = _factor_types(fragment, selection, block.dtype, earlier)
    block.dtype, sums = a_type, _type_of(fragment, fragment.draft.asl.function("SumTypeOf")(a_type.code))
    is_vector = "left-vector" in selection.operation.operands.values()
    shared = _NONE_SHARED if is_vector or earlier else _shared_factors(fragment)

    most = fragment.most_elements
    k = rng.size(min(most, 96))
    m, n = 1 if is_vector else rng.size(min(most // k, 32)), rng.size(min(most // k, 64))
    n = min(n, max(most // m, 1))
    if shared:
        m, n, k = (1 << each.bit_length() - 1 for each in (m, n, k))
    layout = "M32" if m > 16 or (shared != _BOTH_SHARED and rng.chance(0.5)) else "M16"
    if earlier:
        m, layout = earlier.rows, earlier.layout
        n, k = (earlier.columns, k) if "accumulator" in roles else (n, earlier.columns)
    a_is_shared, b_is_shared = shared == _BOTH_SHARED, shared != _NONE_SHARED
    post = block.post = _post_processing(fragment, sums) if rng.chance(0.75) else {}
    post |= {"TransA": rng.bits(1) * a_is_shared, "TransB": rng.bits(1) * b_is_shared}

    def factor(dtype: DataType, rows: int, columns: int, cube: str, is_shared: bool, is_transposed: int) -> Tile:
        if not is_shared:
            return cube_tile(fragment, dtype, rows, columns, cube)
        return least_tile(dtype, *((columns, rows) if is_transposed else (rows, columns))).but(is_shared=True)

    def is_scaled(dtype: DataType, role: str) -> bool:
        return role in roles and rule("TilesOfFactor")(fragment.draft.asl.constants.mx_scaled, dtype.code) == 2

    tiles = {
        "accumulator": [cube_tile(fragment, sums, m, n, layout)],
        "left": [factor(a_type, m, k, layout, a_is_shared, post["TransA"])],
        "row": [_scales(fragment, a_type, k, a_is_shared, rows=m)] if is_scaled(a_type, "row") else [],
        "right": [factor(b_type, k, n, "N8", b_is_shared, post["TransB"])],
        "column": [_scales(fragment, b_type, k, b_is_shared, columns=n)] if is_scaled(b_type, "column") else [],
        "bias": [least_tile(sums, 1, n)],
    }
    # The sums then lie at the borders of the result's type, if the scale is one.
    is_transparent = bool(post.get("PreQuantMode")) and not earlier and not post["TransA"] and rng.chance(0.3)
    if is_transparent:
        _pass_through(fragment, tiles, roles, _type_of(fragment, rule("QuantizationMode")(post["PreQuantMode"], 0)[1]))
    block.sources = [tile for role in roles for tile in tiles.get(role, block.sources[:1])]
    block.dimensions = [m, n, k]
    block.attributes["DataType"] = b_type.code
    if not post.get("PreQuantMode") or rng.chance(0.3):
        block.attributes |= {"RMode": 0, "Sat": rng.bits(1) if post.get("PreQuantMode") else 0}
        if b_type == a_type and rng.chance(0.5):
            block.attributes = {}
    _post_operands(fragment, block, cube_tile(fragment, sums, m, n, layout), is_transparent)


def _pass_through(fragment: Fragment, tiles: dict[str, list[Tile]], roles: list[str], result: DataType) -> None:
    """Fills the left factor so that the sums are the addend or, without one, the first row of the right factor."""
    carrier, (left,) = next(role for role in ("accumulator", "bias", "right") if role in roles), tiles["left"]
    one = fragment.draft.asl.function("One")(left.dtype.code) if carrier == "right" else 0
    tiles["left"] = [filled(left, lambda lane: one if lane % left.columns == 0 else 0)]
    (tile,) = tiles[carrier]
    tiles[carrier] = [tile.but(values=borders(fragment.rng, tile.dtype, result, tile.rows * tile.columns))]


def _roles(operation: TileOperation) -> list[str]:
    """Of the sources, such as `left`, `row` for its scales, and `bias`."""
    return [role.partition("-")[0] for slot, role in operation.operands.items() if slot.startswith("source")]


def _type_of(fragment: Fragment, code: int) -> DataType:
    return fragment.isa.data_types[fragment.draft.asl.call.type_name(code)]


def _factor_types(
    fragment: Fragment, selection: Selection, proposed: DataType, earlier: Tile | None
) -> tuple[DataType, DataType]:
    rng, accepted, a_type = fragment.rng, fragment.context.accepted_types(selection), proposed
    if not earlier and len(accepted) > 1 and rng.chance(0.3):  # Integers are few, but have their own post-processing.
        a_type = rng.pick([each for each in accepted if is_integer(each) and each.bits == 8] or [a_type])
    alike = [each for each in accepted if each.kind == a_type.kind] or [a_type]
    if earlier and "accumulator" in _roles(selection.operation):
        a_type = rng.pick(alike)
    return a_type, a_type if rng.chance(0.5) else rng.pick(alike)


def _shared_factors(fragment: Fragment) -> int:
    if fragment.needs_shared or (fragment.repertoire.forms_like("B.IOS") and fragment.rng.chance(0.4)):
        return fragment.rng.pick((_B_SHARED, _BOTH_SHARED))
    return _NONE_SHARED


def propose_plain(fragment: Fragment, block: Block, operation: TileOperation) -> None:
    """For a target that multiplies ordinary tiles, and has no post-processing."""
    rng, types, most = fragment.rng, fragment.isa.data_types, fragment.most_elements
    roles = _roles(operation)
    k = _power_of_two_up_to(fragment, min(most, 64))
    m, n = (
        _power_of_two_up_to(fragment, most // k),
        1 if "vector" in roles else _power_of_two_up_to(fragment, most // k),
    )
    n = min(n, max(most // m, 1))
    sums = a_type = b_type = block.dtype
    if "row" in roles:
        sums, b_type = (
            types["FP32"],
            rng.pick([each for each in fragment.repertoire.types if each.lanes == a_type.lanes]),
        )
        b_type = a_type if rng.chance(0.5) else b_type
    shared = _NONE_SHARED if "vector" in roles else _shared_factors(fragment)
    a = least_tile(a_type, m, k).but(is_shared=shared == _BOTH_SHARED)
    b = least_tile(b_type, k, n).but(is_shared=shared != _NONE_SHARED)
    tiles = {
        "accumulator": least_tile(sums, m, n),
        "left": a,
        "matrix": a,
        "right": b,
        "vector": b,
        "row": _scales(fragment, a_type, k, a.is_shared, rows=m),
        "column": _scales(fragment, b_type, k, b.is_shared, columns=n),
        "bias": least_tile(sums, rng.pick((1, m)), rng.pick((1, n))),
    }
    block.sources, block.destinations = [tiles[role] for role in roles], [least_tile(sums, m, n)]


def _power_of_two_up_to(fragment: Fragment, most: int) -> int:
    return 1 << fragment.rng.size(most).bit_length() - 1


def _scales(fragment: Fragment, factor: DataType, k: int, is_shared: bool, rows: int = 0, columns: int = 0) -> Tile:
    """The scales of a factor of that type. The side that is not given has one for each block of the `k` terms."""
    code, block = fragment.draft.asl.function("ScalesOf")(factor.code)
    rng, blocks = fragment.rng, -(-k // block)
    tile = least_tile(_type_of(fragment, code), rows or blocks, columns or blocks).but(is_shared=is_shared)
    one = fragment.draft.asl.function("One")(code)
    return filled(tile, lambda _: one + rng.between(-7, 7)) if rng.chance(0.8) else tile


def _post_processing(fragment: Fragment, sums: DataType) -> dict[str, int]:
    rng, form = fragment.rng, fragment.isa.forms["B.FPATR"]
    modes = [
        code for code in legal_values(form, "PreQuantMode") if rule("QuantizationMode")(code, sums.code)[0] == sums.code
    ]
    rows, groups = rng.chance(0.3), rng.chance(0.3)
    return {
        "PreQuantMode": rng.pick(modes),
        "ReluMode": rng.pick(legal_values(form, "ReluMode")) if rng.chance(0.5) else 0,
        "RowMaxEn": rows,
        "RowMaxInit": rows and rng.chance(0.5),
        "GroupMaxEn": groups,
        "GroupNCode": rng.size(max(legal_values(form, "GroupNCode"))) if groups else 0,
        "MaxAbsEn": (rows or groups) and rng.chance(0.5),
    }


def _post_operands(fragment: Fragment, block: Block, sums: Tile, scales_by_one: bool) -> None:
    rng, types, state, post = fragment.rng, fragment.isa.data_types, fragment.draft.asl, block.post or {}
    mode = post.get("PreQuantMode", 0)
    _, result_code, scale_place = rule("QuantizationMode")(mode, sums.dtype.code)
    result = types[rule("TypeName")(result_code)]
    maxima = least_tile(sums.dtype, sums.rows, 1)
    block.sources += [maxima] * post.get("RowMaxInit", 0)
    block.destinations = [cube_tile(fragment, result, sums.rows, sums.columns, sums.layout)]
    block.destinations += [maxima] * post.get("RowMaxEn", 0)
    if post.get("GroupMaxEn"):
        block.destinations.append(
            maxima.resized(sums.rows, -(-sums.columns // rule("GroupColumns")(post["GroupNCode"])))
        )

    def fp19() -> int:
        if scales_by_one:
            return 127 << 10
        exponent = rng.pick((1, 254, rng.between(1, 254))) if rng.chance(0.2) else rng.between(117, 130)
        return exponent << 10 | rng.pick((0, 0x200, rng.bits(10)))

    def scale() -> int:
        if rule("IsShiftMode")(mode):
            return rng.bits(4) << 32
        return fp19() << 13 | rng.bits(rule("OffsetBits")(result_code)) * rng.bits(1) << 37

    for place, parameter in ((scale_place, scale), (rule("SlopePlace")(post.get("ReluMode", 0)), fp19)):
        if place == state.constants.in_register:
            block.registers.append(parameter())
        elif place == state.constants.per_column:
            words = [parameter() for _ in range(sums.columns)]
            block.sources.append(least_tile(types["U64"], 1, sums.columns).but(values=words))
