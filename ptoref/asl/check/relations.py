"""How types relate: which may stand for which, and which overloads cannot be told apart."""

from dataclasses import replace

from ptoref.asl.check import constraints
from ptoref.asl.semantics import bounds, symbolic
from ptoref.asl.semantics.symbolic import Term
from ptoref.asl.semantics.types import Array, Bits, Enumeration, Integer, Record, Tuple, Type


def anonymous(type_: Type) -> Type:
    return replace(type_, name=None) if type_.name and not isinstance(type_, Record) else type_


def same_term(first: Term, second: Term) -> bool:
    return first == second or bounds.of_term(symbolic.subtract(first, second)) == (0, 0)


def satisfies(actual: Type, wanted: Type) -> bool:
    """Whether a value of one type may be used where the other is declared."""
    if actual is wanted:
        return True
    if actual.name and wanted.name:
        return actual.name == wanted.name
    match actual, wanted:
        case Integer(), Integer():
            return constraints.is_subset(actual, wanted)
        case Bits(), Bits():
            plain = not actual.name and not actual.fields
            return same_term(actual.width, wanted.width) and (plain or _includes(actual, wanted))
        case Tuple(), Tuple():
            return len(actual.items) == len(wanted.items) and all(map(satisfies, actual.items, wanted.items))
        case Array(), Array():
            return same_term(actual.length, wanted.length) and actual.element == wanted.element
    return anonymous(actual) == anonymous(wanted)


def _includes(actual: Type, wanted: Type) -> bool:
    assert isinstance(actual, Bits) and isinstance(wanted, Bits)
    own = {(field.name, field.slices): field.type for field in actual.fields}
    return all(
        (type_ := own.get((field.name, field.slices)))
        and (satisfies(type_, field.type) if field.type.name else _includes(type_, field.type))
        for field in wanted.fields
    )


def clashes(first: Type, second: Type) -> bool:
    """Whether the types are too alike to choose an overload by."""
    match first, second:
        case Array(), Array():
            return clashes(first.element, second.element)
        case Tuple(), Tuple():
            return len(first.items) == len(second.items) and all(map(clashes, first.items, second.items))
        case Enumeration(), Enumeration():
            return first.labels == second.labels
        case Record(), Record():
            return first.name == second.name
    return type(first) is type(second)


def same_structure(first: Type, second: Type) -> bool:
    match first, second:
        case Array(), Array():
            return same_term(first.length, second.length) and same_structure(first.element, second.element)
        case Tuple(), Tuple():
            return len(first.items) == len(second.items) and all(map(same_structure, first.items, second.items))
        case Record(), Record():
            return (first.kind, [name for name, _ in first.fields]) == (
                second.kind,
                [name for name, _ in second.fields],
            ) and all(same_structure(a, b) for (_, a), (_, b) in zip(first.fields, second.fields, strict=True))
    return anonymous(first) == anonymous(second)


def common_type(first: Type, second: Type) -> Type | None:
    """The type of a conditional expression with arms of these types."""
    if first == second:
        return first
    if anonymous(first) == anonymous(second):
        return anonymous(first) if first.name and second.name else first if first.name else second
    match first, second:
        case Integer(), Integer():
            return constraints.union(first, second)
        case Bits(), Bits() if same_term(first.width, second.width):
            return Bits(first.width)
        case Array(), Array() if same_term(first.length, second.length):
            element = common_type(first.element, second.element)
            return element and Array(first.length, element)
        case Tuple(), Tuple() if len(first.items) == len(second.items):
            items = [item for item in map(common_type, first.items, second.items) if item]
            return Tuple(tuple(items)) if len(items) == len(first.items) else None
        case Record(), Record() if same_structure(first, second):
            return first
    return None
