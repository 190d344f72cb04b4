"""Checks types as they are written, and gives each its base value."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction

from ptoref.asl.check import static
from ptoref.asl.check.scope import READS, Scope
from ptoref.asl.errors import Problem
from ptoref.asl.limits import MAX_BUFFER_LENGTH, MAX_LENGTH, MAX_TYPE_PARTS, MAX_WIDTH
from ptoref.asl.semantics import fold, ir, terms, types
from ptoref.asl.semantics.symbolic import Term
from ptoref.asl.semantics.types import Type
from ptoref.asl.syntax import tree

_SIMPLE = {"boolean": types.BOOLEAN, "real": types.REAL, "string": types.STRING}
_ZEROS = {types.Boolean: False, types.Real: Fraction(0), types.String: "", types.Enumeration: 0}


def resolve(scope: Scope, node: tree.Type, name: str = "") -> Type:
    """`name` is that of the declaration, for a record."""
    match node:
        case tree.NamedType():
            meaning = scope.environment.meaning(node.name, node.pos)
            if not isinstance(meaning.value, Type):
                raise Problem(node.pos, f"{node.name} is not a type")
            scope.note(meaning.effects, node.pos)
            return meaning.value
        case tree.SimpleType():
            return _SIMPLE[node.keyword]
        case tree.IntegerType():
            if node.constraints == []:
                raise Problem(node.pos, "`integer{}` needs an initial value to take its constraints from")
            if node.constraints is None:
                return types.INTEGER
            with scope.watching() as effects:
                spans = terms.merged(ranges(scope, node.constraints))
            # ASL keeps a config symbolic, and so never finds arithmetic on such a range too big to enumerate.
            return types.Integer(spans, types.Precision.HULL if effects[0] & READS else types.Precision.EXACT)
        case tree.BitsType():
            with scope.forbidding(
                READS * bool(node.fields), node.pos, "a bit vector with fields must have a constant width"
            ):
                width = static.constrained(scope, node.width, "a width")
            if node.fields and not isinstance(width, int):
                raise Problem(node.pos, "a bit vector with fields must have a constant width")
            fields = _bit_fields(scope, node.fields, width) if isinstance(width, int) else ()
            if fields and isinstance(width, int):
                _check_alignment(fields, _positions([(0, width)]), {}, node.pos)
            return bits(width, node.pos, fields)
        case tree.TupleType():
            return with_parts_in_limit(types.Tuple(tuple(resolve(scope, item) for item in node.items)), node.pos)
        case tree.ArrayType():
            length, element = static.constrained(scope, node.length, "an array's length"), resolve(scope, node.element)
            limit = MAX_BUFFER_LENGTH if isinstance(element, types.Bits) else MAX_LENGTH
            if isinstance(length, int) and length > limit:
                raise Problem(node.pos, f"this array has more than {limit} elements")
            return types.Array(length, element)
        case tree.EnumerationType():
            return types.Enumeration(tuple(label.name for label in node.labels))
        case tree.RecordType():
            require_distinct((field.name, field.pos) for field in node.fields)
            members = tuple((field.name, resolve(scope, field.type)) for field in node.fields)
            if node.keyword == "collection" and not all(isinstance(type_, types.Bits) for _, type_ in members):
                raise Problem(node.pos, "the fields of a collection must be bit vectors")
            return with_parts_in_limit(types.Record(name, members, node.keyword), node.pos)
    raise TypeError(node)


def bits(width: Term, pos: int, fields: tuple[types.BitField, ...] = ()) -> types.Bits:
    if isinstance(width, int) and width > MAX_WIDTH:
        raise Problem(pos, f"this bit vector has more than {MAX_WIDTH} bits")
    return types.Bits(width, fields)


def with_parts_in_limit(type_: Type, pos: int) -> Type:
    """Refuses a huge type. A chain of types that each hold two of the one before would soon fill any memory."""
    pending = [type_]
    for _ in range(MAX_TYPE_PARTS):
        match pending.pop():
            case types.Tuple(items=items):
                pending += items
            case types.Record(fields=fields):
                pending += [member for _, member in fields]
            case types.Array(element=element):
                pending.append(element)
        if not pending:
            return type_
    raise Problem(pos, f"this type has more than {MAX_TYPE_PARTS} parts")


def ranges(scope: Scope, nodes: Sequence[tree.Expr | tree.Span]) -> list[terms.Range]:
    result = []
    for node in nodes:
        ends = [node] if isinstance(node, tree.Expr) else [node.low, node.high]
        values = [static.constrained(scope, end, "a constraint") for end in ends if end]
        result.append((values[0], values[-1]))
    return result


def declared(scope: Scope, node: tree.Type, initial: Type) -> Type:
    """The type of a declaration, in which `integer{}` takes the constraints of the initial value."""
    if isinstance(node, tree.IntegerType) and node.constraints == []:
        if not isinstance(initial, types.Integer) or initial.ranges is None:
            raise Problem(node.pos, f"`integer{{}}` needs a constrained integer to start from, not {initial}")
        return inferred(types.Integer(initial.ranges, initial.precision), node.pos)
    if isinstance(node, tree.TupleType) and isinstance(initial, types.Tuple) and len(node.items) == len(initial.items):
        return types.Tuple(tuple(declared(scope, *pair) for pair in zip(node.items, initial.items, strict=True)))
    return resolve(scope, node)


def inferred(type_: Type, pos: int) -> Type:
    if isinstance(type_, types.Integer) and type_.precision == types.Precision.LOST:
        raise Problem(
            pos, "this arithmetic has too many results for ASL to infer a type: declare one, such as `: integer`"
        )
    return type_


def require_distinct(names: Iterable[tuple[str, int]]) -> None:
    seen = set()
    for name, pos in names:
        if name in seen:
            raise Problem(pos, f"{name} appears twice")
        seen.add(name)


def require_disjoint(slices: Sequence[tuple[int, int]], pos: int) -> None:
    ordered = sorted(slices)
    if any(low + width > following for (low, width), (following, _) in zip(ordered, ordered[1:], strict=False)):  # noqa: RUF007
        raise Problem(pos, "these slices overlap")


def _bit_fields(scope: Scope, nodes: list[tree.BitField], width: int) -> tuple[types.BitField, ...]:
    require_distinct((node.name, node.pos) for node in nodes)
    fields = []
    for node in nodes:
        slices = tuple(_constant_slice(scope, part) for part in node.slices)
        if not all(low >= 0 and size > 0 and low + size <= width for low, size in slices):
            raise Problem(node.pos, f"{node.name} does not lie within {width} bits")
        require_disjoint(slices, node.pos)
        size = sum(size for _, size in slices)
        type_ = resolve(scope, node.type) if node.type else types.Bits(size, _bit_fields(scope, node.fields, size))
        if not isinstance(type_, types.Bits) or type_.width != size:
            raise Problem(node.pos, f"{node.name} has {size} bits, so it cannot be {type_}")
        fields.append(types.BitField(node.name, slices, type_))
    return tuple(fields)


def _constant_slice(scope: Scope, node: tree.Slice) -> tuple[int, int]:
    low = static.known(scope, node.low, "the place of a field")
    if node.high:
        return low, static.known(scope, node.high, "the place of a field") - low + 1
    return low, static.known(scope, node.width, "the width of a field") if node.width else 1


def _positions(slices: Sequence[tuple[int, int]]) -> Sequence[int]:
    """The bits that slices select, least significant first."""
    spans = [range(low, low + width) for low, width in reversed(slices)]
    return spans[0] if len(spans) == 1 else [bit for span in spans for bit in span]


def _check_alignment(
    fields: Sequence[types.BitField], outer: Sequence[int], seen: dict[str, list[int]], pos: int
) -> None:
    """A nested field that shares the name of one in an enclosing list must be the same bits."""
    here = {field.name: [outer[bit] for bit in _positions(field.slices)] for field in fields}
    for field in fields:
        if seen.get(field.name, here[field.name]) != here[field.name]:
            raise Problem(pos, f"the fields named {field.name} are different bits")
        if isinstance(field.type, types.Bits) and not field.type.name:
            _check_alignment(field.type.fields, here[field.name], seen | here, pos)


def base_value(type_: Type, pos: int, arbitrary: bool = False) -> ir.Expr:
    """What a variable holds if it is given nothing. ARBITRARY differs in taking the least of a constrained integer."""
    match type_:
        case types.Bits():
            if isinstance(type_.width, int) and type_.width < 0:
                raise Problem(pos, f"{type_} has no values")
            return fold.typed(
                fold.prim("wrap", pos, 0, fold.checked_width(terms.to_expr(type_.width, pos), pos)), type_
            )
        case types.Integer():
            return fold.typed((least_value if arbitrary else _nearest_zero)(type_.ranges or [(0, 0)], pos), type_)
        case types.Tuple():
            return fold.construct(type_, pos, [base_value(item, pos, arbitrary) for item in type_.items])
        case types.Record():
            return fold.construct(type_, pos, [base_value(item, pos, arbitrary) for _, item in type_.fields])
        case types.Array():
            limit = MAX_BUFFER_LENGTH if isinstance(type_.length, int) else MAX_LENGTH
            length = fold.within(
                terms.to_expr(type_.length, pos), 0, limit, pos, f"an array's length is {{}}; it must be 0 to {limit}"
            )
            return fold.fill(type_, pos, length, base_value(type_.element, pos, arbitrary))
    return fold.const(_ZEROS[type(type_)], pos, type_)


def _nearest_zero(spans: Sequence[terms.Range], pos: int) -> ir.Expr:
    candidates = []
    for low, high in spans:
        if not isinstance(low, int) or not isinstance(high, int):
            raise Problem(pos, "this needs an initial value: the constraints of its type are not constant")
        if low <= high:
            candidates.append(min(max(low, 0), high))
    if not candidates:
        raise Problem(pos, "this type has no values")
    return fold.const(min(candidates, key=lambda value: (abs(value), -value)), pos)


def least_value(spans: Sequence[terms.Range], pos: int) -> ir.Expr:
    """The low end of the first range that is not empty."""
    result: ir.Expr = fold.fail(types.INTEGER, pos, "ARBITRARY has no value to choose: the type is empty")
    for low, high in reversed(spans):
        least = terms.to_expr(low, pos)
        result = fold.cond(types.INTEGER, pos, fold.prim("le", pos, least, terms.to_expr(high, pos)), least, result)
    return result
