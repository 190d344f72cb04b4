"""A form's bits, as fields in a drawing or on one line."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from ptoref.isa import Field, Form
from ptoref.isa.forms import Piece

_WIDTH = 100


class Span(NamedTuple):
    high: int
    low: int
    label: str  # a field's name, or fixed bits, where x is a bit that is ignored

    @property
    def width(self) -> int:
        """The columns that it takes in the drawing."""
        return max(len(self.label), len(f"{self.high} {self.low}") - 2) + 2


def spans(form: Form, chosen: Mapping[str, int]) -> Iterator[Span]:
    """Most significant first. The fields in `chosen` show their values."""
    mask, match = (f"{word:0{8 * form.length}b}"[::-1] for word in (form.mask, form.match))
    owners = {
        bit: _label(field, piece, chosen)
        for field in form.fields
        for piece in field.pieces
        for bit in range(piece.low, piece.low + piece.width)
    }
    for label, run in groupby(reversed(range(8 * form.length)), owners.get):
        bits = list(run)
        yield Span(bits[0], bits[-1], label or "".join(match[bit] if mask[bit] == "1" else "x" for bit in bits))


def _label(field: Field, piece: Piece, chosen: Mapping[str, int]) -> str:
    if field.name in chosen:
        return f"{field.name}={chosen[field.name]:0{field.width}b}"
    if piece.width == field.width:
        return field.name
    high, low = piece.value_low + piece.width - 1, piece.value_low
    return f"{field.name}[{high}:{low}]" if high > low else f"{field.name}[{low}]"


def drawing(form: Form, chosen: Mapping[str, int]) -> list[str]:
    rows: list[list[Span]] = [[]]
    for span in spans(form, chosen):
        if sum(each.width + 1 for each in (*rows[-1], span)) > _WIDTH:
            rows.append([])
        rows[-1].append(span)
    return [line for row in rows for line in _draw(row)]


def _draw(row: list[Span]) -> list[str]:
    numbers = (
        str(high) + str(low).rjust(span.width - len(str(high))) if high > low else str(low).center(span.width)
        for span in row
        for high, low in [span[:2]]
    )
    border = "+" + "+".join("-" * span.width for span in row) + "+"
    labels = "|" + "|".join(span.label.center(span.width) for span in row) + "|"
    return [(" " + " ".join(numbers)).rstrip(), border, labels, border]


def one_line(form: Form) -> str:
    """Such as `simm5:5 SrcL:5 001100`: each field with its width."""
    return " ".join(
        label if len(label) == high - low + 1 and not label.strip("01x") else f"{label}:{high - low + 1}"
        for high, low, label in spans(form, {})
    )
